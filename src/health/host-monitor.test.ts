import { tmpdir } from "node:os";
import { expect, test, vi } from "vitest";
import { HostMonitor } from "./host-monitor.js";
import { type Sensors, systemSensors } from "./readings.js";

const absent = async () => undefined;

function monitorOf(sensors: Partial<Sensors>, { dataDir = tmpdir(), wall = Date.now() } = {}) {
  const monitor = new HostMonitor({
    limits: { maxTemperature: 95, minFreeMegabytes: 1, interval: 5 },
    dataDir,
    sensors: { cpu: absent, memory: absent, temperature: absent, gpu: absent, ...sensors },
    clock: { monotonic: () => 0, wall: () => wall },
  });
  return { monitor, check: (name) => monitor.checks().find((check) => check.name === name) };
}

test("a box with no temperature sensor and no GPU is healthy", async () => {
  const { monitor } = monitorOf({ gpu: () => Promise.reject(new Error("no driver")) });
  await monitor.sample();
  expect(monitor.checks()).toMatchObject([
    { name: "disk", ok: true },
    { name: "clock", ok: true },
  ]);
});

test("the real sensors read this machine's CPU and memory", async () => {
  const { monitor, check } = monitorOf(systemSensors);
  await monitor.sample();
  expect(check("cpu").detail).toMatch(/^\d+% busy$/);
  expect(check("memory").detail).toMatch(/^[\d.]+ [MG]B free of [\d.]+ [MG]B$/);
});

test.each(["temperature", "gpu"])("%s refuses from the limit until it has cooled", async (name) => {
  let degrees = 0;
  const { monitor, check } = monitorOf({
    [name]: async () => (name === "gpu" ? { temperature: degrees } : degrees),
  });
  const refused = [];
  for (degrees of [94.9, 95, 94, 90.1, 90, 94.9]) {
    await monitor.sample();
    refused.push(check(name).refusesMotion === true);
  }
  expect(refused).toEqual([false, true, true, true, false, false]);
});

test("a sensor that hangs is asked once, holds up no other, and keeps a hot box refused", async () => {
  const temperature = vi
    .fn()
    .mockResolvedValueOnce(99)
    .mockReturnValue(new Promise(() => {}));
  let load = 0;
  const { monitor, check } = monitorOf({ temperature, cpu: async () => load });
  await monitor.sample();
  monitor.sample();
  load = 0.5;
  for (let round = 0; round < 10; round++) await monitor.sample();
  expect(temperature).toHaveBeenCalledTimes(2);
  expect(check("cpu").detail).toBe("50% busy");
  expect(check("temperature")).toMatchObject({ ok: false, refusesMotion: true });
  expect(check("temperature").detail).toMatch(/^silent, last 99 °C/);
});

test("a sensor that appears after the start is found, without being asked every round", async () => {
  const gpu = vi.fn().mockResolvedValueOnce(undefined).mockResolvedValue({ load: 0.25 });
  const { monitor, check } = monitorOf({ gpu });
  for (let round = 0; round < 13; round++) await monitor.sample();
  expect(gpu).toHaveBeenCalledTimes(2);
  expect(check("gpu")).toEqual({ name: "gpu", ok: true, detail: "25% busy" });
});

test("a disk that cannot be read refuses motion, and an unset clock only shows", () => {
  const { check } = monitorOf({}, { dataDir: "/no/such/folder", wall: 13_000 });
  expect(check("disk")).toMatchObject({ refusesMotion: true, detail: "cannot be read (ENOENT)" });
  expect(check("clock")).toEqual({ name: "clock", ok: false, detail: "not set" });
});

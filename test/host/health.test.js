import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { startTeam } from "../support/fixtures.js";
import { MAIN, TestGateway } from "../support/gateway.js";
import { describeWith, findProgram } from "../support/needs.js";
import { canMount, mountNamespace } from "./mount-namespace.js";

const DRIVE = { distance: 0.3, speed: 0.3 };
const failing = (name) => (state) => state.health.some((check) => check.name === name && !check.ok);
const healthz = async ({ web }) => (await fetch(`${web}/healthz`)).status;

test("health is on the state topic, /healthz says only yes, and metrics need a token", async () => {
  const { gateway, ada } = await startTeam();
  await expect
    .poll(() => ada.states.at(-1).health.map(({ name }) => name))
    .toEqual(expect.arrayContaining(["cpu", "memory", "disk", "clock", "database"]));
  expect(await (await fetch(`${gateway.web}/healthz`)).json()).toEqual({ ok: true });

  const scrape = (token) =>
    fetch(`${gateway.web}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  expect((await scrape()).status).toBe(401);
  expect((await scrape(ada.credentials.password)).status).toBe(401);
  const viewer = await gateway.addOperator("prometheus", "viewer");
  expect(await (await scrape(viewer)).text()).toMatch(/^interlock_stopped 0$/m);
  await ada.call("stop");
  const text = await (await scrape(viewer)).text();
  expect(text).toMatch(/^interlock_stopped 1$/m);
  expect(text).toMatch(/^interlock_check_ok\{check="disk"\} 1$/m);
  expect(text).toMatch(/^interlock_disk_free_bytes [1-9]\d+$/m);
  expect(text).toMatch(/^process_resident_memory_bytes \d+$/m);
  expect(text).not.toMatch(/^interlock_battery_ratio 0$|\bada\b|olga/m);
});

describeWith({ "the right to mount": canMount }, "on a box in trouble", () => {
  /** A team whose gateway sees the mounts that `prepare` makes. */
  async function startInside(prepare, settings) {
    const inside = await mountNamespace();
    const gateway = await TestGateway.create({ settings: { "health.interval": 0.1, ...settings } });
    onTestFinished(async () => {
      inside.close();
      await gateway.dispose();
    });
    await gateway.addTeam({ ada: {} });
    inside.sh(prepare, gateway.dir);
    gateway.command = [...inside.enter, process.execPath, MAIN];
    await gateway.start();
    return { inside, gateway, ada: await gateway.connect("ada") };
  }

  test("Promise 6: with the disk full, motion is refused and a stop latches and lasts", async () => {
    // The shell stays in the folder that the mount hides, and copies it in.
    const onSmallDisk = 'cd "$1"; mount -t tmpfs -o size=16m tmpfs "$1"; cp -a . "$1"';
    const { inside, gateway, ada } = await startInside(onSmallDisk, {
      "health.minFreeMegabytes": 8,
    });
    const waiting = await ada.request("drive", DRIVE);
    const approval = await ada.approvalOf(waiting);

    inside.sh('fallocate -l 10M "$1/filler"', gateway.dir);
    const refusal = { code: "unhealthy", reason: expect.stringContaining("8 MB are needed") };
    expect(await ada.call("drive", DRIVE)).toMatchObject({ outcome: "refused", ...refusal });
    await gateway.approve(approval);
    expect(await ada.final(waiting)).toMatchObject(refusal);
    expect(await ada.call("observe")).toMatchObject({ outcome: "succeeded" });

    inside.sh('cat /dev/zero >>"$1/filler" 2>/dev/null || true', gateway.dir);
    expect(inside.sh('stat -f -c %a "$1"', gateway.dir)).toBe("0\n");
    expect(await ada.call("stop")).toMatchObject({ outcome: "succeeded" });
    await ada.seesState((state) => state.stopped && failing("database")(state));
    expect(await healthz(gateway)).toBe(503);

    await gateway.kill("SIGKILL");
    inside.sh('rm "$1/filler"', gateway.dir);
    await gateway.start();
    expect(await gateway.json(["status"])).toMatchObject({ stopped: true, pose: { x: 0 } });
    expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
  });

  test("an overheated box refuses motion until it has cooled, and stop still works", async () => {
    const zone = "/sys/class/thermal/thermal_zone0";
    const { inside, gateway, ada } = await startInside(
      `mount -t tmpfs tmpfs /sys/class; mkdir -p ${zone}
       echo cpu-thermal >${zone}/type; echo 97500 >${zone}/temp`,
    );
    await ada.seesState(failing("temperature"));
    expect(await ada.call("drive", DRIVE)).toMatchObject({
      code: "unhealthy",
      reason: expect.stringContaining("98 °C"),
    });
    expect(await healthz(gateway)).toBe(503);
    expect(await ada.call("stop")).toMatchObject({ outcome: "succeeded" });
    await gateway.api("/release", {});

    inside.sh(`echo 60000 >${zone}/temp`);
    await ada.seesState((state) => !failing("temperature")(state));
    expect(await healthz(gateway)).toBe(200);
    expect(await ada.approvalOf(await ada.request("drive", DRIVE))).toBeTruthy();
  });
});

/** Prints each datagram. Reading one also closes the pipe that systemd-notify waits on. */
const NOTIFY_SOCKET = `
import socket, sys
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind(sys.argv[1])
print("listening", flush=True)
while True: print(listener.recv(4096).decode(), flush=True)`;

const needs = { systemd: findProgram("systemd-notify"), Python: findProgram("python3") };
describeWith(needs, "on a notify socket", () => {
  test("it says that it is ready once it serves, and then feeds the watchdog", async () => {
    const dir = mkdtempSync(join(tmpdir(), "interlock-notify-"));
    const socket = join(dir, "notify");
    const listener = spawn("python3", ["-c", NOTIFY_SOCKET, socket]);
    onTestFinished(() => {
      listener.kill();
      rmSync(dir, { recursive: true });
    });
    const lines = createInterface(listener.stdout);
    await once(lines, "line");
    const heard = [];
    lines.on("line", (line) => line.startsWith("BARRIER") || heard.push(line));

    const env = { NOTIFY_SOCKET: socket, WATCHDOG_USEC: "900000", SYSTEMD_EXEC_PID: "" };
    const { gateway } = await startTeam({ ada: {} }, { run: { env } });
    await expect.poll(() => heard.length).toBeGreaterThan(3);
    expect(heard.filter((line) => line !== "WATCHDOG=1")).toEqual(["READY=1"]);
    expect(gateway.logs).not.toContain("could not be notified");
  });
});

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Refusal } from "../protocol/problem.js";
import { HICCUP_MS } from "../safety/timing.js";
import { HiccupWatch } from "./hiccup-watch.js";

const SILENT = { code: "sensor_fault", reason: "the lidar is silent" } as const;
const WELL = { fault: null, joints: { elbow: 0 } };
const FAULTY = { ...WELL, fault: SILENT };
const { signal } = new AbortController();

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function after(...states: Parameters<HiccupWatch["note"]>[0][]): HiccupWatch {
  const watch = new HiccupWatch();
  for (const state of states) watch.note(state);
  return watch;
}

test.each([
  ["a sensor", FAULTY],
  ["the arm", { ...WELL, joints: null }],
  ["the motion process", undefined],
])("a silence of %s is a hiccup for 3 s, and again once it has been well", (_, silent) => {
  const watch = after(WELL, silent);
  vi.advanceTimersByTime(HICCUP_MS - 1);
  watch.note(silent);
  expect(watch.isOn).toBe(true);
  vi.advanceTimersByTime(1);
  watch.note(silent);
  expect(watch.isOn).toBe(false);
  for (const state of [WELL, silent]) watch.note(state);
  expect(watch.isOn).toBe(true);
});

test("a robot that was never well, one with no arm and a hardware stop are no hiccups", () => {
  const noArm = { ...WELL, joints: null };
  const stopped = { ...WELL, fault: { code: "stopped", reason: "the button" } as const };
  const watches = [after(FAULTY), after(noArm, noArm), after(WELL, stopped)];
  expect(watches.map(({ isOn }) => isOn)).toEqual([false, false, false]);
});

test("a call that a hiccup turns away is made again when the robot is well", async () => {
  const watch = after(WELL, FAULTY);
  const call = vi.fn().mockRejectedValueOnce(watch.refusal(SILENT)).mockResolvedValue("done");
  const result = watch.outlast(call, signal);
  await vi.advanceTimersByTimeAsync(1000);
  expect(call).toHaveBeenCalledOnce();
  watch.note(WELL);
  expect(await result).toBe("done");
  expect(call.mock.calls).toEqual([[false], [true]]);
});

test("a fault that lasts, any other refusal and a cancel each end the call", async () => {
  const watch = after(WELL, FAULTY);
  const controller = new AbortController();
  const refusedWith = (problem: Parameters<HiccupWatch["refusal"]>[0], own = signal) =>
    watch.outlast(() => Promise.reject(watch.refusal(problem)), own).catch(({ code }) => code);
  const [lasting, cancelled] = [refusedWith(SILENT), refusedWith(SILENT, controller.signal)];
  expect(await refusedWith({ code: "blocked", reason: "a wall" })).toBe("blocked");
  controller.abort(new Refusal("cancelled", "no longer wanted"));
  expect(await cancelled).toBe("cancelled");
  await vi.advanceTimersByTimeAsync(HICCUP_MS);
  expect(await lasting).toBe("sensor_fault");
});

test("the silence after a process has ended is no hiccup, whether or not it had begun", () => {
  for (const watch of [after(WELL), after(WELL, FAULTY)]) {
    watch.giveUp();
    watch.note(FAULTY);
    expect(watch.isOn).toBe(false);
  }
});

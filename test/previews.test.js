import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { PathThreads } from "../dist/motion/path-threads.js";
import { testBase } from "./support/base.js";
import { startTeam } from "./support/fixtures.js";

const requestTo = (x, y) => ({
  ...{ shape: testBase(), from: { x: 0, y: 0, yaw: 0 }, goal: { x, y } },
  ...{ now: 0, startedAt: 0, jumps: 0, scans: [], near: [], unseen: [], fences: [] },
});

test("a trip's search does not wait for previews, and cancelled ones are not searched", async () => {
  const threads = new PathThreads();
  const controller = new AbortController();
  const far = Array.from({ length: 90 }, () =>
    threads.preview(requestTo(140, 140), controller.signal),
  );
  const outcomes = Promise.allSettled(far);
  await far[0];
  const { path } = await new Promise((resolve) => threads.find(requestTo(1, 0), resolve));
  controller.abort(new Error("cancelled"));
  expect(path).toHaveLength(2);
  const searched = (await outcomes).filter(({ status }) => status === "fulfilled");
  expect(searched.length).toBeLessThan(45);
  const next = await threads.preview(requestTo(2, 0), new AbortController().signal);
  expect(next.path.at(-1)).toMatchObject({ x: 2, y: 0 });
});

test("what a trip has seen outlasts its idle thread", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const threads = new PathThreads();
  const find = (request) => new Promise((resolve) => threads.find(request, resolve));
  const screen = {
    origin: { x: 0, y: 0, yaw: -0.5 },
    ...{ increment: 0.01, rangeMin: 0.1, rangeMax: 8, beams: new Float32Array(100).fill(1) },
  };
  const started = once(process, "worker");
  const around = await find({ ...requestTo(3, 0), scans: [screen] });
  expect(around.path.length).toBeGreaterThan(2);

  const [worker] = await started;
  vi.runOnlyPendingTimers();
  await once(worker, "exit");
  expect(await find({ ...requestTo(3, 0), now: 30_000 })).toEqual(around);
});

test("in the simulator, a preview knows the walls that the page draws", async () => {
  const { ada } = await startTeam();
  const outside = await ada.call("go_to", { x: 30, y: 0 });
  expect(outside).toMatchObject({
    outcome: "refused",
    code: "blocked",
    reason: "there is no way there",
  });
});

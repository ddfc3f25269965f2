import { expect, onTestFinished, test, vi } from "vitest";
import { CancelIgnored } from "../driver.js";
import { RosAction } from "./action.js";

test("a cancel before the goal is answered is not confirmed, and is repeated once it is", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const cancelGoal = vi.fn(async () => {});
  let accept = () => {};
  class ActionClient {
    isActionServerAvailable = () => true;
    sendGoal = () =>
      new Promise((resolve) => {
        accept = () =>
          resolve({ accepted: true, cancelGoal, getResult: () => new Promise(() => {}) });
      });
  }
  const ros = { node: { resolveTopicName: String }, rcl: { ActionClient }, requireType: String };
  const cancel = new AbortController();
  const end = new RosAction(ros as never, "Dock", "dock")
    .run({}, cancel.signal, 60_000)
    .catch((error) => error);
  cancel.abort();
  await vi.advanceTimersByTimeAsync(4000);
  expect(await end).toBeInstanceOf(CancelIgnored);
  accept();
  await vi.advanceTimersByTimeAsync(4000);
  expect(cancelGoal.mock.calls.length).toBeGreaterThan(3);
});

import { expect, onTestFinished, test, vi } from "vitest";
import { CancelIgnored } from "../driver.js";
import { bindRosTools } from "./ros-tools.js";

test.each(["by itself", "during a cancel"])(
  "a goal whose server goes away %s is not taken to have stopped",
  async (when) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    let isServed = true;
    const never = () => new Promise(() => {});
    class ActionClient {
      isActionServerAvailable = () => isServed;
      sendGoal = async () => ({ accepted: true, cancelGoal: never, getResult: never });
    }
    const rcl = { ActionClient, require: () => ({ Goal: { ROSMessageDef: { fields: [] } } }) };
    const ros = { node: { resolveTopicName: String }, rcl, requireType: String };
    const lift = { schema: { properties: {} }, timeout: 60, ros: { action: "lift", type: "Lift" } };
    const call = bindRosTools(ros as never, { lift } as never, {} as never).get("lift");
    const cancel = new AbortController();
    const end = call?.({}, cancel.signal).catch((error) => error);
    if (when === "during a cancel") cancel.abort();
    await vi.advanceTimersByTimeAsync(100);
    isServed = false;
    await vi.advanceTimersByTimeAsync(1000);
    expect(await end).toBeInstanceOf(CancelIgnored);
    expect(await end).toMatchObject({ message: expect.stringContaining("lift went away") });
  },
);

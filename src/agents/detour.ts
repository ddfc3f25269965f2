import { wrapAngle } from "../geometry/pose.js";
import type { Step } from "../protocol/plan.js";
import type { Observation } from "../protocol/robot.js";

/**
 * Other steps to the same end, for a plan whose first `rest` step was blocked. `before` is from when
 * that step began. Undefined if there are none, or if the fresh observation says not to try.
 */
export function detour(
  rest: Step[],
  before: Observation | undefined,
  now: Observation,
): Step[] | undefined {
  const [blocked, ...later] = rest;
  if (!blocked || now.stopped || now.faults.length > 0 || !now.localized) return undefined;
  // It gave up within the length that was approved. A new preview may find a longer way.
  if (blocked.tool === "go_to") return rest;
  // `go_to` would not keep to a speed that was asked for.
  if (blocked.tool !== "drive" || !before?.localized || "speed" in blocked.args) return undefined;
  const start = before.pose;
  const distance = Number(blocked.args.distance);
  const rounded = (value: number) => Number(value.toFixed(3));
  const end = {
    x: rounded(start.x + distance * Math.cos(start.yaw)),
    y: rounded(start.y + distance * Math.sin(start.yaw)),
    yaw: rounded(wrapAngle(start.yaw)),
  };
  return [{ tool: "go_to", args: end }, ...later];
}

import { wrapAngle } from "../geometry/pose.js";
import type { Step } from "../protocol/plan.js";
import type { Observation } from "../protocol/robot.js";

/** How a step ended `blocked`. */
interface Blockage {
  /** From when the step began. */
  before: Observation | undefined;
  now: Observation;
  /** A draft said that it waited for the way to clear. */
  hasWaited: boolean;
}

/**
 * Other steps to the same end, for a plan whose first `rest` step was blocked. Undefined if there are
 * none, or if the fresh observation says not to try.
 */
export function detour(rest: Step[], { before, now, hasWaited }: Blockage): Step[] | undefined {
  const [blocked, ...later] = rest;
  if (!blocked || now.stopped || now.faults.length > 0 || !now.localized) return undefined;
  // One that waited has drawn on its patience, and a second try would only wait as long again. Any
  // other ran out of the length that was approved, and a new preview may find a longer way.
  if (blocked.tool === "go_to") return hasWaited ? undefined : rest;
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

import { distanceBetween, type Pose } from "../../geometry/pose.js";
import type { Robot } from "../../protocol/robot.js";

/** A pose change of this many metres between two reports is a localization jump, not travel. */
const JUMP = 1;

/** How far the base has travelled since the hub started. */
export class Odometer {
  metres = 0;
  private last: Pose | undefined;

  constructor(robot: Pick<Robot, "state" | "on">) {
    robot.on("state", () => {
      const { state } = robot;
      const moved = state && this.last && !state.still ? distanceBetween(this.last, state.pose) : 0;
      if (moved < JUMP) this.metres += moved;
      this.last = state?.pose;
    });
  }
}

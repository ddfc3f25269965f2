import type { Pose } from "../../geometry/pose.js";
import type { Description, Step } from "../../protocol/plan.js";
import type { Observation } from "../../protocol/robot.js";

/** The requester's last goal, and what came of it. */
export interface Earlier {
  text?: string;
  steps?: Step[];
  succeeded?: boolean;
  /** It was answered with a question. */
  questioned?: boolean;
  /** Where the robot stood before it. */
  from?: Pose;
}

export interface PlanningContext extends Pick<Description, "tools" | "impossible" | "places"> {
  /** Undefined if the requester may not observe, or the robot is silent. */
  observation?: Observation;
  earlier?: Earlier;
}

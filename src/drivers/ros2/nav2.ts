import type { Nav2Config } from "../../config/sections/robot.js";
import type { Pose } from "../../geometry/pose.js";
import type { Velocity } from "../../geometry/velocity.js";
import { Refusal } from "../../protocol/problem.js";
import type { ExternalNavigator } from "../driver.js";
import { RosAction } from "./action.js";
import { type RosNode, stampOf } from "./ros-node.js";
import { transformOf } from "./transforms.js";
import { TwistIn } from "./twist-in.js";

/** Humble's result has neither field. */
interface NavigateResult {
  error_code?: number;
  error_msg?: string;
}

const CAUSES: Record<number, string> = {
  105: "it made no progress",
  106: "it found no valid velocity",
  204: "the goal is off the map",
  205: "the start is occupied",
  206: "the goal is occupied",
  208: "there is no path",
  9001: "its behaviour tree does not load",
  9002: "it lacks a transform",
  9003: "it timed out",
};

/** Those of Nav2's nodes that publish velocities. */
const DRIVERS = /^(controller_server|behavior_server|velocity_smoother|collision_monitor)$/;

/** `go_to` through NavigateToPose. Nav2's velocities are suggestions, which the guard passes on. */
export class Nav2 implements ExternalNavigator {
  readonly tolerance: number;
  readonly yawTolerance: number;
  readonly velocities: TwistIn;
  lastGoalEnded: Promise<unknown> | undefined;
  private readonly action: RosAction<NavigateResult>;
  private suggest: ((velocity: Velocity) => void) | undefined;

  /** `goalFrame` is a fixed one: on Humble, a goal in the base's frame would move with it. */
  constructor(
    private readonly ros: RosNode,
    private readonly config: Nav2Config,
    private readonly baseTopic: string,
    private readonly goalFrame: () => string,
  ) {
    this.tolerance = config.tolerance;
    this.yawTolerance = config.yawTolerance;
    this.action = new RosAction(ros, "nav2_msgs/action/NavigateToPose", config.action);
    this.velocities = new TwistIn(ros, config.cmdVel, (velocity) => this.suggest?.(velocity));
  }

  async go(goal: Pose, suggest: (velocity: Velocity) => void, signal: AbortSignal): Promise<void> {
    const { action, config } = this;
    if (action.isAvailable) this.refuseBypass();
    const { translation, rotation } = transformOf(goal);
    // Humble transforms the goal at its stamp for each new plan, and TF forgets after 10 s. A stamp
    // of zero means the latest transform.
    const header = { stamp: stampOf(0), frame_id: this.goalFrame() };
    const pose = { header, pose: { position: translation, orientation: rotation } };
    this.suggest = suggest;
    try {
      const message = { pose, behavior_tree: "" };
      const ended = action.run(message, signal, config.timeout * 1000);
      this.lastGoalEnded = ended.catch(() => {});
      const { status, result } = await ended;
      if (status === "cancelled") throw new Refusal("cancelled", "Nav2's goal was cancelled");
      if (status === "aborted") throw new Refusal("blocked", `Nav2 gave up${causeOf(result)}`);
    } finally {
      if (this.suggest === suggest) this.suggest = undefined;
    }
  }

  /** A remap that is half done leaves the recoveries driving the base themselves. */
  private refuseBypass(): void {
    const { node } = this.ros;
    const direct = node
      .getPublishersInfoByTopic(this.baseTopic)
      .find(({ node_name }) => DRIVERS.test(node_name));
    if (!direct && this.velocities.isMatched) return;
    throw new Refusal(
      "unavailable",
      `the velocities of ${direct?.node_name ?? "Nav2"} would bypass the guard: remap them to ${node.resolveTopicName(this.config.cmdVel)}`,
    );
  }
}

function causeOf({ error_code: code, error_msg: text }: NavigateResult): string {
  const cause = text || (code && (CAUSES[code] ?? `error ${code}`));
  return cause ? `: ${cause}` : ", or another goal took this one's place";
}

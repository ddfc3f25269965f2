import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../config/schema.js";
import type { RosConfig } from "../../config/sections/robot.js";
import { STILL } from "../../geometry/velocity.js";
import { actionsToCancel } from "../devices/actions.js";
import type { Client } from "./rcl.js";
import type { RosNode, RosNodeOptions } from "./ros-node.js";
import { VelocityOut } from "./velocity-out.js";

export const ZERO_EVERY_MS = 25;
/** A best-effort subscriber acknowledges nothing, so it gets at least this many. */
const LEAST_ZEROS = 12;
/** No id and no stamp means every goal. */
const EVERY_GOAL = {
  goal_info: { goal_id: { uuid: new Uint8Array(16) }, stamp: { sec: 0, nanosec: 0 } },
};

export interface StopTargets extends Pick<RosConfig, "cmdVel" | "cmdVelType"> {
  actions: string[];
}

/** What the brake process needs to make its own node and Stopper. */
export interface BrakeSetup extends Omit<RosNodeOptions, "clock"> {
  targets: StopTargets;
}

/** With every name resolved, so that a node of another name reaches the same ones. */
export function stopTargetsOf({ node }: RosNode, config: Config): StopTargets {
  const { cmdVel, cmdVelType, nav2 } = config.ros;
  const actions = [...actionsToCancel(config), ...(nav2 ? [nav2.action] : [])];
  return {
    cmdVel: node.resolveTopicName(cmdVel),
    cmdVelType,
    actions: actions.map((action) => node.resolveTopicName(action)),
  };
}

/** Stops the robot from outside the motion process: zero for the base, a cancel for each action. */
export class Stopper {
  readonly velocity: VelocityOut;
  private readonly cancellers: Client[];
  private uncancelled = new Set<Client>();
  private zeros = 0;

  constructor(ros: RosNode, targets: StopTargets) {
    this.velocity = new VelocityOut(ros, targets);
    this.cancellers = targets.actions.map((action) =>
      ros.node.createClient("action_msgs/srv/CancelGoal", `${action}/_action/cancel_goal`),
    );
  }

  begin(): void {
    this.uncancelled = new Set(this.cancellers);
    this.zeros = 0;
    this.repeat();
  }

  repeat(): void {
    this.velocity.publish(STILL);
    if (this.velocity.isMatched) this.zeros++;
    else this.velocity.discover();
    for (const client of this.uncancelled) {
      if (!client.isServiceServerAvailable()) continue;
      client.sendRequest(EVERY_GOAL, () => {});
      this.uncancelled.delete(client);
    }
  }

  /** Repeats zero until the base has acknowledged it. Resolves with false if it never does. */
  async finish(timeoutMs: number): Promise<boolean> {
    for (let waited = 0; waited < timeoutMs; waited += ZERO_EVERY_MS) {
      // A subscriber is asked to acknowledge only now and then, so each zero must be given time.
      const isEnough = this.zeros >= LEAST_ZEROS;
      if (!isEnough || waited % (LEAST_ZEROS * ZERO_EVERY_MS) === 0) this.repeat();
      await sleep(ZERO_EVERY_MS);
      if (isEnough && this.velocity.isAcknowledged) return true;
    }
    return false;
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../config/schema.js";
import type { RosConfig } from "../../config/sections/robot.js";
import { STILL } from "../../geometry/velocity.js";
import { CANCEL_EVERY_MS, CANCEL_WATCH_MS } from "../../safety/timing.js";
import { actionsToCancel, relayedActions } from "../devices/actions.js";
import { Canceller } from "./canceller.js";
import type { RosNode, RosNodeOptions } from "./ros-node.js";
import { VelocityOut } from "./velocity-out.js";

export const ZERO_EVERY_MS = 25;
/** A best-effort subscriber acknowledges nothing, so it gets at least this many. */
const LEAST_ZEROS = 12;

export interface StopTargets extends Pick<RosConfig, "cmdVel" | "cmdVelType"> {
  actions: string[];
  relayedActions: string[];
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
    relayedActions: relayedActions(config).map((action) => node.resolveTopicName(action)),
  };
}

/** Stops the robot from outside the motion process: zero for the base, a cancel for each action. */
export class Stopper {
  readonly velocity: VelocityOut;
  private readonly cancellers: Canceller[];
  private readonly behindRelays: Canceller[];
  private uncancelled = new Set<Canceller>();
  private cancelledAt = -Infinity;
  private zeros = 0;

  constructor(ros: RosNode, targets: StopTargets) {
    this.velocity = new VelocityOut(ros, targets);
    this.cancellers = targets.actions.map((action) => new Canceller(ros, action));
    this.behindRelays = targets.relayedActions.map((action) => new Canceller(ros, action));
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
    this.cancel();
  }

  private cancel(): void {
    for (const one of this.uncancelled) if (one.cancelAll()) this.uncancelled.delete(one);
    if (performance.now() < this.cancelledAt + CANCEL_EVERY_MS) return;
    this.cancelledAt = performance.now();
    for (const one of this.behindRelays) one.cancelAll();
  }

  /** Repeats zero until the base has acknowledged it. Resolves with false if it never does. */
  async finish(timeoutMs: number): Promise<boolean> {
    for (let waited = 0; waited < timeoutMs; waited += ZERO_EVERY_MS) {
      // A subscriber is asked to acknowledge only now and then, so each zero must be given time.
      const isEnough = this.zeros >= LEAST_ZEROS;
      if (!isEnough || waited % (LEAST_ZEROS * ZERO_EVERY_MS) === 0) this.repeat();
      await sleep(ZERO_EVERY_MS);
      this.cancel();
      // A new node may find an action's server later than the base, and a relay takes time too.
      const mayHaveGoals = this.uncancelled.size + this.behindRelays.length > 0;
      if (mayHaveGoals && waited < CANCEL_WATCH_MS) continue;
      if (isEnough && this.velocity.isAcknowledged) return true;
    }
    return false;
  }
}

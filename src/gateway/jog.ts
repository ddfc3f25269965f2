import { STILL, type Velocity } from "../geometry/velocity.js";
import type { History } from "../history/history.js";
import { jogEnding, jogLine } from "../history/lines.js";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import { causeOf, decidersOf, type Problem, problemOf, Refusal } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { Robot } from "../protocol/robot.js";
import type { Devices, DeviceUse } from "./devices.js";

/** The robot stops unless the held button is reported again within this time. */
const HOLD_MS = 300;
const JOG_SPEED = 0.1;
const JOG_TURN_SPEED = 0.4;
const BASE: DeviceUse = { devices: ["base"], requesters: [], needsPosition: false };

export const jogDirections = ["forward", "back", "left", "right"] as const;
export type JogDirection = (typeof jogDirections)[number];

interface Press {
  operator: string;
  /** Chosen by the page for each press of a button. */
  id: string;
  controller: AbortController;
  timer: NodeJS.Timeout;
}

/**
 * Manual driving while a button is held. Holding it is the approval, and the guard still applies.
 */
export class Jog {
  private press: Press | undefined;
  /** The last press that ended, kept so that a delayed report of it cannot start it again. */
  private last: { id: string; problem: Problem } | undefined;

  constructor(
    private readonly base: BaseProfile,
    private readonly robot: Robot,
    private readonly devices: Devices,
    private readonly records: Records,
    private readonly history: Pick<History, "begin">,
  ) {}

  /** Call it about every 100 ms while the button is down, with the same `id`. */
  hold(operator: Operator, id: string, direction: JogDirection): void {
    requireRole(operator, "operator", "jogging");
    if (this.press?.id === id && this.press.operator === operator.name) {
      this.press.timer.refresh();
      return;
    }
    if (this.last?.id === id) throw Refusal.of(this.last.problem);
    const giveBack = this.devices.take(BASE, operator.name);
    const timer = setTimeout(() => this.letGo(operator, id), HOLD_MS);
    const press = { operator: operator.name, id, controller: new AbortController(), timer };
    this.press = press;
    void this.run(press, direction).finally(giveBack);
  }

  letGo(operator: Operator, id: string): void {
    const why = new Refusal("cancelled", "the button was let go");
    if (this.press?.id === id && this.press.operator === operator.name) this.end(why);
    else if (!this.press) this.last = { id, problem: problemOf(why) };
  }

  end(why: Refusal): void {
    this.press?.controller.abort(why);
  }

  private checkAfterPause(name: string, { signal }: AbortController): void {
    const { store, operators } = this.records;
    store.noticeOutsideChanges();
    signal.throwIfAborted();
    const operator = operators.get(name);
    if (!operator) throw new Refusal("not_permitted", `${name} is revoked`);
    requireRole(operator, "operator", "jogging");
    this.devices.checkHeld(BASE);
  }

  private async run({ operator, id, controller, timer }: Press, direction: JogDirection) {
    const { store, audit } = this.records;
    let why: unknown = new Refusal("cancelled", "the jog has ended");
    const line = this.history.begin(jogLine(operator, direction));
    line.start({}, true);
    try {
      store.write(() => audit.record("jog.started", operator, { direction }));
      await store.committed();
      controller.signal.throwIfAborted();
      const step = { kind: "jog", velocity: this.velocity(direction) } as const;
      await this.robot.run(
        step,
        { within: [] },
        { signal: controller.signal, checkAgain: () => this.checkAfterPause(operator, controller) },
      );
    } catch (error) {
      why = error;
    }
    clearTimeout(timer);
    this.press = undefined;
    this.last = { id, problem: problemOf(why) };
    audit.record("jog.ended", operator, { code: this.last.problem.code });
    const { signal } = controller;
    line.end({ ...jogEnding(causeOf(why, signal)), endedBy: decidersOf(signal.reason) });
  }

  private velocity(direction: JogDirection): Velocity {
    const linear = Math.min(JOG_SPEED, this.base.maxSpeed);
    const angular = Math.min(JOG_TURN_SPEED, this.base.maxTurnSpeed);
    // A car cannot turn on the spot, so it rolls forwards at full lock.
    const { turningRadius } = this.base;
    const turning = turningRadius
      ? { x: linear, yaw: linear / turningRadius }
      : { x: 0, yaw: angular };
    return {
      forward: { ...STILL, x: linear },
      back: { ...STILL, x: -linear },
      left: { ...STILL, ...turning },
      right: { ...STILL, ...turning, yaw: -turning.yaw },
    }[direction];
  }
}

import { EventEmitter, once } from "node:events";
import { type Problem, Refusal } from "../protocol/problem.js";
import type { Hiccup, RobotState } from "../protocol/robot.js";
import { HICCUP_MS } from "../safety/timing.js";

/** A call that was turned away during a hiccup, before it had done anything. */
class TurnedAway extends Error {}

/**
 * The hub's view of a hiccup: a sensor, the brake or the motion process has only just fallen silent.
 * A running step pauses for that by itself. This lets work that has not begun wait for it too.
 */
export class HiccupWatch implements Hiccup {
  private readonly events = new EventEmitter().setMaxListeners(0);
  private timer: NodeJS.Timeout | undefined;
  private wasWell = false;
  /** Only an arm that has been heard can fall silent. */
  private expectsJoints = false;

  get isOn(): boolean {
    return !!this.timer;
  }

  /** `state` is undefined while the motion process is silent. */
  note(state: Pick<RobotState, "fault" | "joints"> | undefined): void {
    const hasJoints = !!state?.joints;
    const isWell =
      !!state && state.fault?.code !== "sensor_fault" && (hasJoints || !this.expectsJoints);
    if (isWell) this.end();
    else if (this.wasWell) this.timer = setTimeout(() => this.end(), HICCUP_MS).unref();
    this.wasWell = isWell;
    this.expectsJoints ||= hasJoints;
  }

  /** A process has ended, which is no hiccup, however soon it is back. */
  giveUp(): void {
    this.wasWell = false;
    this.end();
  }

  /** The silence is over, or has become more than a hiccup. */
  private end(): void {
    clearTimeout(this.timer);
    [this.timer, this.expectsJoints] = [undefined, false];
    this.events.emit("over");
  }

  async passed(signal: AbortSignal): Promise<void> {
    if (this.isOn) await once(this.events, "over", { signal }).catch(() => {});
    signal.throwIfAborted();
  }

  /** What to reject a call with that was refused just now, and has had no effect. */
  refusal(problem: Problem): Error {
    return this.isOn && problem.code === "sensor_fault" ? new TurnedAway() : Refusal.of(problem);
  }

  /** Makes the call, and makes it again after each hiccup that turns it away. */
  async outlast<T>(call: (isRepeat: boolean) => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let isRepeat = false; ; isRepeat = true) {
      try {
        return await call(isRepeat);
      } catch (error) {
        if (!(error instanceof TurnedAway)) throw error;
        await this.passed(signal);
      }
    }
  }
}

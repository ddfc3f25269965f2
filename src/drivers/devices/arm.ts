import { setTimeout as pause } from "node:timers/promises";
import type { ArmConfig } from "../../config/sections/devices.js";
import { wrapAngle } from "../../geometry/pose.js";
import type { Clock } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { ArmMove, JointLimits } from "../../protocol/robot.js";
import { type ArmLimits, checkArmMove } from "../../safety/arm-limits.js";
import { CancelIgnored } from "../driver.js";

export type Positions = Record<string, number>;

/** From rest to rest, with every joint of the arm. */
export interface Trajectory {
  goal: Positions;
  seconds: number;
}

export interface JointSource {
  /** A joint's latest position, and when it was measured on the monotonic clock. */
  read(joint: string): { position: number; at: number } | undefined;
}

/** Undefined unless it is a number that was measured at `oldest` or later. */
export function freshPosition(source: JointSource, joint: string, oldest: number) {
  const state = source.read(joint);
  return state && state.at >= oldest && Number.isFinite(state.position)
    ? state.position
    : undefined;
}

export const noFreshPosition = (joint: string) =>
  new Refusal("sensor_fault", `the joint "${joint}" has no fresh position`);

/** An arm as the motion process sees it: a real controller, or the simulator. */
export interface ArmHardware extends JointSource {
  /** Resolves when the controller is done. When `signal` aborts, it cancels and then rejects. */
  follow(trajectory: Trajectory, signal: AbortSignal): Promise<unknown>;
}

/** Between two points at rest a controller draws a cubic, whose peak is 1.5 times its mean speed. */
const PEAK_OVER_MEAN = 1.5;
const SHORTEST_SECONDS = 0.2;
const WATCH_MS = 25;
/** How long the joints may trail the controller's word that it is done, or has cancelled. */
const SETTLE_MS = 1000;
/** No joint has moved by a tenth of its tolerance in this time. */
const REST_MS = 100;

/** Checks a move, times it within the velocity limits, and confirms it from the joint states. */
export class Arm {
  constructor(
    private readonly config: ArmConfig,
    readonly limits: ArmLimits,
    private readonly hardware: ArmHardware,
    private readonly clock: Clock,
  ) {}

  /** Null unless every joint is fresh. */
  get positions(): Positions | null {
    const read = this.read();
    return typeof read === "string" ? null : read;
  }

  /** Settles once the arm is at rest. */
  async move(move: ArmMove, cancel: AbortSignal): Promise<{ joints: Positions }> {
    checkArmMove(move, this.limits);
    cancel.throwIfAborted();
    const from = this.measure();
    const goal = { ...from, ...move.joints };
    try {
      await this.follow({ goal, seconds: this.duration(from, goal, move.speed) }, cancel);
      await this.confirm(goal, cancel);
    } catch (error) {
      if (await this.comesToRest()) throw error;
      throw new CancelIgnored(`the arm has not come to rest (${problemOf(error).reason})`);
    }
    await this.comesToRest();
    return { joints: this.measure() };
  }

  private measure(): Positions {
    const read = this.read();
    if (typeof read === "string") throw noFreshPosition(read);
    return read;
  }

  /** Every joint's position, or the name of the first joint that has no fresh one. */
  private read(): Positions | string {
    const oldest = this.clock.monotonic() - this.config.timeout * 1000;
    const positions: [string, number][] = [];
    for (const joint of this.config.joints) {
      const position = freshPosition(this.hardware, joint, oldest);
      if (position === undefined) return joint;
      positions.push([joint, position]);
    }
    return Object.fromEntries(positions);
  }

  private duration(from: Positions, goal: Positions, speed: number | undefined): number {
    const times = Object.entries(this.limits).map(([name, { velocity }]) => {
      const distance = Math.abs((goal[name] as number) - (from[name] as number));
      return (PEAK_OVER_MEAN * distance) / (speed ?? velocity * this.config.speedShare);
    });
    return Math.max(SHORTEST_SECONDS, ...times);
  }

  /** A controller that died, or whose arm is stuck, may never answer. */
  private async follow(trajectory: Trajectory, cancel: AbortSignal): Promise<void> {
    // A simulator that runs slower than real time, or a robot's speed scaling, needs the slack.
    const deadline = this.clock.monotonic() + (2 * trajectory.seconds + 3) * 1000;
    const fault = new AbortController();
    const watch = setInterval(() => {
      try {
        this.measure();
        if (this.clock.monotonic() > deadline) {
          throw new Refusal("timeout", "the arm's controller did not finish in time");
        }
      } catch (error) {
        fault.abort(error);
      }
    }, WATCH_MS);
    try {
      await this.hardware.follow(trajectory, AbortSignal.any([cancel, fault.signal]));
    } finally {
      clearInterval(watch);
    }
  }

  /** By default a controller checks no tolerance, so its success says only that time is up. */
  private async confirm(goal: Positions, cancel: AbortSignal): Promise<void> {
    const deadline = this.clock.monotonic() + SETTLE_MS;
    for (;;) {
      const now = this.measure();
      const short = this.firstApart(now, goal, 1);
      if (short === undefined) return;
      cancel.throwIfAborted();
      if (this.clock.monotonic() > deadline) {
        const [at, wanted] = [now[short]?.toFixed(3), goal[short]?.toFixed(3)];
        throw new Refusal("stalled", `the joint "${short}" is at ${at}, and not at ${wanted}`);
      }
      await pause(WATCH_MS);
    }
  }

  /** Waits for rest. An arm whose joint states are silent cannot be waited for. */
  private async comesToRest(): Promise<boolean> {
    const deadline = this.clock.monotonic() + SETTLE_MS;
    let before = this.positions;
    while (before && this.clock.monotonic() < deadline) {
      await pause(REST_MS);
      const now = this.positions;
      before = now && this.firstApart(before, now, 0.1) ? now : null;
    }
    return !before;
  }

  /** The first joint on which the two differ by more than this share of its tolerance. */
  private firstApart(a: Positions, b: Positions, share: number): string | undefined {
    const { joints, tolerance, slideTolerance } = this.config;
    return joints.find((name) => {
      const { type } = this.limits[name] as JointLimits;
      const gap = (a[name] as number) - (b[name] as number);
      const allowed = share * (type === "prismatic" ? slideTolerance : tolerance);
      return Math.abs(type === "continuous" ? wrapAngle(gap) : gap) > allowed;
    });
  }
}

import { setTimeout as pause } from "node:timers/promises";
import type { ArmConfig } from "../../config/sections/devices.js";
import type { Clock } from "../../protocol/clock.js";
import type { ArmLimits } from "../../safety/arm-limits.js";
import type { ArmHardware, Positions, Trajectory } from "./arm.js";

const heldAt = (goal: Positions) => ({ from: goal, goal, since: 0, seconds: 1 });

/** An arm that follows a trajectory exactly, and holds its position when cancelled. */
export class SimArm implements ArmHardware {
  private motion: Trajectory & { from: Positions; since: number };

  /** It starts in the first named pose. */
  constructor(
    { poses }: ArmConfig,
    limits: ArmLimits,
    private readonly clock: Clock,
  ) {
    const nearestZero = Object.entries(limits).map(([name, { lower, upper }]) => [
      name,
      Math.min(upper, Math.max(lower, 0)),
    ]);
    this.motion = heldAt({ ...Object.fromEntries(nearestZero), ...Object.values(poses)[0] });
  }

  get positions(): Positions {
    const { from, goal, since, seconds } = this.motion;
    const time = Math.min(1, (this.clock.monotonic() - since) / (seconds * 1000));
    const share = time * time * (3 - 2 * time);
    return Object.fromEntries(
      Object.entries(from).map(([name, start]) => {
        const end = goal[name] ?? start;
        return [name, end + (start - end) * (1 - share)];
      }),
    );
  }

  read(joint: string) {
    const position = this.positions[joint];
    return position === undefined ? undefined : { position, at: this.clock.monotonic() };
  }

  async follow(trajectory: Trajectory, signal: AbortSignal): Promise<void> {
    this.motion = { ...trajectory, from: this.positions, since: this.clock.monotonic() };
    await pause(trajectory.seconds * 1000, undefined, { signal }).catch(() => {
      this.motion = heldAt(this.positions);
      throw signal.reason;
    });
  }
}

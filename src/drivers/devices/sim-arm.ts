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
    const now = this.clock.monotonic();
    return Object.fromEntries(
      Object.keys(this.motion.from).map((joint) => [joint, this.positionAt(joint, now)]),
    );
  }

  read(joint: string) {
    const at = this.clock.monotonic();
    return joint in this.motion.from ? { position: this.positionAt(joint, at), at } : undefined;
  }

  private positionAt(joint: string, now: number): number {
    const { from, goal, since, seconds } = this.motion;
    const time = Math.min(1, (now - since) / (seconds * 1000));
    const share = time * time * (3 - 2 * time);
    const start = from[joint] as number;
    const end = goal[joint] ?? start;
    return end + (start - end) * (1 - share);
  }

  async follow(trajectory: Trajectory, signal: AbortSignal): Promise<void> {
    this.motion = { ...trajectory, from: this.positions, since: this.clock.monotonic() };
    await pause(trajectory.seconds * 1000, undefined, { signal }).catch(() => {
      this.motion = heldAt(this.positions);
      throw signal.reason;
    });
  }
}

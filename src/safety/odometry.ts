import { clamp, compose, distanceBetween, ORIGIN, type Pose, wrapAngle } from "../geometry/pose.js";
import { advance, STILL } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { Localization, Odometry } from "../protocol/sensors.js";

/** Metres or radians, beyond what motion explains. A localiser's usual corrections are smaller. */
const JUMP = 0.3;
/** Enough readings to place a scan that is a second old. */
const HISTORY = 128;
const NEVER: Odometry = { at: -Infinity, pose: ORIGIN, twist: STILL };

/** Where the base is, in odometry and in the frame of places and zones. */
export class Position {
  /** The odometer, in metres. */
  travelled = 0;
  /** How many jumps there have been, and the last. */
  epoch = 0;
  jump: Problem | undefined;
  private history: Odometry[] = [];
  private localization: Localization = { at: -Infinity, odomInMap: ORIGIN };
  private isInvalid = false;

  constructor(private readonly base: BaseProfile) {}

  get latest(): Odometry {
    return this.history.at(-1) ?? NEVER;
  }

  /** The odometry frame, in the frame of places and zones. */
  get frame(): Pose {
    return this.localization.odomInMap;
  }

  /** Returns whether it jumped. */
  takeOdometry(odometry: Odometry): boolean {
    const { at, pose, twist } = odometry;
    const { base, latest } = this;
    this.isInvalid = !Number.isFinite(
      at + pose.x + pose.y + pose.yaw + twist.linear + twist.angular,
    );
    if (this.isInvalid || at < latest.at) return false;
    const seconds = Math.min((at - latest.at) / 1000, base.odometryTimeout);
    const moved = distanceBetween(latest.pose, pose);
    const turned = Math.abs(wrapAngle(pose.yaw - latest.pose.yaw));
    const jumped =
      latest !== NEVER &&
      (moved > JUMP + seconds * Math.max(base.maxSpeed, Math.abs(twist.linear)) ||
        turned > JUMP + seconds * Math.max(base.maxTurnSpeed, Math.abs(twist.angular)));
    if (jumped) {
      this.history = [];
      this.noteJump({ code: "sensor_fault", reason: "odometry jumped" });
    } else if (latest !== NEVER) this.travelled += moved;
    if (this.history.push(odometry) > HISTORY) this.history.shift();
    return jumped;
  }

  takeLocalization(localization: Localization): void {
    const { at, odomInMap } = localization;
    if (this.base.frame !== "map") return;
    if (!Number.isFinite(at + odomInMap.x + odomInMap.y + odomInMap.yaw)) return;
    const before = compose(this.frame, this.latest.pose);
    const after = compose(odomInMap, this.latest.pose);
    if (
      Math.max(distanceBetween(before, after), Math.abs(wrapAngle(after.yaw - before.yaw))) > JUMP
    )
      this.noteJump({ code: "not_localized", reason: "its position on the map jumped" });
    this.localization = localization;
  }

  /** The pose in odometry at a time near the readings. */
  at(time: number): Pose {
    const reading = this.history.findLast(({ at }) => at <= time) ?? this.history[0] ?? NEVER;
    const { odometryTimeout } = this.base;
    const seconds = clamp((time - reading.at) / 1000, -odometryTimeout, odometryTimeout);
    return advance(reading.pose, reading.twist, seconds);
  }

  isLocalized(now: number): boolean {
    const { frame, localizationTimeout } = this.base;
    return frame === "odom" || now - this.localization.at <= localizationTimeout * 1000;
  }

  /** The frame of reported and previewed poses: odometry itself, while the transform is stale. */
  frameAt(now: number): Pose {
    return this.isLocalized(now) ? this.frame : ORIGIN;
  }

  /** What is wrong with odometry, as the end of a sentence. */
  trouble(now: number): string | undefined {
    const { odometryTimeout } = this.base;
    if (this.isInvalid) return "holds a value that is not a number";
    if (this.latest === NEVER) return "has not arrived";
    const isStale = Math.abs(now - this.latest.at) > odometryTimeout * 1000;
    return isStale ? `has been silent for over ${odometryTimeout} s` : undefined;
  }

  private noteJump(problem: Problem): void {
    this.epoch++;
    this.jump = problem;
  }
}

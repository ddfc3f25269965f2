import { distanceBetween, type Pose, wrapAngle } from "../../geometry/pose.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { Scan } from "../../protocol/sensors.js";
import { LidarMemory } from "./memory.js";
import { flawOf, readScan } from "./scan.js";

/** Metres or radians. After this much motion, no working lidar repeats every range exactly. */
const NOTICEABLE = 0.01;

/** One lidar: what it has seen, and whether it can be trusted. */
export class Lidar {
  memory: LidarMemory;
  private flaw: string | undefined;
  /** The ranges that it last sent, and where the base was when it first sent them. */
  private repeated: { ranges: Float32Array; pose: Pose } | undefined;
  private isFrozen = false;

  constructor(
    readonly name: string,
    private readonly settings: BaseProfile["lidars"][string],
    private readonly base: BaseProfile,
  ) {
    this.memory = new LidarMemory(base);
  }

  get at(): number {
    return this.memory.latest?.at ?? -Infinity;
  }

  /** m/s. A lidar that sees nothing at all may be in an open hall, or covered. */
  get topSpeed(): number {
    return this.memory.returns.length > 0 ? Infinity : (this.settings.emptyScanSpeed ?? 0);
  }

  take(scan: Scan, pose: Pose, travelled: number): void {
    this.flaw = flawOf(scan);
    if (this.flaw || scan.at < this.at) return;
    const sweep = readScan(scan, pose, this.base);
    const { repeated } = this;
    const isRepeat =
      repeated !== undefined &&
      this.memory.returns.length > 0 &&
      isSame(repeated.ranges, sweep.beams);
    this.isFrozen = isRepeat && (this.isFrozen || hasMoved(repeated.pose, pose));
    if (!isRepeat) this.repeated = { ranges: sweep.beams, pose };
    if (!this.isFrozen) this.memory.add({ at: scan.at, travelled, pose, sweep });
  }

  /** After a jump of odometry, all that it saw is in the wrong place. */
  forget(): void {
    this.memory = new LidarMemory(this.base);
  }

  /** What is wrong with it, as the end of a sentence. */
  trouble(now: number): string | undefined {
    if (this.flaw) return `sent a scan that ${this.flaw}`;
    if (Math.abs(now - this.at) > this.settings.timeout * 1000) {
      if (this.isFrozen) return "is frozen: it repeats one scan though the base has moved";
      return this.memory.latest
        ? `has been silent for over ${this.settings.timeout} s`
        : "has sent no scan";
    }
    if (this.topSpeed > 0) return undefined;
    return "sees nothing at all: if that is an open hall and not a cover, set its emptyScanSpeed";
  }
}

function isSame(a: Float32Array, b: Float32Array): boolean {
  return a.length === b.length && a.every((range, i) => range === b[i]);
}

function hasMoved(from: Pose, to: Pose): boolean {
  return Math.max(distanceBetween(from, to), Math.abs(wrapAngle(to.yaw - from.yaw))) > NOTICEABLE;
}

import { compose, type Point, type Pose } from "../../geometry/pose.js";
import type { BaseProfile, LidarSettings } from "../../protocol/profile.js";
import type { ScanReading } from "../../protocol/sensors.js";
import { FreezeWatch } from "../freeze-watch.js";
import type { ObstacleSource } from "../obstacle-source.js";
import { Coverage, type Sector } from "./coverage.js";
import { KnownFreeSpace } from "./known-free.js";
import { MovingThings } from "./moving-things.js";
import { ObstacleMemory } from "./obstacle-memory.js";
import { flawOf, markShadows, readBeams } from "./reading.js";
import { BLIND, beamsAround, returnsOf, type Scan } from "./scan.js";

/** One lidar: what it has seen, and whether it can be trusted. */
export class Lidar implements ObstacleSource {
  readonly kind = "lidar";
  readonly layer = "the lidars' plane";
  readAt = Number.NEGATIVE_INFINITY;
  visible: Point[] = [];
  /** Its latest scan in the base's frame. */
  onBase: Scan | undefined;
  private free: KnownFreeSpace;
  private obstacles: ObstacleMemory;
  private readonly movingThings = new MovingThings();
  private readonly coverage = new Coverage();
  private flaw: string | undefined;
  private readonly freeze = new FreezeWatch();

  constructor(
    readonly name: string,
    private readonly settings: LidarSettings,
    private readonly base: BaseProfile,
  ) {
    this.free = new KnownFreeSpace(base);
    this.obstacles = new ObstacleMemory(base);
  }

  /** A lidar with no returns may be covered, so the base then moves only at `emptyScanSpeed`. */
  get speedLimit(): number {
    return this.visible.length > 0 ? Infinity : (this.settings.emptyScanSpeed ?? 0);
  }

  get remembered(): Iterable<{ point: Point }> {
    return this.obstacles.points;
  }

  get moving(): Point[] {
    return this.movingThings.points;
  }

  get walkerSeenAt(): number {
    return this.movingThings.walkerSeenAt;
  }

  get scan(): Scan | undefined {
    return this.free.views[0]?.scan;
  }

  get blindSectors(): Sector[] {
    return this.coverage.blindSectors;
  }

  get hint(): string | undefined {
    const sectors = this.blindSectors.map(({ from, to }) => `from ${from}° to ${to}°`);
    if (sectors.length === 0) return undefined;
    const settings = `base.lidars.${this.name}`;
    const fix = this.settings.noReturn === "free" ? "unfiltered to true" : "noReturn to free";
    return `the lidar "${this.name}" has had no return ${sectors.join(" or ")}; if that is open space, set ${settings}.${fix}, and if a post on the robot hides it, add that to base.masks`;
  }

  /** `pose` and `travelled` are the base's odometry pose and odometer at the time of the scan. */
  take(reading: ScanReading, pose: Pose, travelled: number): void {
    const { base, settings } = this;
    this.flaw = flawOf(reading);
    if (this.flaw || reading.at < this.readAt) return;
    const onBase = readBeams(reading, base);
    const noReturn = settings.noReturn === "free" ? Infinity : BLIND;
    this.coverage.resolve(onBase, noReturn, settings.unfiltered || reading.unfiltered === true);
    markShadows(onBase, base.masks);

    const isRepeat = this.visible.length > 0 && isSame((this.onBase as Scan).beams, onBase.beams);
    if (this.freeze.note(isRepeat, pose)) return;

    const scan = { ...onBase, origin: compose(pose, onBase.origin) };
    const view = { at: reading.at, travelled, pose, scan };
    this.readAt = reading.at;
    this.onBase = onBase;
    this.visible = returnsOf(scan);
    this.free.add(view);
    this.obstacles.add(view, this.visible);
    this.movingThings.update(this.free.views, this.visible);
  }

  trouble(now: number): string | undefined {
    const { timeout } = this.settings;
    if (this.flaw) return `sent a scan that ${this.flaw}`;
    if (!this.onBase) return "has sent no scan";
    if (Math.abs(now - this.readAt) > timeout * 1000) {
      return this.freeze.isFrozen
        ? "is frozen: it repeats one scan though the base has moved"
        : `has been silent for over ${timeout} s`;
    }
    if (!this.scan) return "has yet to see anything since odometry jumped";
    if (this.speedLimit > 0) return undefined;
    return "sees nothing at all: if that is an open hall and not a cover, set its emptyScanSpeed";
  }

  isKnownFree(point: Point): boolean {
    return this.free.has(point);
  }

  /**
   * With `noReturn: unknown` this is always false, since open space may then never be seen as free.
   */
  covers(point: Point): boolean {
    const { onBase, settings } = this;
    return (
      settings.noReturn === "free" && !!onBase && beamsAround(onBase, ...point).shorter > BLIND
    );
  }

  forget(): void {
    this.visible = [];
    this.free = new KnownFreeSpace(this.base);
    this.obstacles = new ObstacleMemory(this.base);
  }
}

function isSame(a: Float32Array, b: Float32Array): boolean {
  return a.length === b.length && a.every((range, i) => range === b[i]);
}

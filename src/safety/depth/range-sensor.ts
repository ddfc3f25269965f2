import { cellKey } from "../../geometry/point-index.js";
import { contains } from "../../geometry/polygon.js";
import { distanceTo, type Point, type Pose, toLocal, toWorld } from "../../geometry/pose.js";
import type { RangeReading } from "../../protocol/depth.js";
import type { RangeSettings } from "../../protocol/depth-profile.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { ObstacleSource } from "../obstacle-source.js";
import { type Echo, echoOf, flawOf } from "./echo.js";

/** The memory keeps one point in each grid cell of this size, in metres. */
const CELL = 0.02;

interface Sighting {
  point: Point;
  at: number;
  echo: Echo;
}

/**
 * One sonar or infrared range sensor. It only reports obstacles and drops. A soft or slanted
 * surface gives no echo, so the lack of an echo never proves space free.
 */
export class RangeSensor implements ObstacleSource {
  readonly kind = "range sensor";
  readonly layer = undefined;
  readonly scan = undefined;
  readonly hint = undefined;
  readonly speedLimit = Infinity;
  readonly moving = [];
  readonly walkerSeenAt = Number.NEGATIVE_INFINITY;
  readAt = Number.NEGATIVE_INFINITY;
  visible: Point[] = [];
  private readonly cells = new Map<number, Sighting>();
  private last: Echo | undefined;
  private flaw: string | undefined;
  private hasJumped = false;

  constructor(
    readonly name: string,
    readonly settings: RangeSettings,
    private readonly base: BaseProfile,
  ) {}

  get remembered(): Iterable<{ point: Point }> {
    return this.cells.values();
  }

  /** `pose` is the base's odometry pose at the time of the reading. */
  take(reading: RangeReading, pose: Pose): void {
    const { settings, base, cells, last } = this;
    this.flaw = flawOf(reading, settings, base);
    // NaN is one failed measurement and is skipped. If they continue, the sensor times out.
    if (this.flaw || Number.isNaN(reading.range) || reading.at < this.readAt) return;
    if (last?.isMeasured) {
      for (const point of this.visible) {
        cells.set(cellKey(...point, CELL), { point, at: this.readAt, echo: last });
      }
    }
    const echo = echoOf(reading, settings, base);
    for (const [key, { point, at, echo: earlier }] of cells) {
      const onBase = toLocal(pose, point);
      const verdict = echo.verdictOn(earlier, onBase);
      // An echo's arc is wider than the obstacle that caused it, so its points expire once they are
      // outside the cone. A drop's points do not expire.
      const isFaded = verdict === "aside" && reading.at - at > base.memory.seconds * 1000;
      const isOver = !earlier.isDrop && (isFaded || contains(base.footprint, onBase));
      const isFar = distanceTo(pose, point) > base.memory.distance + settings.maxRange;
      if (verdict === "gone" || isOver || isFar) cells.delete(key);
    }
    this.readAt = reading.at;
    this.last = echo;
    this.hasJumped = false;
    this.visible = echo.points.map((point) => toWorld(pose, point));
  }

  trouble(now: number): string | undefined {
    const { timeout } = this.settings;
    if (this.flaw) return `sent a reading that ${this.flaw}`;
    if (!this.last) return "has sent no range";
    if (Math.abs(now - this.readAt) > timeout * 1000) {
      return `has measured nothing for over ${timeout} s`;
    }
    return this.hasJumped ? "has yet to measure since odometry jumped" : undefined;
  }

  isKnownFree(): boolean {
    return false;
  }

  covers(): boolean {
    return false;
  }

  forget(): void {
    this.visible = [];
    this.cells.clear();
    this.hasJumped = true;
  }
}

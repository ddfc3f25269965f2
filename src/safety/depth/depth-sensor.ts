import { contains, reachOf } from "../../geometry/polygon.js";
import { compose, distanceTo, type Point, type Pose, toLocal } from "../../geometry/pose.js";
import type { DepthReading, DepthView } from "../../protocol/depth.js";
import type { DepthSettings } from "../../protocol/depth-profile.js";
import type { BaseProfile } from "../../protocol/profile.js";
import { FreezeWatch } from "../freeze-watch.js";
import type { View } from "../lidar/known-free.js";
import { MovingThings } from "../lidar/moving-things.js";
import { BLIND, returnsOf, type Scan } from "../lidar/scan.js";
import { SLOW } from "../limits.js";
import type { ObstacleSource } from "../obstacle-source.js";
import { RecentViews } from "../recent-views.js";
import { DepthMemory, type PlacedView, type Sighting } from "./depth-memory.js";
import { packed } from "./marks.js";
import { BIN, COLUMNS, NO_DEPTH, STEP, showsFree } from "./view.js";

/**
 * A reading counts as empty if its hits are at most this fraction of the sensor's largest ray
 * count. It is above zero because a covered lens still gives a few stray points.
 */
const NEXT_TO_NOTHING = 0.05;

/**
 * What is kept of an earlier view: its free space in the odometry frame, and its obstacles as a
 * scan.
 */
type EarlierView = View & Pick<DepthView, "origin" | "free">;

/** One depth camera or 3-D lidar: what it has seen, and whether it can be trusted. */
export class DepthSensor implements ObstacleSource {
  readonly kind = "depth sensor";
  /**
   * It offers no scan, because path search would use that to clear what a lidar saw at another
   * height.
   */
  readonly scan = undefined;
  readonly layer: string | undefined;
  readAt = Number.NEGATIVE_INFINITY;
  visible: Point[] = [];
  remembered: Sighting[] = [];
  /** Its latest good view. It is undefined again once odometry has jumped. */
  latest: PlacedView | undefined;
  private free: RecentViews<EarlierView>;
  private memory = new DepthMemory();
  private readonly movingThings = new MovingThings();
  private readonly freeze = new FreezeWatch();
  private readonly reach: number;
  private flaw: string | undefined;
  private checksum: number | undefined;
  private mostRays = 0;
  private isEmpty = false;
  /** A known obstacle is nearer than `minRange`, which would explain an empty reading. */
  private isCrowded = false;

  constructor(
    readonly name: string,
    readonly settings: DepthSettings,
    private readonly base: BaseProfile,
  ) {
    const { required, drops, minHeight, maxHeight } = settings;
    this.layer = required
      ? `${drops ? "the floor" : `${minHeight} m`} to ${maxHeight} m`
      : undefined;
    this.reach = reachOf(base.footprint);
    this.free = new RecentViews<EarlierView>(base, showsFree);
  }

  /**
   * An empty reading may mean a covered lens, so it stops the base unless `emptySpeed` is set. If a
   * known obstacle explains the empty reading, the base may still move slowly to back away.
   */
  get speedLimit(): number {
    if (!this.isEmpty) return Infinity;
    return this.settings.emptySpeed ?? (this.isCrowded ? SLOW : 0);
  }

  get moving(): Point[] {
    return this.movingThings.points;
  }

  get walkerSeenAt(): number {
    return this.movingThings.walkerSeenAt;
  }

  get hint(): string | undefined {
    if (!this.layer) return undefined;
    const fix = this.base.creep ? "" : "; base.creep lets it cross what lies too close or aside";
    return `the depth sensor "${this.name}" must have seen it, from ${this.layer}${fix}`;
  }

  /**
   * `pose` and `travelled` are the base's odometry pose and odometer at the time of the reading.
   */
  take({ at, view: given, flaw }: DepthReading, pose: Pose, travelled: number): void {
    this.flaw = flaw;
    if (!given || at <= this.readAt) return;
    this.mostRays = Math.max(this.mostRays, given.rays);
    this.isEmpty = given.hits.all <= NEXT_TO_NOTHING * this.mostRays;
    const isRepeat = !this.isEmpty && given.checksum === this.checksum;
    this.checksum = given.checksum;
    if (this.freeze.note(isRepeat, pose)) return;
    // The lens may be covered, so this reading proves no space free and clears no mark, even with
    // `noReturn: free`.
    const isDoubted = this.isEmpty && this.settings.emptySpeed === undefined;
    const view = isDoubted ? blanked(given) : given;

    const { name: sensor, settings } = this;
    const origin = compose(pose, view.origin);
    const scan = outlineOf(view, origin);
    this.readAt = at;
    this.latest = { sensor, settings, at, pose, view };
    this.free.add({ at, travelled, pose, origin, scan, free: view.free });
    this.movingThings.update(this.free.views, returnsOf(scan));
    this.remember(this.latest, origin);
  }

  trouble(now: number): string | undefined {
    const { timeout, drops } = this.settings;
    if (this.flaw) return `sent a reading that ${this.flaw}`;
    if (this.checksum === undefined) return "has sent nothing";
    if (Math.abs(now - this.readAt) > timeout * 1000) {
      return this.freeze.isFrozen
        ? "is frozen: it repeats one picture though the base has moved"
        : `has been silent for over ${timeout} s`;
    }
    if (!this.latest) return "has yet to see anything since odometry jumped";
    if (this.speedLimit === 0) {
      return "sees nothing at all: it is covered or against a wall, or needs emptySpeed for open space";
    }
    if (!drops || this.latest.view.facesFloor) return undefined;
    return "does not look at the floor: check its frame in TF, which for an image is the optical one, or set its drops to false";
  }

  isKnownFree(point: Point): boolean {
    return this.free.has(point);
  }

  covers(point: Point): boolean {
    return !!this.latest && showsFree(this.latest.view, point);
  }

  /** Returns its latest view with every remembered mark added, so that path search can catch up. */
  recalled(): PlacedView | undefined {
    const { latest } = this;
    if (!latest) return undefined;
    const marks = packed([...this.memory.sightings], latest.pose);
    return { ...latest, view: { ...latest.view, marks } };
  }

  forget(): void {
    this.latest = undefined;
    this.visible = [];
    this.remembered = [];
    this.memory = new DepthMemory();
    this.free = new RecentViews<EarlierView>(this.base, showsFree);
  }

  private remember(placed: PlacedView, origin: Pose): void {
    const { memory, reach, settings, base } = this;
    const { at, pose } = placed;
    memory.add(placed);
    memory.forget((seen) => {
      const distance = distanceTo(pose, seen.point);
      // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far points.
      const mayBeUnder = distance < reach && seen.at !== at;
      const isUnder = mayBeUnder && contains(base.footprint, toLocal(pose, seen.point));
      // A mark beyond the sensor's range expires along with the remembered free space around it. A
      // mark within range is cleared only by a view that shows it gone.
      const isFaded =
        distance > reach + base.memory.distance || at - seen.at > base.memory.seconds * 1000;
      return isUnder || (isFaded && distance > reach + settings.maxRange);
    });
    this.visible = [];
    this.remembered = [];
    this.isCrowded = false;
    for (const seen of memory.sightings) {
      if (seen.at === at) this.visible.push(seen.point);
      else this.remembered.push(seen);
      this.isCrowded ||= seen.high > 0 && distanceTo(origin, seen.point) < settings.minRange;
    }
  }
}

const blanked = (view: DepthView): DepthView => ({
  ...view,
  bins: new Uint16Array(view.bins.length).fill(NO_DEPTH),
  free: new Uint8Array(view.free.length),
});

/**
 * Flattens a view into a scan of the nearest obstacle at each bearing. An unseen bearing is BLIND.
 */
function outlineOf({ nearest, free }: DepthView, origin: Pose): Scan {
  const steps = free.length / COLUMNS;
  const beams = nearest.map((distance, column) => {
    const isSeen =
      distance < Infinity || free.subarray(column * steps, (column + 1) * steps).includes(1);
    return isSeen ? distance : BLIND;
  });
  const middle = { ...origin, yaw: origin.yaw + BIN / 2 };
  return { origin: middle, increment: BIN, rangeMin: 0, rangeMax: steps * STEP, beams };
}

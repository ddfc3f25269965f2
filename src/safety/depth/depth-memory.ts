import {
  clamp,
  compose,
  distanceTo,
  isApart,
  type Point,
  type Pose,
  transformFrom,
  transformInto,
} from "../../geometry/pose.js";
import type { DepthView } from "../../protocol/depth.js";
import type { DepthSettings } from "../../protocol/depth-profile.js";
import { keyOf, unpacked } from "./marks.js";
import { type Mark, showsGone } from "./view.js";

/** A sensor that has moved less than this, in metres or radians, still has the same view. */
const UNMOVED = 0.002;
/**
 * A mark is cleared only from within this many metres, or from at most LITTLE_FURTHER beyond the
 * range at which it was seen. From further away, a thin obstacle fits between the rays and a narrow
 * pit looks like floor.
 */
const CLEARING_RANGE = 1.2;
const LITTLE_FURTHER = 0.5;

/**
 * How far to either side of its point, in metres, an obstacle's mark is assumed to block the view.
 */
const MARK_WIDTH = 0.04;

/** A view, and where the base was when it was taken. It can be copied to another thread. */
export interface PlacedView {
  sensor: string;
  settings: DepthSettings;
  at: number;
  pose: Pose;
  /** In the base's frame. */
  view: DepthView;
}

export interface Sighting extends Mark {
  /** When the mark was last seen. `range` is its distance from the sensor at that time. */
  at: number;
  range: number;
  /** Where the base was when it was first seen. */
  from: Pose;
}

/**
 * Remembers the obstacles and drops that one depth sensor has seen, until it sees that they are
 * gone. A mark is not dropped for leaving the view or coming too close. No other sensor may clear
 * it, because that sensor may be looking under or over the obstacle.
 */
export class DepthMemory {
  constructor(readonly cells = new Map<number, Sighting>()) {}

  get sightings(): Iterable<Sighting> {
    return this.cells.values();
  }

  add({ settings, at, pose, view: onBase }: PlacedView): void {
    const view = { ...onBase, origin: compose(pose, onBase.origin) };
    const note = ({ point, low, high }: Mark) =>
      this.note({ point, low, high, at, range: distanceTo(view.origin, point), from: pose });
    for (const mark of unpacked(view.marks, pose)) note(mark);
    const missing = view.missing.map(transformFrom(pose));
    for (const point of this.unexplained(missing, view.origin, settings.minRange)) {
      note({ point, low: 0, high: 0 });
    }
    this.forget((seen) => seen.at !== at && isGone(seen, view, pose, settings));
  }

  /** Deletes the marks for which `isOver` holds. Returns whether there were any. */
  forget(isOver: (seen: Sighting) => boolean): boolean {
    const { cells } = this;
    const { size } = cells;
    cells.forEach((seen, key) => {
      if (isOver(seen)) cells.delete(key);
    });
    return cells.size < size;
  }

  private note(seen: Sighting): void {
    const key = keyOf(seen.point[0], seen.point[1], seen.high);
    const known = this.cells.get(key);
    if (!known) {
      this.cells.set(key, seen);
      return;
    }
    known.low = Math.min(known.low, seen.low);
    known.high = Math.max(known.high, seen.high);
    // If one reading has two marks in the same cell, the nearer one is kept.
    if (known.at === seen.at && known.range < seen.range) return;
    known.point = seen.point;
    known.at = seen.at;
    known.range = seen.range;
  }

  /**
   * Removes the missing-floor points that are hidden behind a known obstacle which is too close to
   * measure. Those are not evidence of a drop.
   */
  private unexplained(missing: Point[], sensor: Pose, minRange: number): Point[] {
    if (missing.length === 0) return missing;
    const fromSensor = transformInto(sensor);
    const tooClose = [...this.cells.values()]
      .filter(({ point, high }) => high > 0 && distanceTo(sensor, point) < minRange)
      .map(({ point }) => fromSensor(point));
    return missing.filter((point) => {
      const [x, y] = fromSensor(point);
      const aside = MARK_WIDTH * Math.hypot(x, y);
      return !tooClose.some(([a, b]) => a * x + b * y > 0 && Math.abs(a * y - b * x) < aside);
    });
  }
}

function isGone(seen: Sighting, view: DepthView, pose: Pose, settings: DepthSettings): boolean {
  const distance = distanceTo(view.origin, seen.point);
  if (distance > Math.max(CLEARING_RANGE, seen.range + LITTLE_FURTHER)) return false;
  const isUnmoved = !isApart(seen.from, pose, UNMOVED);
  const rise = view.height - clamp(view.height, seen.low, seen.high);
  const mayBeTooClose = !isUnmoved && distance ** 2 + rise ** 2 < settings.minRange ** 2;
  return !mayBeTooClose && showsGone(view, seen, settings.minHeight, isUnmoved);
}

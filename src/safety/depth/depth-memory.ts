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

/** Metres, or radians. Within this of where it was, a sensor has the very same view. */
const UNMOVED = 0.002;
/**
 * Metres. Further off, a thin thing fits between the rays and a narrow pit looks like floor. So a
 * mark is cleared only from this near, or from little further than it was seen.
 */
const CLEARING_RANGE = 1.2;
const LITTLE_FURTHER = 0.5;

/** Metres to either side of its point that a mark may hide. */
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
  /** When it was last seen, and from how many metres. */
  at: number;
  range: number;
  /** Where the base was when it was first seen. */
  from: Pose;
}

/**
 * All that one depth sensor has seen, and has not seen to be gone. Nothing is dropped for leaving
 * the view or coming too close, and no other sensor clears it: one may look under it or over it.
 */
export class DepthMemory {
  private readonly cells = new Map<number, Sighting>();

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

  /** Returns whether there was anything to forget. */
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
    // Of two marks that fall into one square, the nearer stands for both.
    if (known.at === seen.at && known.range < seen.range) return;
    known.point = seen.point;
    known.at = seen.at;
    known.range = seen.range;
  }

  /** Leaves out the missing floor that lies behind a known obstacle which is too close to measure. */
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

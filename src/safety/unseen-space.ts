import { outlineOf, type Polygon, reachOf, signedDistance } from "../geometry/polygon.js";
import { ORIGIN, type Point, transformFrom } from "../geometry/pose.js";
import { advance, edgeSpeed, type Velocity } from "../geometry/velocity.js";

/** Metres between the sample points, both along the footprint's outline and along the motion. */
const SPACING = 0.03;
/** A tolerance in metres, so that an edge which slides along itself does not count as advancing. */
const ROUNDING = 1e-6;

/** Finds where a motion would take the footprint out of the space that is known to be free. */
export class UnseenSpace {
  private readonly outline: Point[];
  private readonly reach: number;

  constructor(private readonly footprint: Polygon) {
    this.outline = outlineOf(footprint, SPACING);
    this.reach = reachOf(footprint);
  }

  /**
   * Seconds until the footprint enters unseen space while it holds `velocity`, or Infinity. Ground
   * within `forgiven` metres of the current footprint counts as free.
   */
  timeToEnter(
    isKnownFree: (point: Point) => boolean,
    velocity: Velocity,
    horizon: number,
    forgiven = ROUNDING,
  ): number {
    const step = SPACING / edgeSpeed(velocity, this.reach);
    const isBeyond = (point: Point, metres: number) =>
      signedDistance(this.footprint, point[0], point[1]) > metres;
    // At a constant velocity the leading edge stays the same, and only its points reach new ground.
    const first = transformFrom(advance(ORIGIN, velocity, step));
    const leading = this.outline.filter((point) => isBeyond(first(point), ROUNDING));
    for (let time = 0; time < horizon; time += step) {
      const moved = transformFrom(advance(ORIGIN, velocity, time + step));
      for (const point of leading) {
        const ground = moved(point);
        if (!isKnownFree(ground) && isBeyond(ground, forgiven)) return time;
      }
    }
    return Infinity;
  }
}

import {
  between,
  headingOf,
  isForwards,
  legsOf,
  type Path,
  type Waypoint,
} from "../geometry/path.js";
import {
  clamp,
  distanceBetween,
  type Point,
  type Pose,
  toLocal,
  wrapAngle,
} from "../geometry/pose.js";
import type { Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import {
  approach,
  type ControlInput,
  courseError,
  driveAim,
  holdCourse,
  slideAlong,
  turnAim,
  turnBy,
} from "./controllers.js";

/** The base has reached a waypoint when it is within this many metres of it. */
const AT_CORNER = 0.008;
/** The base stops to turn at this heading error in radians, and drives on below END_TURN. */
const START_TURN = 0.15;
const END_TURN = 0.02;
/**
 * The largest bearing of an arc's target, in radians. A wider arc would swing too far off the path.
 */
const WIDEST_BEARING = 1.2;
const SHORTEST_ARC = 0.15;
/** An arc turns no faster than the base can start or stop turning in this time. */
const SWING_SECONDS = 0.8;

/**
 * Follows a path by pure pursuit wherever the arc is collision-free. Elsewhere it turns on the spot
 * and drives straight, exactly as the search planned, which is known to fit.
 */
export class PathFollower {
  private isTurning = true;
  private isRounding = false;

  constructor(
    private readonly base: BaseProfile,
    private readonly speed: number,
    /** The remaining path. Its first waypoint moves along with the base. */
    readonly path: Path,
  ) {}

  /** Returns the next velocity, or undefined at the end of the path. */
  steer(
    input: ControlInput,
    isClear: (velocity: Velocity, seconds: number) => boolean,
  ): Velocity | undefined {
    const { base, speed } = this;
    const { pose } = input;
    this.advance(pose, Math.max(AT_CORNER, driveAim(base, input, speed)));
    const [from, to] = this.path;
    if (!from || !to) return undefined;
    const arc = this.arc(pose, isClear);
    this.isRounding = arc !== undefined;
    if (arc) {
      this.isTurning = false;
      return arc;
    }
    const direction = to.reverse ? -1 : 1;
    const error =
      to.facing === undefined
        ? courseError({ ...from, yaw: headingOf(from, to) }, pose, direction)
        : wrapAngle(to.facing - pose.yaw);
    const turned = Math.max(END_TURN, turnAim(base, input));
    this.isTurning = Math.abs(error) > (this.isTurning ? turned : Math.max(START_TURN, 2 * turned));
    if (this.isTurning) return turnBy(this.base, error);
    const along = approach(base, direction * distanceBetween(from, to), speed);
    const velocity = holdCourse(along, error);
    return to.facing === undefined ? velocity : slideAlong(from, to, pose, velocity);
  }

  private advance(pose: Pose, atCorner: number): void {
    const { path } = this;
    while (path.length > 1) {
      const [from, to, next] = path as [Waypoint, Waypoint, Waypoint?];
      const here = nearestOn(from, to, pose);
      const isPast =
        this.isRounding &&
        next &&
        isForwards(next) &&
        distanceBetween(nearestOn(to, next, pose), pose) < distanceBetween(here, pose);
      path[0] = here;
      if (!isPast && distanceBetween(here, to) > atCorner) return;
      path.shift();
      this.isTurning = !this.isRounding;
    }
  }

  /** The longest clear arc to a point further along the path. */
  private arc(
    pose: Pose,
    isClear: (velocity: Velocity, seconds: number) => boolean,
  ): Velocity | undefined {
    const { base, speed } = this;
    const farthest = Math.max(0.65, speed * 1.3, speed ** 2 / base.acceleration);
    for (const share of [1, 0.65, 0.4]) {
      const { point, isLast } = this.ahead(farthest * share);
      const [x, y] = toLocal(pose, point);
      const chord = Math.hypot(x, y);
      const bearing = Math.atan2(y, x);
      if (chord < SHORTEST_ARC || Math.abs(bearing) > WIDEST_BEARING) continue;
      const curvature = (2 * y) / chord ** 2;
      const length = chord * (bearing / Math.sin(bearing) || 1);
      const turning = Math.min(base.maxTurnSpeed, SWING_SECONDS * base.turnAcceleration);
      const top = Math.min(speed, turning / Math.abs(curvature));
      // Plan to stop within half of the arc, because the next arc may have to be a shorter one.
      const linear = approach(base, isLast ? length : length / 2, top);
      const velocity = { x: linear, y: 0, yaw: linear * curvature };
      if (isClear(velocity, length / linear)) return velocity;
    }
    return undefined;
  }

  /**
   * The look-ahead point `metres` along the path, or the end of its forward legs if that is nearer.
   */
  private ahead(metres: number): { point: Point; isLast: boolean } {
    let left = metres;
    let last = this.path[0] as Waypoint;
    for (const [from, to] of legsOf(this.path)) {
      if (!isForwards(to)) break;
      const length = distanceBetween(from, to);
      if (length > left) {
        const { x, y } = between(from, to, left / length);
        return { point: [x, y], isLast: false };
      }
      left -= length;
      last = to;
    }
    return { point: [last.x, last.y], isLast: true };
  }
}

function nearestOn(from: Waypoint, to: Waypoint, { x, y }: Pose): Waypoint {
  const along = (x - from.x) * (to.x - from.x) + (y - from.y) * (to.y - from.y);
  return between(from, to, clamp(along / distanceBetween(from, to) ** 2 || 0, 0, 1));
}

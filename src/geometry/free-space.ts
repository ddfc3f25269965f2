import { type Box, boxAround, distanceOutside } from "./box.js";
import { headingAfter, headingOf, legsOf, motionOf, type Path, type Waypoint } from "./path.js";
import type { PointIndex } from "./point-index.js";
import { type Polygon, reachOf, signedDistance } from "./polygon.js";
import { distanceBetween, distanceTo, type Point, type Pose, wrapAngle } from "./pose.js";
import { timeUntilContact } from "./swept-contact.js";
import { advance, edgeSpeed } from "./velocity.js";

/** Clearance is measured only up to this many metres beyond the margin. */
export const FAR = 0.2;
/**
 * Within this many metres of its start, the base may keep the low clearance that it started with.
 */
const START_AREA = 0.6;
/** Metres between the points that represent unseen ground. */
export const UNSEEN_SPACING = 0.02;

export interface Start {
  shape: { footprint: Polygon; margin: number };
  from: Pose;
  /** Unseen ground beside the base. The footprint may not cross it, but needs no margin from it. */
  unseen: Point[];
}

/** Collision checks for path search: which turns and legs keep the margin plus `spare` metres. */
export class FreeSpace {
  private readonly reach: number;
  private readonly box: Box;
  private readonly needed: number;
  private readonly neededAtStart: number;
  private readonly neededFromUnseen: number;

  constructor(
    private readonly start: Start,
    private readonly obstacles: PointIndex,
    spare: number,
  ) {
    const { shape, from, unseen } = start;
    this.reach = reachOf(shape.footprint);
    this.box = boxAround(shape.footprint, 0);
    this.needed = shape.margin + spare;
    const atStart = this.clearance(from, obstacles.around(from.x, from.y));
    // A base that starts too close to an obstacle must still be able to leave. Near the start it
    // may lose half of `spare` from its current clearance, but may not move any deeper into its
    // margin.
    const eased = Math.max(Math.min(atStart, shape.margin), atStart - spare / 2);
    this.neededAtStart = Math.max(0, Math.min(this.needed, eased));
    this.neededFromUnseen = Math.min(UNSEEN_SPACING, this.clearance(from, unseen));
  }

  /**
   * Returns the radians that the base can turn on the spot, up to `angle`, whose sign is the
   * direction.
   */
  turnRoom(pose: Pose, angle: number): number {
    const { x, y, yaw } = pose;
    const most = Math.abs(angle);
    const needed = this.neededAt(pose);
    const obstacles = within(this.obstacles.around(x, y), pose, this.reach + needed);
    // The ground between the sample points is unseen too, so a turn keeps a full spacing from them.
    const unseen = within(this.start.unseen, pose, this.reach + UNSEEN_SPACING);
    const slackAt = (turned: number) => {
      const at = { x, y, yaw: yaw + Math.sign(angle) * turned };
      return Math.min(
        this.clearance(at, obstacles) - needed,
        this.clearance(at, unseen) - UNSEEN_SPACING,
      );
    };
    return Math.min(most, timeUntilContact(slackAt, this.reach, most));
  }

  canFace(pose: Pose, yaw: number): boolean {
    const angle = wrapAngle(yaw - pose.yaw);
    return this.turnRoom(pose, angle) >= Math.abs(angle) - 1e-6;
  }

  /** Whether the leg is collision-free. The turn on the spot before it is not checked. */
  canDrive(from: { x: number; y: number }, to: Waypoint): boolean {
    return this.driveRoom(from, to) === Infinity;
  }

  /** Returns the metres of the leg that are collision-free, or Infinity if all of it is. */
  driveRoom(from: { x: number; y: number }, to: Waypoint): number {
    const { start, velocity, metres: length } = motionOf(from, to);
    const slackAt = (metres: number) => this.slack(advance(start, velocity, metres));
    return timeUntilContact(slackAt, edgeSpeed(velocity, this.reach), length);
  }

  /**
   * Whether every leg and turn of the path is collision-free. `first` and `last` are the headings
   * at its start and its end, and add the turns there.
   */
  canFollow(path: Path, first?: number, last?: number): boolean {
    let yaw = first;
    for (const [from, to] of legsOf(path)) {
      const heading = headingOf(from, to);
      if (yaw !== undefined && !this.canFace({ ...from, yaw }, heading)) return false;
      if (!this.canDrive(from, to)) return false;
      yaw = headingAfter(from, to);
    }
    const end = path.at(-1) as Waypoint;
    return yaw === undefined || last === undefined || this.canFace({ ...end, yaw }, last);
  }

  private slack(pose: Pose): number {
    return Math.min(
      this.clearance(pose, this.obstacles.around(pose.x, pose.y)) - this.neededAt(pose),
      this.clearance(pose, this.start.unseen) - this.neededFromUnseen,
    );
  }

  private neededAt(pose: Pose): number {
    return distanceBetween(pose, this.start.from) < START_AREA ? this.neededAtStart : this.needed;
  }

  /** Metres from the footprint to the nearest point, but no more than FAR beyond the margin. */
  private clearance({ x, y, yaw }: Pose, points: readonly Point[]): number {
    const { footprint, margin } = this.start.shape;
    const cos = Math.cos(yaw);
    const sin = Math.sin(yaw);
    let least = margin + FAR;
    for (const point of points) {
      const dx = point[0] - x;
      const dy = point[1] - y;
      const ahead = cos * dx + sin * dy;
      const aside = cos * dy - sin * dx;
      // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far points.
      if (distanceOutside(this.box, ahead, aside) < least)
        least = Math.min(least, signedDistance(footprint, ahead, aside));
    }
    return least;
  }
}

function within(points: readonly Point[], centre: Pose, radius: number): Point[] {
  // Stryker disable next-line MethodExpression,ConditionalExpression,EqualityOperator: a short cut for far points.
  return points.filter((point) => distanceTo(centre, point) <= radius);
}

import { reachOf, signedDistance } from "../geometry/polygon.js";
import { distanceBetween, type Point, type Pose } from "../geometry/pose.js";
import { STILL, scaled, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import { approach } from "./controllers.js";

/** The longest back-off, in metres. SPEED is its speed in m/s. */
const DISTANCE = 0.5;
const SPEED = 0.2;
/** Metres that must be clear in the direction of the back-off, both to start it and to continue. */
const CLEAR = 0.1;
/** An obstacle within this many metres of the margin is close enough to back away from. */
const CROWDING = 0.12;

/** What the guard knows of the space around the base. Points are in the base's frame. */
export interface Room {
  isClear(velocity: Velocity, seconds: number): boolean;
  obstaclesWithin(radius: number): Point[];
}

/** A short straight move that makes room for somebody, or gets the base out of a tight spot. */
export class BackOff {
  private constructor(
    private readonly base: BaseProfile,
    private readonly room: Room,
    private readonly from: Pose,
    /** The direction of the move, as a velocity of 1 m/s. */
    private readonly direction: Velocity,
  ) {}

  /**
   * Starts a move away from the nearest close obstacle, or else from `blockage`. Returns undefined
   * if there is nothing to back away from, or no room to do so.
   */
  static begin(base: BaseProfile, room: Room, from: Pose, blockage?: Point): BackOff | undefined {
    const { footprint, margin } = base;
    const gapTo = (point: Point) => signedDistance(footprint, ...point);
    const [nearest] = room
      .obstaclesWithin(reachOf(footprint) + margin + CROWDING)
      .filter((point) => gapTo(point) < margin + CROWDING)
      .sort((a, b) => gapTo(a) - gapTo(b));
    const point = nearest ?? blockage;
    if (!point) return undefined;
    const away = point[0] < 0 ? 1 : -1;
    // An obstacle beside the base can be left behind by driving forwards or backwards.
    const isBeside = footprint.some(([x]) => (point[0] - x) * away > 0);
    const directions = (isBeside ? [away, -away] : [away]).map((x) => ({ ...STILL, x }));
    // An omni base can also move sideways, and tries that first for an obstacle beside it.
    if (base.kind === "omni") {
      directions.splice(isBeside ? 0 : 1, 0, { ...STILL, y: point[1] < 0 ? 1 : -1 });
    }
    return directions
      .map((direction) => new BackOff(base, room, from, direction))
      .find((backOff) => backOff.steer(from));
  }

  /** Returns the next velocity, or undefined once the move is finished or blocked. */
  steer(pose: Pose): Velocity | undefined {
    const { base, direction } = this;
    const left = DISTANCE - distanceBetween(this.from, pose);
    if (left <= 0 || !this.room.isClear(direction, CLEAR)) return undefined;
    return scaled(direction, approach(base, left, SPEED));
  }
}

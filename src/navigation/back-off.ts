import { reachOf, signedDistance } from "../geometry/polygon.js";
import { distanceBetween, type Point, type Pose } from "../geometry/pose.js";
import { STILL, scaled, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import { approach } from "./controllers.js";

/** It backs off by up to so many metres, at this speed. */
const DISTANCE = 0.5;
const SPEED = 0.2;
/** Metres of the way that must be clear for it to set off, and to go on. */
const CLEAR = 0.1;
/** Metres beyond the margin, within which something crowds the base. */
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
    /** At 1 m/s. */
    private readonly direction: Velocity,
  ) {}

  /** Away from what crowds the base, or else from `blockage`. Undefined if there is no need or no room. */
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
    // What is beside the base can be left either way.
    const isBeside = footprint.some(([x]) => (point[0] - x) * away > 0);
    const directions = (isBeside ? [away, -away] : [away]).map((x) => ({ ...STILL, x }));
    // An omni base can step aside too, and prefers that for what is beside it.
    if (base.kind === "omni") {
      directions.splice(isBeside ? 0 : 1, 0, { ...STILL, y: point[1] < 0 ? 1 : -1 });
    }
    return directions
      .map((direction) => new BackOff(base, room, from, direction))
      .find((backOff) => backOff.steer(from));
  }

  /** Undefined once it is done. */
  steer(pose: Pose): Velocity | undefined {
    const { base, direction } = this;
    const left = DISTANCE - distanceBetween(this.from, pose);
    if (left <= 0 || !this.room.isClear(direction, CLEAR)) return undefined;
    return scaled(direction, approach(base, left, SPEED));
  }
}

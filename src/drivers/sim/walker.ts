import type { SimConfig } from "../../config/sections/base.js";
import type { Polygon } from "../../geometry/polygon.js";
import type { Point } from "../../geometry/pose.js";
import type { Random } from "./random.js";
import { type Disc, gapToDisc, type World } from "./world.js";

const RADIUS = 0.18;
/** Metres that a person keeps from the robot. */
const PERSONAL_SPACE = 0.2;
/** Radians off the straight way, in the order that they are tried. */
const SIDESTEPS = [0, 0.4, -0.4, 0.8, -0.8, 1.2, -1.2, 1.6, -1.6];
/** Seconds, beyond the time that the way should take, after which a person turns back. */
const GIVES_UP = 10;

/** A person who walks a route and back, stands about, and steps round the robot but never into it. */
export class Walker {
  readonly body: Disc;
  private target = 0;
  private way = 1;
  /** Seconds left to stand, and to reach the next point. */
  private standing = 0;
  private allowed = 0;

  constructor(
    private readonly settings: SimConfig["people"][number],
    private readonly world: World,
    private readonly random: Random,
  ) {
    const [x, y] = settings.route[0] as Point;
    this.body = world.drop([x, y], RADIUS);
  }

  step(seconds: number, robot: Polygon): void {
    const { body, world } = this;
    const { route, speed } = this.settings;
    this.standing -= seconds;
    if (this.standing > 0 || route.length === 1) return;
    this.allowed -= seconds;
    const [toX, toY] = route[this.target] as Point;
    const isThere = Math.hypot(toX - body.x, toY - body.y) < RADIUS;
    if (isThere || this.allowed < 0) {
      this.headOn(isThere);
      return;
    }
    const least = Math.min(PERSONAL_SPACE, gapToDisc(robot, body));
    for (const sidestep of SIDESTEPS) {
      const angle = Math.atan2(toY - body.y, toX - body.x) + sidestep;
      const x = body.x + speed * seconds * Math.cos(angle);
      const y = body.y + speed * seconds * Math.sin(angle);
      if (gapToDisc(robot, { ...body, x, y }) < least || world.isWallWithin(x, y, RADIUS)) continue;
      Object.assign(body, { x, y });
      return;
    }
  }

  private headOn(isThere: boolean): void {
    const { route, speed, pause } = this.settings;
    if (!isThere || !route[this.target + this.way]) this.way = -this.way;
    if (!route[this.target + this.way]) this.way = -this.way;
    this.target += this.way;
    const [x, y] = route[this.target] as Point;
    this.allowed = Math.hypot(x - this.body.x, y - this.body.y) / speed + GIVES_UP;
    this.standing = pause * Math.max(0, 2 * this.random() - 1);
  }
}

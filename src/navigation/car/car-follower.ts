import { between, legsOf, motionOf, type Path, type Waypoint } from "../../geometry/path.js";
import { clamp, distanceBetween, type Pose, toLocal, wrapAngle } from "../../geometry/pose.js";
import { advance, type Velocity } from "../../geometry/velocity.js";
import type { BaseProfile } from "../../protocol/profile.js";
import { approach, type ControlInput, driveAim } from "../controllers.js";

/**
 * Tracking errors are corrected over this fraction of the turning radius, or over the distance
 * driven in SETTLING_SECONDS if that is longer.
 */
const SETTLING_RADII = 0.45;
const SETTLING_SECONDS = 0.7;
/** The steering lags, so it is set for the mean curvature of the next this many seconds of path. */
const LEAD_SECONDS = 0.3;
/** The fraction of its speed that the car keeps while the steering swings from lock to lock. */
const IN_A_SWING = 0.4;
/** A car that is further off its path than these needs a new path. */
const LOST_METRES = 0.15;
const LOST_RADIANS = 0.4;

/** Steers a car along its arcs, and stops at each point where the direction changes. */
export class CarFollower {
  private readonly radius: number;
  private lastSpeed = 0;

  constructor(
    private readonly base: BaseProfile,
    private readonly speed: number,
    /** The remaining path. Its first waypoint moves along with the base. */
    readonly path: Path,
  ) {
    this.radius = base.turningRadius as number;
  }

  /** Returns the next velocity, or undefined at the end of the path or if the car has left it. */
  steer(input: ControlInput): Velocity | undefined {
    const { base, radius } = this;
    const { pose } = input;
    this.advance(pose, driveAim(base, input, this.speed));
    const [from, to] = this.path;
    if (!from || !to) return undefined;
    const { start } = motionOf(from, to);
    const [ahead, aside] = toLocal(start, [pose.x, pose.y]);
    const slant = wrapAngle(pose.yaw - start.yaw);
    if (Math.abs(aside) > LOST_METRES || Math.abs(slant) > LOST_RADIANS) return undefined;

    const direction = to.reverse ? -1 : 1;
    const settling = Math.max(SETTLING_RADII * radius, SETTLING_SECONDS * this.lastSpeed);
    const planned = this.curvatureOver(LEAD_SECONDS * this.lastSpeed);
    const correction = (direction * aside) / settling ** 2 + (2 * slant) / settling;
    const curvature = clamp(planned - correction, -1 / radius, 1 / radius);

    const swing = Math.abs(this.curvatureOver(settling) - curvature) * radius;
    const top = Math.min(this.speed, base.maxTurnSpeed / Math.abs(curvature));
    const run = this.run().reduce((sum, leg) => sum + motionOf(...leg).metres, 0);
    const eased = top * (1 - ((1 - IN_A_SWING) * swing) / 2);
    const speed = approach(base, Math.max(1e-3, run - direction * ahead), eased);
    this.lastSpeed = speed;
    return { x: direction * speed, y: 0, yaw: speed * curvature };
  }

  /** The legs up to the next change of direction. */
  private run(): [Waypoint, Waypoint][] {
    const legs = legsOf(this.path);
    const cusp = legs.findIndex(([, to]) => to.reverse !== this.path[1]?.reverse);
    return cusp === -1 ? legs : legs.slice(0, cusp);
  }

  /** The path's mean curvature over the next `metres`, or up to the next change of direction. */
  private curvatureOver(metres: number): number {
    let [covered, turned] = [0, 0];
    for (const [from, to] of this.run()) {
      const part = Math.min(distanceBetween(from, to), Math.max(metres, 1e-3) - covered);
      if (part <= 0) break;
      covered += part;
      turned += part * (to.curvature ?? 0);
    }
    return turned / covered || 0;
  }

  private advance(pose: Pose, aim: number): void {
    const { path } = this;
    while (path.length > 1) {
      const [from, to, next] = path as [Waypoint, Waypoint, Waypoint?];
      const { start, velocity, metres } = motionOf(from, to);
      const [past] = toLocal(advance(start, velocity, metres), [pose.x, pose.y]);
      const left = -past * velocity.x;
      if (left > (next?.reverse === to.reverse ? 1e-3 : aim)) {
        path[0] = between(from, to, clamp(1 - left / metres, 0, 1));
        return;
      }
      path.shift();
    }
  }
}

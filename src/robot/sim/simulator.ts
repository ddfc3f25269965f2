import type { Config } from "../../config/schema.js";
import {
  advance,
  type Point,
  type Pose,
  STILL,
  type Twist,
  toLocal,
} from "../../protocol/geometry.js";
import { type GridMap, OCCUPIED, type Odometry, type Scan } from "../../protocol/sensors.js";

/** A differential drive with acceleration limits and a ray-cast lidar. It holds its last command. */
export class Simulator {
  pose: Pose;
  command: Twist = STILL;
  collisions = 0;
  private twist: Twist = STILL;
  private readonly dropped: { centre: Point; radius: number }[] = [];

  constructor(
    private readonly config: Pick<Config, "base" | "sim">,
    private readonly world: GridMap | undefined,
  ) {
    this.pose = config.sim.start;
  }

  step(seconds: number): void {
    const { acceleration, turnAcceleration } = this.config.base;
    const approach = (from: number, to: number, most: number) =>
      from + Math.max(-most, Math.min(most, to - from));
    this.twist = {
      linear: approach(this.twist.linear, this.command.linear, acceleration * seconds),
      angular: approach(this.twist.angular, this.command.angular, turnAcceleration * seconds),
    };
    this.pose = advance(this.pose, this.twist, seconds);
  }

  dropObstacle(centre: Point, radius: number): void {
    this.dropped.push({ centre, radius });
  }

  odometry(at: number): Odometry {
    return { at, pose: this.pose, twist: this.twist };
  }

  scan(lidar: string, at: number): Scan {
    const { beams, fieldOfView, range } = this.config.sim.lidar;
    const sweep = (fieldOfView * Math.PI) / 180;
    const [angleMin, angleIncrement] = [-sweep / 2, sweep / beams];
    const ranges = new Float32Array(beams).map((_, i) =>
      this.cast(this.pose.yaw + angleMin + i * angleIncrement),
    );
    const mount = { x: 0, y: 0, yaw: 0, upsideDown: false };
    return { lidar, at, mount, angleMin, angleIncrement, rangeMin: 0.05, rangeMax: range, ranges };
  }

  private cast(angle: number): number {
    for (let range = 0; range < this.config.sim.lidar.range; range += 0.025) {
      const point: Point = [
        this.pose.x + range * Math.cos(angle),
        this.pose.y + range * Math.sin(angle),
      ];
      if (this.isSolid(point)) return range;
    }
    return Number.POSITIVE_INFINITY;
  }

  private isSolid(point: Point): boolean {
    if (
      this.dropped.some(
        ({ centre, radius }) => Math.hypot(centre[0] - point[0], centre[1] - point[1]) < radius,
      )
    )
      return true;
    if (!this.world) return false;
    const { origin, resolution, width, cells } = this.world;
    const [x, y] = toLocal(origin, point);
    const column = Math.floor(x / resolution);
    return (
      column >= 0 &&
      column < width &&
      cells[Math.floor(y / resolution) * width + column] === OCCUPIED
    );
  }
}

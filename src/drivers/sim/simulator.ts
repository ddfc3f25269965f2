import type { Config } from "../../config/schema.js";
import type { Point, Pose } from "../../geometry/pose.js";
import type { Twist } from "../../geometry/velocity.js";
import type { GridMap, Odometry, Scan } from "../../protocol/sensors.js";
import { World } from "./world.js";

/** Seconds. At 1 m/s, a collision is looked for every centimetre. */
const SUBSTEP = 0.01;
/** Metres. A base that pushes on against what it has hit collides once. */
const SAME_CONTACT = 0.05;
const AT_REST: Twist = { linear: 0, angular: 0 };

/** A differential drive with acceleration limits and a ray-cast lidar. It holds its last command. */
export class Simulator {
  pose: Pose;
  command = AT_REST;
  /** How often it has run into something. That stops it dead. */
  collisions = 0;
  private twist = AT_REST;
  private touchedAt: Pose | undefined;
  private time = 0;
  /** Commands on their way to the motors. The first is in force. */
  private readonly queue = [{ due: 0, twist: AT_REST }];
  private noiseState = 1;
  private readonly world: World;

  constructor(
    private readonly config: Pick<Config, "base" | "sim">,
    map: GridMap | undefined,
  ) {
    this.world = new World(map);
    this.pose = config.sim.start;
    this.moveTo(this.pose);
  }

  step(seconds: number): void {
    const { queue } = this;
    if (this.command !== queue.at(-1)?.twist)
      queue.push({ due: this.time + this.config.sim.latency, twist: this.command });
    const count = Math.ceil(seconds / SUBSTEP);
    for (let i = 0; i < count; i++) {
      while ((queue[1]?.due ?? Infinity) <= this.time + 1e-9) queue.shift();
      this.roll(queue[0]?.twist ?? AT_REST, seconds / count);
      this.time += seconds / count;
    }
  }

  dropObstacle(centre: Point, radius: number): void {
    this.world.drop(centre, radius);
  }

  odometry(at: number): Odometry {
    return { at, pose: this.pose, twist: this.twist };
  }

  scan(lidar: string, at: number): Scan {
    const { beams, fieldOfView, range, rangeMin, noise, mount } = this.config.sim.lidar;
    const sweep = (fieldOfView * Math.PI) / 180;
    const angleMin = -sweep / 2;
    const angleIncrement = sweep / (fieldOfView === 360 ? beams : beams - 1);
    const [x, y] = placed(this.pose, [mount.x, mount.y]);
    const first = this.pose.yaw + mount.yaw + angleMin;
    const ranges = new Float32Array(beams);
    for (let i = 0; i < beams; i++) {
      const hit = this.world.cast(x, y, first + i * angleIncrement, range) + noise * this.jitter();
      // Like an RPLidar, it cannot tell too close from too far.
      ranges[i] = hit < rangeMin ? Infinity : hit;
    }
    const fitted = { ...mount, upsideDown: false };
    return {
      lidar,
      at,
      mount: fitted,
      angleMin,
      angleIncrement,
      rangeMin,
      rangeMax: range,
      ranges,
    };
  }

  private roll(command: Twist, seconds: number): void {
    const { acceleration, turnAcceleration } = this.config.base;
    const towards = (from: number, to: number, rate: number) =>
      Math.abs(to - from) <= rate * seconds ? to : from + Math.sign(to - from) * rate * seconds;
    const linear = towards(this.twist.linear, command.linear, acceleration);
    const angular = towards(this.twist.angular, command.angular, turnAcceleration);
    const metres = ((this.twist.linear + linear) / 2) * seconds;
    const turned = ((this.twist.angular + angular) / 2) * seconds;
    this.twist = { linear, angular };
    if (metres === 0 && turned === 0) return;
    const { x, y, yaw } = this.pose;
    this.moveTo({
      x: x + metres * Math.cos(yaw + turned / 2),
      y: y + metres * Math.sin(yaw + turned / 2),
      yaw: Math.atan2(Math.sin(yaw + turned), Math.cos(yaw + turned)),
    });
  }

  private moveTo(pose: Pose): void {
    const touches = this.world.touches(this.config.base.footprint.map((at) => placed(pose, at)));
    if (!touches) {
      this.pose = pose;
      return;
    }
    const { x = Infinity, y = Infinity } = this.touchedAt ?? {};
    if (Math.hypot(pose.x - x, pose.y - y) > SAME_CONTACT) this.collisions++;
    this.touchedAt = pose;
    this.twist = AT_REST;
  }

  /** From -1 to 1, and the same in every run. */
  private jitter(): number {
    this.noiseState = (Math.imul(this.noiseState, 1664525) + 1013904223) | 0;
    return this.noiseState / 2 ** 31;
  }
}

function placed({ x, y, yaw }: Pose, [ahead, left]: Point): Point {
  return [
    x + ahead * Math.cos(yaw) - left * Math.sin(yaw),
    y + ahead * Math.sin(yaw) + left * Math.cos(yaw),
  ];
}

import type { Config } from "../../config/schema.js";
import type { Point, Pose } from "../../geometry/pose.js";
import { STILL, type Velocity } from "../../geometry/velocity.js";
import type { GridMap, ScanReading } from "../../protocol/sensors.js";
import { TICK_MS } from "../../safety/timing.js";
import type { Senses } from "../driver.js";
import { type Random, seededRandom } from "./random.js";
import { SimDrive } from "./sim-drive.js";
import { castScan, SimOdometry } from "./sim-sensors.js";
import { Walker } from "./walker.js";
import { World } from "./world.js";

/** Seconds. At 1 m/s, a collision is looked for every centimetre. */
const SUBSTEP = 0.01;
/** Metres. A base that pushes on against what it has hit collides once. */
const SAME_CONTACT = 0.05;

export type SimSenses = Pick<Senses, "scan" | "odometry" | "localization">;

/** A base with the faults of a real one, among people. It holds its last command. */
export class Simulator {
  pose: Pose;
  command = STILL;
  /** How often it has run into something. That stops it dead. */
  collisions = 0;
  /** The time between two calls of `sense`: as long as will divide the time between two scans. */
  readonly tickSeconds: number;
  private readonly ticksPerScan: number;
  private ticks = 0;
  private velocity = STILL;
  private readonly drive = new SimDrive();
  private touchedAt: Pose | undefined;
  private time = 0;
  /** Commands on their way to the motors. The first is in force. */
  private readonly commands = [{ due: 0, velocity: STILL }];
  private readonly scansOnTheirWay: ScanReading[] = [];
  private readonly random: Random;
  readonly world: World;
  private readonly odometry: SimOdometry;
  readonly walkers: Walker[];

  constructor(
    private readonly config: Pick<Config, "base" | "sim">,
    map: GridMap | undefined,
  ) {
    const { sim } = config;
    this.ticksPerScan = Math.ceil(1000 / sim.lidar.rate / TICK_MS);
    this.tickSeconds = 1 / sim.lidar.rate / this.ticksPerScan;
    this.random = seededRandom(sim.seed);
    this.world = new World(map);
    this.odometry = new SimOdometry(sim, this.random);
    this.walkers = sim.people.map((person) => new Walker(person, this.world, this.random));
    this.pose = sim.start;
    this.moveTo(this.pose);
  }

  step(seconds: number): void {
    const { commands } = this;
    if (this.command !== commands.at(-1)?.velocity) {
      commands.push({ due: this.time + this.config.sim.latency, velocity: this.command });
    }
    const count = Math.ceil(seconds / SUBSTEP);
    for (let i = 0; i < count; i++) {
      while ((commands[1]?.due ?? Infinity) <= this.time + 1e-9) commands.shift();
      this.roll(commands[0]?.velocity ?? STILL, seconds / count);
      this.time += seconds / count;
    }
    for (const walker of this.walkers) walker.step(seconds, this.outlineAt(this.pose));
  }

  dropObstacle(centre: Point, radius: number): void {
    this.world.drop(centre, radius);
    // The next readings show it.
    this.ticks = 0;
  }

  /** Hands over the readings that are due at `at`. */
  sense(senses: SimSenses, at: number): void {
    const { odometry, scansOnTheirWay: scans } = this;
    const { base, sim } = this.config;
    odometry.follow(this.pose);
    senses.odometry({ at, pose: odometry.pose, twist: this.velocity });
    senses.localization({ at, odomInMap: odometry.odomInMap });
    if (this.ticks++ % this.ticksPerScan === 0) {
      scans.push(...Object.keys(base.lidars).map((lidar) => this.scan(lidar, at)));
    }
    // The lidar was running before time began, so its first scan is there at once.
    const delay = this.time === 0 ? 0 : sim.lidar.delay * 1000;
    const due = scans.filter((scan) => scan.at + delay <= at).length;
    for (const scan of scans.splice(0, due)) senses.scan(scan);
  }

  scan(lidar: string, at: number): ScanReading {
    return { lidar, at, ...castScan(this.config.sim.lidar, this.world, this.pose, this.random) };
  }

  private roll(command: Velocity, seconds: number): void {
    const before = this.velocity;
    this.velocity = this.drive.respond(this.config, before, command, seconds);
    const over = (axis: keyof Velocity) => ((before[axis] + this.velocity[axis]) / 2) * seconds;
    const [ahead, left, turned] = [over("x"), over("y"), over("yaw")];
    if (ahead === 0 && left === 0 && turned === 0) return;
    const { yaw } = this.pose;
    const [x, y] = placed({ ...this.pose, yaw: yaw + turned / 2 }, [ahead, left]);
    this.moveTo({ x, y, yaw: Math.atan2(Math.sin(yaw + turned), Math.cos(yaw + turned)) });
  }

  private moveTo(pose: Pose): void {
    if (!this.world.touches(this.outlineAt(pose))) {
      this.pose = pose;
      return;
    }
    const { x = Infinity, y = Infinity } = this.touchedAt ?? {};
    if (Math.hypot(pose.x - x, pose.y - y) > SAME_CONTACT) this.collisions++;
    this.touchedAt = pose;
    this.velocity = STILL;
  }

  private outlineAt(pose: Pose): Point[] {
    return this.config.base.footprint.map((corner) => placed(pose, corner));
  }
}

function placed({ x, y, yaw }: Pose, [ahead, left]: Point): Point {
  return [
    x + ahead * Math.cos(yaw) - left * Math.sin(yaw),
    y + ahead * Math.sin(yaw) + left * Math.cos(yaw),
  ];
}

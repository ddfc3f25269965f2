import { contains, reachOf } from "../../geometry/polygon.js";
import { compose, type Point, type Pose, placer, toWorld, wrapAngle } from "../../geometry/pose.js";
import { isStill } from "../../geometry/velocity.js";
import { UNSEEN_SPACING } from "../../navigation/free-space.js";
import type { Goal, PathRequest } from "../../navigation/path.js";
import type { Problem } from "../../protocol/problem.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { Bounds } from "../../protocol/robot.js";
import type { HazardKind, Odometry, Scan } from "../../protocol/sensors.js";
import type { Zone } from "../../protocol/site.js";
import { type Fence, fenceClearance } from "../../safety/geofence.js";
import type { Situation } from "../../safety/guard.js";
import { Lidar } from "../../safety/lidar/lidar.js";
import { returnsOf } from "../../safety/lidar/scan.js";
import { Position } from "../../safety/odometry.js";

const HAZARD_WORDS = {
  stop: (name: string) => `the hardware stop "${name}" is engaged`,
  bumper: (name: string) => `the bumper "${name}" is pressed, so it may only back away`,
  cliff: (name: string) => `the sensor "${name}" sees a cliff, so it may only back away`,
};

/** Metres. A sensor that trips again this soon after it cleared has met the same thing. */
const FLICKER = 0.1;
/** Radians on the spot, after which the last drive no longer says which end has met something. */
const TURNED_AWAY = 0.2;

export interface Hazard {
  kind: HazardKind;
  problem: Problem;
  /** The sign of the speed that leads away from it. */
  away: number;
}

/** What the sensors say, put together for the guard and the path search. */
export class Surroundings {
  readonly position: Position;
  readonly lidars: Lidar[];
  readonly hazards = new Map<string, Hazard>();
  battery: number | null = null;
  private zones: Fence[] = [];
  /** The sign of the last speed, and the heading that it had then. */
  private lastDrive = { direction: 1, yaw: 0 };
  private readonly cleared = new Map<string, { away: number; travelled: number }>();

  constructor(private readonly base: BaseProfile) {
    this.position = new Position(base);
    this.lidars = Object.entries(base.lidars).map((entry) => new Lidar(...entry, base));
  }

  takeScan(scan: Scan): void {
    const { position } = this;
    if (position.latest.at === -Infinity) return;
    const lidar = this.lidars.find(({ name }) => name === scan.lidar);
    lidar?.take(scan, position.at(scan.at), position.travelled);
  }

  takeOdometry(odometry: Odometry): void {
    if (this.position.takeOdometry(odometry)) for (const lidar of this.lidars) lidar.forget();
    const { pose, twist } = odometry;
    if (Math.abs(twist.linear) > 0.01)
      this.lastDrive = { direction: Math.sign(twist.linear), yaw: pose.yaw };
  }

  takeHazard(name: string, kind: HazardKind, active: boolean): void {
    const { travelled } = this.position;
    const hazard = this.hazards.get(name);
    if (hazard && !active) {
      this.cleared.set(name, { away: hazard.away, travelled });
      this.hazards.delete(name);
    } else if (active && !hazard) {
      const last = this.cleared.get(name);
      const away = last && travelled - last.travelled < FLICKER ? last.away : -this.leadingEnd;
      const code = kind === "stop" ? "stopped" : "blocked";
      const problem: Problem = { code, reason: HAZARD_WORDS[kind](name) };
      this.hazards.set(name, { kind, problem, away });
    }
  }

  setZones(zones: Record<string, Zone>): void {
    this.zones = Object.entries(zones)
      .filter(([, { kind }]) => kind !== "area")
      .map(([name, { kind, polygon }]) => ({
        name: `the ${kind.replace("_", "-")} zone "${name}"`,
        polygon,
        keepIn: kind === "keep_in",
      }));
  }

  /** Those of the bounds come first. */
  fences({ within }: Bounds): Fence[] {
    const own = within.map((polygon) => ({ name: "its permitted zone", polygon, keepIn: true }));
    return [...own, ...this.zones];
  }

  /** Why the base may not move at all. */
  fault(now: number): Problem | null {
    for (const { kind, problem } of this.hazards.values()) if (kind === "stop") return problem;
    const odometry = this.position.trouble(now);
    if (odometry) return { code: "sensor_fault", reason: `odometry ${odometry}` };
    for (const lidar of this.lidars) {
      const trouble = lidar.trouble(now);
      if (trouble) return { code: "sensor_fault", reason: `the lidar "${lidar.name}" ${trouble}` };
    }
    return null;
  }

  isAtRest(now: number): boolean {
    return !this.position.trouble(now) && isStill(this.position.latest.twist);
  }

  situation(now: number, step: Pick<Situation, "fences" | "topSpeed" | "creepLeft">): Situation {
    const { position, lidars } = this;
    const odometry = position.at(now);
    const inOdometry = placer(odometry);
    const oldest = Math.min(position.latest.at, ...lidars.map(({ at }) => at));
    return {
      fault: this.fault(now),
      contacts: [...this.hazards.values()],
      measured: position.latest.twist,
      sensorAge: Math.max(0, now - oldest) / 1000,
      topSpeed: Math.min(step.topSpeed, ...lidars.map(({ topSpeed }) => topSpeed)),
      creepLeft: step.creepLeft,
      obstaclesWithin: (radius) => this.obstaclesWithin(odometry, radius),
      isKnownFree: (point) => this.isKnownFree(inOdometry(point)),
      pose: compose(position.frameAt(now), odometry),
      fences: step.fences,
    };
  }

  /** A search from where the base stands. */
  pathRequest(now: number, goal: Goal, fences: Fence[], avoidUnseen = false): PathRequest {
    const { footprint, margin, goalTolerance } = this.base;
    const { position } = this;
    const odometry = position.at(now);
    const from = compose(position.frame, odometry);
    const placed = (points: Point[]) => points.map(placer(from));
    return {
      shape: { footprint, margin, goalTolerance },
      from,
      goal,
      now,
      startedAt: now,
      epoch: position.epoch,
      sweeps: this.lidars
        .flatMap(({ memory }) => memory.latest?.sweep ?? [])
        .map((sweep) => ({ ...sweep, origin: compose(position.frame, sweep.origin) })),
      near: placed(this.obstaclesWithin(odometry, reachOf(footprint) + margin + 0.3)),
      unseen: avoidUnseen ? placed(this.unseenAround(odometry)) : [],
      // The way back over a fence that it has crossed is for `wayBack` to find.
      fences: fences
        .filter((fence) => fenceClearance(fence, footprint, from) > 0)
        .map(({ polygon }) => polygon),
    };
  }

  /** In the frame of `pose`, which is in odometry. Returns are thinned, unless `everyBeam` is set. */
  obstaclesWithin({ x, y, yaw }: Pose, radius: number, everyBeam = false): Point[] {
    const cos = Math.cos(yaw);
    const sin = Math.sin(yaw);
    const found: Point[] = [];
    const consider = (point: Point) => {
      const dx = point[0] - x;
      const dy = point[1] - y;
      if (dx * dx + dy * dy <= radius * radius)
        found.push([cos * dx + sin * dy, cos * dy - sin * dx]);
    };
    for (const { memory } of this.lidars) {
      const { latest, returns } = memory;
      for (const point of everyBeam && latest ? returnsOf(latest.sweep, 0) : returns)
        consider(point);
      for (const { point } of memory.hidden.values()) consider(point);
    }
    return found;
  }

  /** The end that would have hit something. After a turn it is the front, where most sensors are. */
  private get leadingEnd(): number {
    const { direction, yaw } = this.lastDrive;
    return Math.abs(wrapAngle(this.position.latest.pose.yaw - yaw)) > TURNED_AWAY ? 1 : direction;
  }

  private isKnownFree(point: Point): boolean {
    for (const { memory } of this.lidars) if (memory.isKnownFree(point)) return true;
    return false;
  }

  private unseenAround(pose: Pose): Point[] {
    const { footprint } = this.base;
    const radius = reachOf(footprint) + 0.1;
    const unseen: Point[] = [];
    for (let x = -radius; x <= radius; x += UNSEEN_SPACING) {
      for (let y = -radius; y <= radius; y += UNSEEN_SPACING) {
        const isOutside = x * x + y * y <= radius * radius && !contains(footprint, [x, y]);
        if (isOutside && !this.isKnownFree(toWorld(pose, [x, y]))) unseen.push([x, y]);
      }
    }
    return unseen;
  }
}

import { searchPath } from "../navigation/path-search.js";
import { scanPoints } from "../navigation/scan-points.js";
import {
  advance,
  contains,
  distanceBetween,
  type Point,
  type Pose,
  STILL,
  type Twist,
  toLocal,
  wrapAngle,
} from "../protocol/geometry.js";
import { type Problem, Refusal } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import {
  type BaseStep,
  type Bounds,
  type Preview,
  type RobotState,
  type RobotStep,
  type Sectors,
  sectorNames,
} from "../protocol/robot.js";
import type { GridMap, HazardKind, Localization, Odometry, Scan } from "../protocol/sensors.js";
import type { Place, Zone } from "../protocol/site.js";
import { guard, reachOf } from "../safety/guard.js";
import type { PathWorker } from "./path-worker.js";

const BLOCKED_AFTER_MS = 2000;
const REPLAN_MS = 500;

export interface Command {
  twist: Twist;
  /** Set once the step is over and the base is at rest. */
  ended?: "succeeded" | Problem;
}

interface Run {
  step: BaseStep;
  bounds: Bounds;
  from: Pose;
  turned: number;
  path: Point[];
  plannedAt: number;
  movedAt: number;
}

/** The controllers and the guard. It has no clock and no I/O, so `simulate` runs the same code. */
export class Pilot {
  private odometry: Odometry = {
    at: Number.NEGATIVE_INFINITY,
    pose: { x: 0, y: 0, yaw: 0 },
    twist: STILL,
  };
  private readonly scans = new Map<string, { at: number; points: Point[] }>();
  private run: Run | undefined;
  private held: Problem | null = null;

  constructor(
    private readonly base: BaseProfile,
    _options: { places?: Record<string, Place>; paths?: PathWorker } = {},
  ) {}

  takeLocalization(_localization: Localization): void {}
  takeMap(_map: GridMap): void {}
  takeBattery(_fraction: number | null): void {}
  takeHazard(_name: string, _kind: HazardKind, _active: boolean): void {}
  setZones(_zones: Record<string, Zone>): void {}
  suggest(_twist: Twist, _now: number): void {}

  follow(step: BaseStep, bounds: Bounds, now: number): void {
    this.begin(step, bounds, now);
  }

  isAtRest(_now: number): boolean {
    return this.isStill;
  }

  takeScan(scan: Scan): void {
    this.scans.set(scan.lidar, { at: scan.at, points: scanPoints(scan, this.odometry.pose) });
  }

  takeOdometry(odometry: Odometry): void {
    if (this.run) this.run.turned += wrapAngle(odometry.pose.yaw - this.odometry.pose.yaw);
    this.odometry = odometry;
  }

  begin(step: BaseStep, bounds: Bounds, now: number): void {
    this.run = {
      step,
      bounds,
      from: this.odometry.pose,
      turned: 0,
      path: [],
      plannedAt: 0,
      movedAt: now,
    };
  }

  abandon(): void {
    this.run = undefined;
  }

  /** The velocity to send now. It has passed the guard. */
  command(now: number): Command {
    const { run } = this;
    if (!run) return { twist: STILL };
    const { pose, twist: measured } = this.odometry;
    const wanted = this.steer(run, now);
    const ahead = advance(pose, wanted ?? STILL, 1);
    const verdict = guard(
      this.base,
      wanted ?? STILL,
      measured,
      this.points.map((p) => toLocal(pose, p)),
    );
    const leaves = run.bounds.within.some((zone) => !contains(zone, [ahead.x, ahead.y]));
    const fault = this.fault(now);
    this.held =
      fault ?? (leaves ? { code: "blocked", reason: "it would leave its zone" } : verdict.held);
    if (!this.isStill) run.movedAt = now;
    const stuck = now - run.movedAt > BLOCKED_AFTER_MS;
    const noWay: Problem = { code: "blocked", reason: "there is no way there" };
    const ended =
      fault ?? (stuck ? (this.held ?? noWay) : !wanted && this.isStill ? "succeeded" : undefined);
    if (ended) this.run = undefined;
    return { twist: this.held || ended ? STILL : verdict.twist, ended };
  }

  async preview(steps: RobotStep[], _bounds: Bounds, _now = 0): Promise<Preview> {
    const from = this.odometry.pose;
    let pose = from;
    const path: Point[] = [[pose.x, pose.y]];
    const longestPaths = steps.map((step) => {
      if (step.kind === "drive") pose = advance(pose, { linear: step.distance, angular: 0 }, 1);
      if (step.kind === "turn") pose = advance(pose, { linear: 0, angular: step.angle }, 1);
      const way = step.kind === "go_to" ? this.search(pose, step) : [];
      if (!way) throw new Refusal("blocked", "there is no way there");
      if (step.kind === "go_to") pose = { x: step.x, y: step.y, yaw: step.yaw ?? pose.yaw };
      path.push(...way, [pose.x, pose.y]);
      return step.kind === "go_to" ? way.length * 0.3 + 2 : null;
    });
    return { from, path, longestPaths, warnings: [] };
  }

  state(now: number): Omit<RobotState, "joints"> {
    const { pose, twist } = this.odometry;
    const sectors = Object.fromEntries(sectorNames.map((name) => [name, null])) as Sectors;
    const reach = reachOf(this.base);
    let distanceAhead: number | null = null;
    for (const [x, y] of this.points.map((point) => toLocal(pose, point))) {
      const name = sectorNames[(Math.round(Math.atan2(y, x) / (Math.PI / 4)) + 8) % 8] ?? "front";
      sectors[name] = Math.min(sectors[name] ?? Number.POSITIVE_INFINITY, Math.hypot(x, y));
      if (x > 0 && Math.abs(y) < reach) distanceAhead = Math.min(distanceAhead ?? x, x - reach);
    }
    const fault = this.fault(now);
    const sensors = [{ name: "lidar", ok: !fault, detail: fault?.reason ?? "fresh" }];
    const { points, held, isStill: still } = this;
    const path = this.run?.path ?? [];
    return {
      pose,
      twist,
      localized: true,
      still,
      fault,
      held,
      distanceAhead,
      sectors,
      points,
      path,
      battery: null,
      sensors,
    };
  }

  private get points(): Point[] {
    return [...this.scans.values()].flatMap(({ points }) => points);
  }

  private get isStill(): boolean {
    const { linear, angular } = this.odometry.twist;
    return Math.abs(linear) < 0.005 && Math.abs(angular) < 0.005;
  }

  private fault(now: number): Problem | null {
    for (const [name, { timeout }] of Object.entries(this.base.lidars)) {
      const age =
        now - Math.min(this.scans.get(name)?.at ?? Number.NEGATIVE_INFINITY, this.odometry.at);
      if (age > timeout * 1000)
        return { code: "sensor_fault", reason: `the lidar "${name}" or odometry is silent` };
    }
    return null;
  }

  private search(from: Pose, to: { x: number; y: number }): Point[] | undefined {
    return searchPath([from.x, from.y], [to.x, to.y], this.points, reachOf(this.base) + 0.2);
  }

  /** Undefined once the step's goal is reached. */
  private steer(run: Run, now: number): Twist | undefined {
    const { step } = run;
    const { pose } = this.odometry;
    const toward = (left: number, top: number) =>
      Math.sign(left) * Math.min(top, 2 * Math.abs(left));
    const turn = (left: number, top: number) =>
      Math.abs(left) < 0.01 ? undefined : { linear: 0, angular: toward(left, top) };
    if (step.kind === "jog") return step.twist;
    if (step.kind === "turn") return turn(step.angle - run.turned, step.speed);
    if (step.kind === "drive") {
      const left = step.distance - toLocal(run.from, [pose.x, pose.y])[0];
      return Math.abs(left) < 0.01 ? undefined : { linear: toward(left, step.speed), angular: 0 };
    }
    const left = distanceBetween(pose, step);
    if (left < this.base.goalTolerance / 2)
      return turn(wrapAngle((step.yaw ?? pose.yaw) - pose.yaw), this.base.maxTurnSpeed);
    if (now - run.plannedAt > REPLAN_MS)
      Object.assign(run, { path: this.search(pose, step) ?? [], plannedAt: now });
    const target = run.path[Math.min(6, run.path.length - 1)];
    if (!target) return STILL;
    const [x, y] = toLocal(pose, target);
    const off = Math.atan2(y, x);
    return {
      linear: Math.abs(off) > 0.5 ? 0 : toward(left, step.speed),
      angular: toward(off, this.base.maxTurnSpeed),
    };
  }
}

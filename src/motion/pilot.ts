import { STILL, type Twist } from "../geometry/velocity.js";
import { Relay } from "../navigation/controllers.js";
import { Navigator } from "../navigation/navigator.js";
import type { PathFinder } from "../navigation/path.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { BaseStep, Bounds, Preview, RobotState, RobotStep } from "../protocol/robot.js";
import type { GridMap, HazardKind, Localization, Odometry, Scan } from "../protocol/sensors.js";
import type { Place, Zone } from "../protocol/site.js";
import { Guard } from "../safety/guard.js";
import { previewSteps } from "./piloting/preview.js";
import { report, toCentimetres } from "./piloting/report.js";
import type { Cockpit } from "./piloting/rules.js";
import { type Command, Run } from "./piloting/run.js";
import { Surroundings } from "./piloting/surroundings.js";

export type { Command };

export interface PilotOptions {
  places?: Record<string, Place>;
  /** A PathWorker in real time, and a PathPlanner on a virtual clock. */
  paths: PathFinder;
}

/**
 * The controllers and the guard. It has no clock and no I/O, so `simulate` runs the same code.
 * Every `now` is in milliseconds on the clock of the readings' `at`.
 */
export class Pilot {
  private readonly cockpit: Cockpit;
  private readonly surroundings: Surroundings;
  private run: Run | undefined;
  private lastProblem: Problem | null = null;

  constructor(base: BaseProfile, { places = {}, paths }: PilotOptions) {
    const homes = base.battery.homes.flatMap((name) => places[name] ?? []);
    this.surroundings = new Surroundings(base);
    this.cockpit = { base, guard: new Guard(base), surroundings: this.surroundings, paths, homes };
  }

  takeScan(scan: Scan): void {
    this.surroundings.takeScan(scan);
  }

  takeOdometry(odometry: Odometry): void {
    this.surroundings.takeOdometry(odometry);
  }

  takeLocalization(localization: Localization): void {
    this.surroundings.position.takeLocalization(localization);
  }

  /** A prior for path search, in the frame of places and zones. The guard does not rely on it. */
  takeMap(map: GridMap): void {
    this.cockpit.paths.setMap(map);
  }

  /** From 0 to 1. */
  takeBattery(fraction: number | null): void {
    this.surroundings.battery = Number.isFinite(fraction) ? fraction : null;
  }

  takeHazard(name: string, kind: HazardKind, active: boolean): void {
    this.surroundings.takeHazard(name, kind, active);
  }

  setZones(zones: Record<string, Zone>): void {
    this.surroundings.setZones(zones);
  }

  /** A step that may not start ends with the next `command`. */
  begin(step: BaseStep, bounds: Bounds, now: number): void {
    this.lastProblem = null;
    this.run = new Run(this.cockpit, step, bounds, now);
  }

  /** Begins a step whose velocities come from `suggest`. Its caller says when it has succeeded. */
  follow(step: BaseStep, bounds: Bounds, now: number): void {
    this.lastProblem = null;
    this.run = new Run(this.cockpit, step, bounds, now, new Relay());
  }

  suggest(twist: Twist, now: number): void {
    if (this.run?.controller instanceof Relay) this.run.controller.latest = { twist, at: now };
  }

  abandon(): void {
    this.run = undefined;
  }

  /** The velocity to send now. It has passed the guard. Call it on each scan, and every 50 ms. */
  command(now: number): Command {
    const command = this.run?.command(now) ?? { twist: STILL };
    if (command.ended) {
      this.lastProblem = command.ended === "succeeded" ? null : command.ended;
      this.run = undefined;
    }
    return command;
  }

  isAtRest(now: number): boolean {
    return this.surroundings.isAtRest(now);
  }

  preview(steps: RobotStep[], bounds: Bounds, now: number): Promise<Preview> {
    return previewSteps(this.cockpit, steps, bounds, now);
  }

  state(now: number): Omit<RobotState, "joints"> {
    const { run } = this;
    const path = run?.controller instanceof Navigator ? run.controller.path : [];
    return {
      ...report(this.cockpit, now),
      held: run ? run.held : this.lastProblem,
      path: path.map(({ x, y }) => toCentimetres([x, y])),
    };
  }
}

import {
  compose,
  distanceTo,
  type Point,
  type Pose,
  transformFrom,
  transformInto,
} from "../geometry/pose.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { HazardInput, Localization, Odometry, ScanReading } from "../protocol/sensors.js";
import type { Zone } from "../protocol/site.js";
import type { Sensed } from "./guard.js";
import { type Hazard, hazardOf } from "./hazards.js";
import { Lidar } from "./lidar/lidar.js";
import { MapTransform } from "./localization.js";
import type { ObstacleSource } from "./obstacle-source.js";
import { OdometryTrack } from "./odometry.js";

/** All that is known about the base and what is around it. Every reading comes in here. */
export class Surroundings {
  readonly odometry: OdometryTrack;
  readonly localization: MapTransform;
  readonly lidars: Lidar[];
  /** The active ones, by name. */
  readonly hazards = new Map<string, Hazard>();
  zones: Record<string, Zone> = {};
  /** From 0 to 1. */
  battery: number | null = null;
  /** How often the pose has jumped, and what to say about the last time. */
  jumps: { count: number; problem?: Problem } = { count: 0 };

  constructor(base: BaseProfile) {
    this.odometry = new OdometryTrack(base);
    this.localization = new MapTransform(base);
    this.lidars = Object.entries(base.lidars).map((entry) => new Lidar(...entry, base));
  }

  get sources(): readonly ObstacleSource[] {
    return this.lidars;
  }

  /** When the oldest of the sensors' latest good readings was measured. */
  get readAt(): number {
    return Math.min(this.odometry.latest.at, ...this.sources.map(({ readAt }) => readAt));
  }

  get hardwareStop(): Problem | undefined {
    return [...this.hazards.values()].find(({ kind }) => kind === "stop")?.problem;
  }

  takeScan(reading: ScanReading): void {
    const { odometry } = this;
    // With no pose for it, a scan would put free space and obstacles in the wrong place.
    if (!odometry.canPlace(reading.at)) return;
    const lidar = this.lidars.find(({ name }) => name === reading.lidar);
    lidar?.take(reading, odometry.poseAt(reading.at), odometry.travelled);
  }

  takeOdometry(reading: Odometry): void {
    if (!this.odometry.take(reading)) return;
    for (const source of this.sources) source.forget();
    this.noteJump({ code: "sensor_fault", reason: "odometry jumped" });
  }

  takeLocalization(reading: Localization): void {
    if (!this.localization.take(reading, this.odometry.latest.pose)) return;
    this.noteJump({ code: "not_localized", reason: "its position on the map jumped" });
  }

  takeHazard(input: HazardInput, isActive: boolean): void {
    if (!isActive) this.hazards.delete(input.name);
    else if (!this.hazards.has(input.name)) this.hazards.set(input.name, hazardOf(input));
  }

  takeBattery(fraction: number | null): void {
    this.battery = Number.isFinite(fraction) ? fraction : null;
  }

  sensorFault(now: number): Problem | undefined {
    const odometry = this.odometry.trouble(now);
    if (odometry) return { code: "sensor_fault", reason: `odometry ${odometry}` };
    for (const source of this.sources) {
      const trouble = source.trouble(now);
      if (trouble) {
        return { code: "sensor_fault", reason: `the ${source.kind} "${source.name}" ${trouble}` };
      }
    }
    return undefined;
  }

  /** Why the base may not move at all. */
  fault(now: number): Problem | null {
    return this.hardwareStop ?? this.sensorFault(now) ?? null;
  }

  /** The base in the frame of places and zones; in odometry, while it is not localised. */
  poseAt(now: number): Pose {
    return compose(this.localization.frameAt(now), this.odometry.poseAt(now));
  }

  /** What the guard needs to know, with every point in the base's frame. */
  sensedAt(now: number): Sensed {
    const { odometry, sources } = this;
    const base = odometry.poseAt(now);
    const inOdometry = transformFrom(base);
    const onBase = transformInto(base);
    return {
      fault: this.fault(now),
      hazards: [...this.hazards.values()],
      measured: odometry.velocity,
      sensorAge: Math.max(0, now - this.readAt) / 1000,
      sensorSpeedLimit: Math.min(...sources.map(({ speedLimit }) => speedLimit)),
      moving: sources.flatMap(({ moving }) => moving.map(onBase)),
      pose: this.poseAt(now),
      obstaclesWithin(radius) {
        const found: Point[] = [];
        const consider = (point: Point) => {
          if (distanceTo(base, point) <= radius) found.push(onBase(point));
        };
        for (const { visible, remembered } of sources) {
          for (const point of visible) consider(point);
          for (const { point } of remembered) consider(point);
        }
        return found;
      },
      isKnownFree(point) {
        const ground = inOdometry(point);
        for (const source of sources) if (source.isKnownFree(ground)) return true;
        return false;
      },
    };
  }

  private noteJump(problem: Problem): void {
    this.jumps = { count: this.jumps.count + 1, problem };
  }
}

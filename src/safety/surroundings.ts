import {
  compose,
  distanceTo,
  type Point,
  type Pose,
  transformFrom,
  transformInto,
} from "../geometry/pose.js";
import type { DepthReading, RangeReading } from "../protocol/depth.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { HazardInput, Localization, Odometry, ScanReading } from "../protocol/sensors.js";
import type { Zone } from "../protocol/site.js";
import { DepthSensor } from "./depth/depth-sensor.js";
import { RangeSensor } from "./depth/range-sensor.js";
import type { Sensed } from "./guard.js";
import { type Hazard, hazardOf } from "./hazards.js";
import { Lidar } from "./lidar/lidar.js";
import { MapTransform } from "./localization.js";
import type { ObstacleSource } from "./obstacle-source.js";
import { OdometryTrack } from "./odometry.js";

const named = <Source extends ObstacleSource>(sources: Source[], name: string) =>
  sources.find((source) => source.name === name);

/** The current state of the base and its surroundings. Every sensor reading is passed in here. */
export class Surroundings {
  readonly odometry: OdometryTrack;
  readonly localization: MapTransform;
  readonly lidars: Lidar[];
  readonly depthSensors: DepthSensor[];
  readonly rangeSensors: RangeSensor[];
  /** The active hazards, by name. */
  readonly hazards = new Map<string, Hazard>();
  zones: Record<string, Zone> = {};
  /** The battery's charge from 0 to 1, or null if it is not reported. */
  battery: number | null = null;
  /** Counts the pose jumps, so that a step can notice a new one. `problem` describes the latest. */
  jumps: { count: number; problem?: Problem } = { count: 0 };

  constructor(base: BaseProfile) {
    this.odometry = new OdometryTrack(base);
    this.localization = new MapTransform(base);
    this.lidars = Object.entries(base.lidars).map((entry) => new Lidar(...entry, base));
    this.depthSensors = Object.entries(base.depthSensors).map((e) => new DepthSensor(...e, base));
    this.rangeSensors = Object.entries(base.rangeSensors).map((e) => new RangeSensor(...e, base));
  }

  get sources(): readonly ObstacleSource[] {
    return [...this.lidars, ...this.depthSensors, ...this.rangeSensors];
  }

  /** The sources that can prove space free, grouped by the band of heights that they see. */
  private get layers(): ObstacleSource[][] {
    const { sources } = this;
    const names = new Set(sources.flatMap(({ layer }) => layer ?? []));
    // One empty layer makes every point unknown. No layers at all would make every point free.
    if (names.size === 0) return [[]];
    return [...names].map((name) => sources.filter(({ layer }) => layer === name));
  }

  /** When the oldest of the sensors' latest good readings was measured. */
  get readAt(): number {
    return Math.min(this.odometry.latest.at, ...this.sources.map(({ readAt }) => readAt));
  }

  get hardwareStop(): Problem | undefined {
    return [...this.hazards.values()].find(({ kind }) => kind === "stop")?.problem;
  }

  takeScan(reading: ScanReading): void {
    this.place(reading, named(this.lidars, reading.lidar));
  }

  takeDepth(reading: DepthReading): void {
    this.place(reading, named(this.depthSensors, reading.sensor));
  }

  takeRange(reading: RangeReading): void {
    this.place(reading, named(this.rangeSensors, reading.sensor));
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

  /** The base's pose in the frame of places and zones, or in odometry while it is not localized. */
  poseAt(now: number): Pose {
    return compose(this.localization.frameAt(now), this.odometry.poseAt(now));
  }

  /** Whether a point of the base's frame is in view at every height, ignoring occlusion. */
  covers(point: Point): boolean {
    return this.layers.every((layer) => layer.some((source) => source.covers(point)));
  }

  /** What the guard needs to know, with every point in the base's frame. */
  sensedAt(now: number): Sensed {
    const { odometry, sources, layers } = this;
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
        return layers.every((layer) => layer.some((source) => source.isKnownFree(ground)));
      },
    };
  }

  /** Hands a reading to its sensor, with where the base was when it was taken. */
  private place<Reading extends { at: number }>(
    reading: Reading,
    sensor: { take(reading: Reading, pose: Pose, travelled: number): void } | undefined,
  ): void {
    const { odometry } = this;
    // Without a pose for its timestamp, the reading's points would be put in the wrong place.
    if (!odometry.canPlace(reading.at)) return;
    sensor?.take(reading, odometry.poseAt(reading.at), odometry.travelled);
  }

  private noteJump(problem: Problem): void {
    this.jumps = { count: this.jumps.count + 1, problem };
  }
}

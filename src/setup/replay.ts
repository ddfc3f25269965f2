import type { DepthReading, RangeReading } from "../protocol/depth.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { HazardInput, Localization, Odometry, ScanReading } from "../protocol/sensors.js";
import type { ObstacleSource } from "../safety/obstacle-source.js";
import { Surroundings } from "../safety/surroundings.js";

/** How often a replay asks for the sensors' troubles, in milliseconds of the recording. */
export const LOOK_MS = 20;

/** One reading as the motion process would get it. `arrivedAt` is on the monotonic clock. */
export interface Reading {
  arrivedAt: number;
  scan?: ScanReading;
  depth?: DepthReading;
  range?: RangeReading;
  odometry?: Odometry;
  localization?: Localization;
  hazard?: { input: HazardInput; isActive: boolean };
}

export const scansOf = (readings: Reading[], lidar: string): ScanReading[] =>
  readings.flatMap(({ scan }) => (scan?.lidar === lidar ? scan : []));

/** The faults that the guard would report for one sensor, sampled evenly through a recording. */
export class TroubleLog {
  private readonly looks: (string | undefined)[] = [];
  private beforeArrival: string | undefined;

  /** Until a first reading has arrived, DDS may still be finding the sensor, so that time is left out. */
  note(trouble: string | undefined, hasArrived: boolean): void {
    if (hasArrived) this.looks.push(trouble);
    else this.beforeArrival = trouble;
  }

  /**
   * A fault that lasts long enough to keep the robot from working. Brief ones only pause a motion.
   */
  get lasting(): string | undefined {
    const { looks } = this;
    if (looks.length === 0) return this.beforeArrival;
    const troubled = looks.filter((trouble) => trouble !== undefined);
    const lapses = looks.filter((trouble, index) => trouble && !looks[index - 1]);
    return lapses.length > 2 || troubled.length > looks.length / 3 ? troubled.at(-1) : undefined;
  }
}

/** Plays a recording through the guard's own `Surroundings`, and logs each sensor's faults. */
export class Replay {
  readonly surroundings: Surroundings;
  readonly odometry = new TroubleLog();
  private readonly logs: Map<ObstacleSource, TroubleLog>;

  constructor(
    readonly base: BaseProfile,
    readonly readings: Reading[],
    readonly endedAt: number,
  ) {
    this.surroundings = new Surroundings(base);
    this.logs = new Map(this.surroundings.sources.map((source) => [source, new TroubleLog()]));
    let now = readings[0]?.arrivedAt ?? endedAt;
    for (const reading of readings) {
      for (; now < reading.arrivedAt; now += LOOK_MS) this.look(now);
      this.take(reading);
    }
    for (; now < endedAt; now += LOOK_MS) this.look(now);
    this.look(endedAt);
  }

  logOf(source: ObstacleSource): TroubleLog {
    return this.logs.get(source) as TroubleLog;
  }

  private take({ scan, depth, range, odometry, localization, hazard }: Reading): void {
    const { surroundings } = this;
    if (scan) surroundings.takeScan(scan);
    if (depth) surroundings.takeDepth(depth);
    if (range) surroundings.takeRange(range);
    if (odometry) surroundings.takeOdometry(odometry);
    if (localization) surroundings.takeLocalization(localization);
    if (hazard) surroundings.takeHazard(hazard.input, hazard.isActive);
  }

  private look(now: number): void {
    const { odometry } = this.surroundings;
    this.odometry.note(odometry.trouble(now), Number.isFinite(odometry.latest.at));
    for (const [source, log] of this.logs) {
      log.note(source.trouble(now), Number.isFinite(source.readAt));
    }
  }
}

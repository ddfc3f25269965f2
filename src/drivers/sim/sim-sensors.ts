import type { SimConfig } from "../../config/sections/base.js";
import { compose, isApart, ORIGIN, type Pose, toLocal, toWorld } from "../../geometry/pose.js";
import { advance, velocityBetween } from "../../geometry/velocity.js";
import type { ScanReading } from "../../protocol/sensors.js";
import { jitter, type Random } from "./random.js";
import type { World } from "./world.js";

/** Metres and radians of motion after which the localiser corrects itself, as AMCL does. */
const FIX_METRES = 0.25;
const FIX_RADIANS = 0.2;

/** Wheel odometry that drifts, and a localiser that corrects it now and then. */
export class SimOdometry {
  pose: Pose;
  odomInMap = ORIGIN;
  private truth: Pose;
  private fixedAt: Pose;

  constructor(
    private readonly config: SimConfig,
    private readonly random: Random,
  ) {
    this.pose = this.truth = this.fixedAt = config.start;
  }

  /** The base is now at `truth`. */
  follow(truth: Pose): void {
    const { drift, localizationNoise: noise } = this.config;
    if (truth === this.truth) return;
    // One wheel is a little larger than the other, and the two are further apart than assumed.
    const { x, y, yaw } = velocityBetween(this.truth, truth, 1);
    const counted = { x: x * (1 + drift), y, yaw: yaw * (1 - drift) + (x * drift) / 2 };
    this.pose = drift === 0 ? truth : advance(this.pose, counted, 1);
    this.truth = truth;
    if (!isApart(this.fixedAt, truth, FIX_METRES, FIX_RADIANS)) return;
    this.fixedAt = truth;
    const error = () => noise * jitter(this.random);
    const fix = { x: truth.x + error(), y: truth.y + error(), yaw: truth.yaw + error() / 2 };
    const [originX, originY] = toLocal(this.pose, [0, 0]);
    this.odomInMap = compose(fix, { x: originX, y: originY, yaw: -this.pose.yaw });
  }
}

/** What a lidar on a base at `pose` measures, less the lidar's name and the time. */
export function castScan(
  settings: SimConfig["lidar"],
  world: World,
  pose: Pose,
  random: Random,
): Omit<ScanReading, "lidar" | "at"> {
  const { beams, fieldOfView, range, rangeMin, noise, mount, lostBeams, blindZone } = settings;
  const sweep = (fieldOfView * Math.PI) / 180;
  const angleMin = -sweep / 2;
  const angleIncrement = sweep / (fieldOfView === 360 ? beams : beams - 1);
  const [x, y] = toWorld(pose, [mount.x, mount.y]);
  const first = pose.yaw + mount.yaw + angleMin;
  const ranges = new Float32Array(beams);
  for (let i = 0; i < beams; i++) {
    const hit = world.cast(x, y, first + i * angleIncrement, range) + noise * jitter(random);
    if (hit < blindZone || (lostBeams > 0 && random() < lostBeams)) ranges[i] = Number.NaN;
    // Like an RPLidar, it cannot tell too close from too far.
    else ranges[i] = hit < rangeMin ? Infinity : hit;
  }
  const fitted = { ...mount, upsideDown: false };
  return {
    mount: fitted,
    angleMin,
    angleIncrement,
    rangeMin,
    rangeMax: range,
    ranges,
    unfiltered: true,
  };
}

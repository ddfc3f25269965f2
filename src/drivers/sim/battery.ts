import type { SimConfig } from "../../config/sections/base.js";
import { distanceBetween, type Pose } from "../../geometry/pose.js";
import { velocityBetween } from "../../geometry/velocity.js";

/** Metres from the charger's place within which a resting robot charges. */
const CHARGER_REACH = 0.3;
/** Metres that a wheel rolls while the base turns by one radian. */
const METRES_PER_RADIAN = 0.2;
/** Above the levels at which the robot warns and only goes home, so a long demo keeps working. */
const FLOOR_WITHOUT_CHARGER = 0.3;

/** A battery that drains with time and motion, and charges while the robot rests at the charger. */
export class SimBattery {
  private level: number;
  private pose: Pose;
  private readonly floor: number;

  constructor(
    private readonly config: Pick<SimConfig, "battery" | "start">,
    private readonly charger: Pick<Pose, "x" | "y"> | undefined,
  ) {
    const { start, floor = charger ? 0 : FLOOR_WITHOUT_CHARGER } = config.battery;
    this.level = start;
    this.floor = floor;
    this.pose = config.start;
  }

  /** From 0 to 1, in the steps of a real gauge. */
  get reading(): number {
    return Math.round(this.level * 1000) / 1000;
  }

  /** After `seconds`, the robot is at `pose`. */
  follow(pose: Pose, seconds: number): void {
    const { drainPerSecond, drainPerMetre, chargePerSecond } = this.config.battery;
    const { charger, level } = this;
    const { x, yaw } = velocityBetween(this.pose, pose, 1);
    const metres = Math.abs(x) + Math.abs(yaw) * METRES_PER_RADIAN;
    this.pose = pose;
    if (metres === 0 && charger && distanceBetween(pose, charger) <= CHARGER_REACH) {
      this.level = Math.min(1, level + chargePerSecond * seconds);
    } else if (level > this.floor) {
      this.level = Math.max(this.floor, level - drainPerSecond * seconds - drainPerMetre * metres);
    }
  }
}

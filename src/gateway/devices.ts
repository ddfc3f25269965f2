import { EventEmitter } from "node:events";
import type { Pose } from "../geometry/pose.js";
import type { Role } from "../identity/roles.js";
import { Refusal } from "../protocol/problem.js";
import type { Robot, RobotState } from "../protocol/robot.js";
import type { StopSwitch } from "./stop-switch.js";

export interface DeviceUse {
  devices: string[];
  /** The chain of who asked, without the hub's own agents. */
  requesters: Role[];
  /** True if it goes to a place or is confined to a zone, so the robot must be localized. */
  needsPosition: boolean;
  /** A lower bound on its duration. It is computed on demand, since few checks need it. */
  leastSeconds?(): number;
}

/** Throws a Refusal if the use may not start now. */
export type DeviceCheck = (use: DeviceUse) => void;

export function requireState({ state }: Pick<Robot, "state">): RobotState {
  if (!state) throw new Refusal("sensor_fault", "the motion process is not running");
  return state;
}

/** Throws a Refusal unless the robot knows where it is. */
export function localizedPose(robot: Pick<Robot, "state">): Pose {
  const { localized, pose } = requireState(robot);
  if (localized) return pose;
  throw new Refusal("not_localized", "the robot does not know where it is on the map");
}

/** Whether the devices can be used now, and who has them. */
export class Devices extends EventEmitter<{ released: [] }> {
  private readonly holders = new Map<string, string>();
  private readonly checks: DeviceCheck[] = [];
  private readonly sensorChecks: DeviceCheck[] = [];
  private readonly exclusions: string[][] = [];

  constructor(
    private readonly robot: Pick<Robot, "state">,
    private readonly stop: Pick<StopSwitch, "stopped" | "refusal">,
  ) {
    super();
  }

  /** Adds a check for something outside the gateway, such as a booking or an overheated box. */
  addCheck(check: DeviceCheck): void {
    this.checks.push(check);
  }

  /**
   * Adds a check that runs only before a device is taken. The motion process watches it after that.
   */
  addSensorCheck(check: DeviceCheck): void {
    this.sensorChecks.push(check);
  }

  /** While one of these devices is in use, the others are busy too. */
  exclude(...devices: string[]): void {
    this.exclusions.push(devices);
  }

  /** The device, and those that cannot be used along with it. */
  groupOf(device: string): string[] {
    return [device, ...this.exclusions.filter((devices) => devices.includes(device)).flat()];
  }

  holderOf(device: string): string | undefined {
    return this.groupOf(device)
      .map((name) => this.holders.get(name))
      .find(Boolean);
  }

  /** As `check`, but it returns the Refusal. */
  whyUnavailable(use: DeviceUse): Refusal | undefined {
    try {
      this.check(use);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }

  check(use: DeviceUse): void {
    if (use.devices.length === 0) return;
    if (this.stop.stopped) throw this.stop.refusal;
    if (use.devices.includes("base") || use.devices.includes("arm")) {
      const state = requireState(this.robot);
      if (state.fault) throw Refusal.of(state.fault);
      if (use.needsPosition) localizedPose(this.robot);
    }
    for (const device of use.devices) {
      if (this.holderOf(device)) throw new Refusal("device_busy", `the ${device} is busy`);
    }
    for (const check of [...this.sensorChecks, ...this.checks]) check(use);
  }

  /**
   * Checks that the holder of the devices may go on using them, as after a pause. Sensors are left
   * to the motion process.
   */
  checkHeld(use: DeviceUse): void {
    if (use.devices.length === 0) return;
    if (this.stop.stopped) throw this.stop.refusal;
    for (const check of this.checks) check({ ...use, leastSeconds: undefined });
  }

  /** Checks and takes the devices. Returns the function that gives them back. */
  take(use: DeviceUse, holder: string): () => void {
    this.check(use);
    for (const device of use.devices) this.holders.set(device, holder);
    return () => {
      for (const device of use.devices) this.holders.delete(device);
      if (use.devices.length > 0) this.emit("released");
    };
  }
}

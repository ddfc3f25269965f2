// What ROS messages mean, apart from how they arrive.
import type { HazardConfig } from "../../config/sections/robot.js";
import { FREE, type GridMap, OCCUPIED, UNKNOWN } from "../../protocol/sensors.js";
import type { OdometryMessage, PoseMessage } from "./messages.js";
import { frameOf, normalized, poseOf } from "./transforms.js";

export interface OccupancyGrid {
  info: { resolution: number; width: number; height: number; origin: PoseMessage };
  data: Int8Array;
}

/** As map_server's default threshold has it. */
const OCCUPIED_FROM = 65;
const MAX_MAP_CELLS = 25_000_000;
/** A full TurtleBot 3 reports 117, and a full battery elsewhere a little over 1. */
export const SURELY_PERCENT = 1.5;

/** Undefined unless every number in it is one. */
export function planarPoseOf({ position, orientation }: PoseMessage) {
  const rotation = normalized(orientation);
  if (!rotation || !Number.isFinite(position.x + position.y)) return undefined;
  return poseOf({ translation: position, rotation });
}

/** Some drivers leave the child frame empty, and REP 105 says what it is called. */
export function framesOf({ header, child_frame_id }: OdometryMessage) {
  return { odometry: frameOf(header.frame_id), base: frameOf(child_frame_id) || "base_link" };
}

export function gridOf({ info, data }: OccupancyGrid): GridMap {
  const { width, height, resolution } = info;
  const origin = planarPoseOf(info.origin);
  if (!origin || !(resolution > 0) || data.length !== width * height || data.length === 0)
    throw new Error("the map's size, resolution or origin is invalid");
  if (data.length > MAX_MAP_CELLS) throw new Error(`the map has over ${MAX_MAP_CELLS} cells`);
  const cells = new Uint8Array(data.length);
  for (let index = 0; index < cells.length; index++) {
    const value = data[index] as number;
    cells[index] = value < 0 ? UNKNOWN : value < OCCUPIED_FROM ? FREE : OCCUPIED;
  }
  return { resolution, origin, width, height, cells };
}

/** Reads `percentage` as 0 to 1. The scale is kept once seen, or 0.9 % would read as 90 %. */
export function batteryGauge(configuredFull: number | undefined) {
  let full = configuredFull;
  return (percentage: number): number | null => {
    if (!Number.isFinite(percentage)) return null;
    if (percentage > SURELY_PERCENT) full ??= 100;
    return Math.min(1, Math.max(0, percentage / (full ?? 1)));
  };
}

/** A field that the message lacks counts as danger, so that a misspelling cannot hide a hazard. */
export function isActive(
  message: unknown,
  { field, activeWhen }: Pick<HazardConfig, "field" | "activeWhen">,
): boolean {
  let values = [message];
  for (const key of field.split(".")) {
    values = values.flatMap((value) => {
      const inner = (value as Record<string, unknown> | undefined)?.[key];
      return ArrayBuffer.isView(inner) ? Array.from(inner as Uint8Array) : inner;
    });
  }
  // A bumper that reports 1 and 0 is as good as one that reports true and false.
  const plain = (value: unknown) => (typeof value === "string" ? value : Number(value));
  const dangerous = activeWhen.map(plain);
  return values.some((value) => Number.isNaN(plain(value)) || dangerous.includes(plain(value)));
}

import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { flattened } from "../geometry/point-list.js";
import type { Clock } from "../protocol/clock.js";
import {
  incidentKinds,
  type MotionTrace,
  type Replay,
  type ReplayFrame,
  type ReplayListing,
} from "../protocol/replay.js";
import type { RobotState } from "../protocol/robot.js";
import type { Pacer } from "../router/pacer.js";
import { newLineId } from "./history.js";
import type { Onset } from "./incidents.js";

/** Every few points of a longer path are enough to draw it. */
const MOST_PATH_POINTS = 100;

/** One report of the robot. Typed arrays keep its points off the heap that is collected. */
export interface Sample extends Omit<ReplayFrame, "t" | "points" | "path"> {
  at: number;
  commands: MotionTrace["commands"];
  points?: Float64Array;
  path?: Float64Array;
}

/** A replay before it is stored. Its times are on the monotonic clock. */
export interface Recording {
  from: number;
  until: number;
  incidents: Onset[];
  /** The ids of the history's lines that it belongs to. */
  lines: Set<string>;
  samples: Sample[];
}

export function sampleOf(state: RobotState, trace: MotionTrace, withScan: boolean): Sample {
  const { pose, localized, velocity: measured, fault, points, path } = state;
  const { at, commands, near } = trace;
  const sample: Sample = { at, pose, localized, measured, fault: fault?.reason, commands };
  if (withScan) {
    const stride = Math.ceil(path.length / MOST_PATH_POINTS);
    sample.points = new Float64Array(points.length + near.length);
    sample.points.set(points);
    sample.points.set(near, points.length);
    sample.path = flattened(path.filter((_, i) => i % stride === 0 || i === path.length - 1));
  }
  return sample;
}

const toMillis = (value: number) => Math.round(value * 1000) / 1000;
const toCentimetres = (values?: Float64Array) =>
  values && Array.from(values, (value) => Math.round(value * 100) / 100);
const briefJson = (value: unknown) =>
  JSON.stringify(value, (_, inner) => (typeof inner === "number" ? toMillis(inner) : inner));

/** The Replay as gzipped JSON. It is written a frame at a time, and packed off the hub's thread. */
export async function pack(
  { samples, incidents: onsets }: Recording,
  setting: Pick<Replay, "robot" | "footprint" | "zones">,
  { clock, pacer }: { clock: Clock; pacer: Pick<Pacer, "hasTime" | "turn"> },
): Promise<{ listing: ReplayListing; packed: Buffer }> {
  const times = [...samples, ...onsets].map(({ at }) => at);
  const start = Math.min(...times);
  const since = (at: number) => toMillis(Math.max(0, at - start) / 1000);
  const listing = {
    id: newLineId(),
    at: new Date(clock.wall() - (clock.monotonic() - start)).toISOString(),
    seconds: since(Math.max(...times)),
    kind: incidentKinds.find((kind) => onsets.some((one) => one.kind === kind)) ?? "fault",
  };
  const incidents = onsets.map(({ at, ...rest }) => ({ t: since(at), ...rest }));
  const [frames, commands]: [Buffer[], string[]] = [[], []];
  for (const { at, commands: sent, points, path, ...rest } of samples) {
    if (!pacer.hasTime) await pacer.turn();
    const drawn = { points: toCentimetres(points), path: toCentimetres(path) };
    const frame = { t: since(at), ...JSON.parse(briefJson(rest)), ...drawn };
    frames.push(Buffer.from((frames.length > 0 ? "," : "") + JSON.stringify(frame)));
    for (const { at, ...command } of sent) commands.push(briefJson({ t: since(at), ...command }));
  }
  const head = JSON.stringify({ ...listing, ...setting, incidents }).slice(0, -1);
  const json = [
    Buffer.from(`${head},"commands":[${commands}],"frames":[`),
    ...frames,
    Buffer.from("]}"),
  ];
  return { listing, packed: await promisify(gzip)(Buffer.concat(json)) };
}

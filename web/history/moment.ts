import { pairsOf } from "../../src/geometry/point-list.js";
import type { Replay } from "../../src/protocol/replay.js";

/** A running step commands at least every 50 ms, so an older command is no longer in force. */
const COMMAND_LASTS = 0.3;

/** What held `t` seconds into a replay. */
export function momentOf({ frames, commands }: Replay, t: number) {
  const past = frames.filter((frame, i) => frame.t <= t || i === 0);
  const frame = past.at(-1) as Replay["frames"][number];
  const scanned = past.findLast(({ points }) => points) ?? frames.find(({ points }) => points);
  const command = commands.findLast((one) => one.t <= t && t - one.t < COMMAND_LASTS);
  return {
    robot: { ...frame, points: pairsOf(scanned?.points), path: pairsOf(scanned?.path) },
    measured: frame.measured,
    command,
    reason: command?.reason ?? frame.fault,
  };
}

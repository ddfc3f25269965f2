import { MAX_CALLS } from "../../missions/bounds.js";
import { bytesOf, MAX_ENVELOPE_BYTES } from "../../protocol/envelope.js";
import type { CallRecord } from "../../protocol/mission.js";
import type { MissionRecord } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { Store } from "../../store/store.js";
import type { MissionLog, StoredCall, StoredMission } from "./mission-log.js";

/** The bytes that an envelope has left for its body. */
const ROOM = MAX_ENVELOPE_BYTES - 16 * 1024;

export function recordOf({ uncounted, metres, cut, ...record }: StoredCall): CallRecord {
  return record;
}

/** Returns as many of the first calls as fit into an envelope together with `rest`. */
export function fitCalls(calls: CallRecord[], total: number, rest: object) {
  let room = ROOM - bytesOf(rest);
  const end = calls.findIndex((call) => {
    room -= bytesOf(call) + 1;
    return room < 0;
  });
  const fitting = end < 0 ? calls : calls.slice(0, end);
  return {
    calls: fitting,
    ...(fitting.length < total && { callsOmitted: total - fitting.length }),
  };
}

/**
 * Writes the record of one mission's calls. It keeps in memory only as many as a final can carry.
 */
export class Journal {
  length = 0;
  private bytes = 0;
  private readonly first: StoredCall[] = [];

  /** `earlier` are the calls that are stored already. */
  constructor(
    private readonly parts: { store: Store; log: MissionLog },
    private readonly mission: StoredMission,
    earlier: StoredCall[] = [],
  ) {
    for (const call of earlier) this.keep(call, bytesOf(call));
  }

  requireRoom(): void {
    const { mostBytes } = this.parts.log;
    if (this.length >= MAX_CALLS) {
      throw new Refusal("limit_reached", `a mission may make at most ${MAX_CALLS} calls`);
    }
    if (this.bytes < mostBytes) return;
    const size = `${Math.round(mostBytes / 1024)} kB`;
    throw new Refusal("limit_reached", `the results of its calls fill more than ${size}`);
  }

  /** Notes a call before it acts, so that a restart knows of it. `add` then replaces the note. */
  begin(call: StoredCall): void {
    const { store, log } = this.parts;
    store.write((tx) => log.putCall(tx, this.mission, this.length, JSON.stringify(call)));
  }

  add(call: StoredCall): void {
    const json = JSON.stringify(call);
    this.put(this.length, json);
    this.keep(call, Buffer.byteLength(json));
  }

  /** Rewrites the stored copy of the last call. The copy in memory is left as it is. */
  replaceLast(call: StoredCall): void {
    this.put(this.length - 1, JSON.stringify(call));
  }

  /**
   * Returns the calls for the final answer. `rest` is its other fields, which also take up room.
   */
  record(rest: object): MissionRecord {
    return { mission: this.mission.id, ...fitCalls(this.first.map(recordOf), this.length, rest) };
  }

  private put(number: number, json: string): void {
    const { store, log } = this.parts;
    store.writeEventually((tx) => log.putCall(tx, this.mission, number, json));
  }

  private keep(call: StoredCall, bytes: number): void {
    if (this.bytes < ROOM) this.first.push(call);
    this.bytes += bytes;
    this.length++;
  }
}

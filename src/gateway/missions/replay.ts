import { type Call, ToolFailure } from "../../missions/execute.js";
import { Refusal } from "../../protocol/problem.js";
import type { StoredCall } from "./mission-log.js";

/**
 * Answers a mission's first calls from the record of an earlier run. The language is deterministic,
 * so that brings it back to where it was cut off, and repeats nothing.
 */
export class Replay {
  private readonly ended: StoredCall[];
  private next = 0;

  constructor(earlier: StoredCall[]) {
    this.ended = earlier.filter(({ cut }) => !cut);
  }

  /** The record of this call, or undefined once the mission has caught up. */
  recordOf({ tool, args }: Call): StoredCall | undefined {
    const recorded = this.ended[this.next];
    if (!recorded) return undefined;
    if (recorded.tool !== tool || JSON.stringify(recorded.args) !== JSON.stringify(args)) {
      throw new Refusal("conflict", `call ${this.next + 1} is not the one that is on the record`);
    }
    this.next++;
    return recorded;
  }
}

/** Returns or throws what the call did. */
export function outcomeOf({ result, error }: StoredCall): unknown {
  if (error) throw new ToolFailure(error.code, error.reason);
  return result;
}

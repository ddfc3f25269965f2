import { randomBytes } from "node:crypto";
import type { Records } from "../identity/records.js";
import type {
  HistoryFilter,
  HistoryLine,
  HistoryOutcome,
  HistoryPage,
  HistoryRecord,
} from "../protocol/history.js";
import type { Code, Problem } from "../protocol/problem.js";
import type { Pacer } from "../router/pacer.js";
import type { Transaction } from "../store/store.js";
import { HistoryTable, type StoredLine } from "./history-table.js";
import { ReplayTable } from "./replay-table.js";
import { detailOf, titleOf } from "./wording.js";

/**
 * Summaries, reasons and quotes are cut to this length. The messages and the report keep them
 * whole.
 */
const LONGEST = 500;
export const RESTARTED: Problem = {
  code: "interrupted",
  reason: "the gateway restarted before it ended",
};

export type NewLine = Pick<HistoryRecord, "kind" | "askers" | "what"> & Partial<HistoryRecord>;
export type Ending = Pick<HistoryRecord, "code" | "reason" | "endedBy" | "completed">;

/** A line that has not ended. Inside a transaction, each change is stored together with it. */
export interface OpenLine {
  /** With `moves`, the replays of what happens from now on belong to it. */
  start(facts: Partial<HistoryRecord>, moves: boolean): void;
  /** Without a `code`, it has succeeded. */
  end(ending: Ending & Partial<HistoryRecord>): void;
}

export const newLineId = () => randomBytes(6).toString("hex");

export function outcomeOf(code: Code | undefined, hasStarted: boolean): HistoryOutcome {
  if (!code) return "succeeded";
  const named = (["stopped", "interrupted", "cancelled", "denied"] as const).find(
    (one) => one === code,
  );
  return named ?? (hasStarted ? "failed" : "refused");
}

const shortened = (text: string) =>
  text.length > LONGEST ? `${text.slice(0, LONGEST - 1).toWellFormed()}…` : text;

/** Who moved or stopped the robot, who allowed it, and how it ended: one line for each. */
export class History {
  readonly table: HistoryTable;
  readonly replays: ReplayTable;
  /** The lines that this run has open, and whether each may be moving the robot. */
  private readonly open = new Map<string, boolean>();
  private writes = 0;

  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "budgets" | "clock">,
    private readonly pacer: Pick<Pacer, "turn">,
  ) {
    this.table = new HistoryTable(records);
    this.replays = new ReplayTable(records);
  }

  /** The ids of the lines that may be moving the robot now. */
  get moving(): string[] {
    return [...this.open].flatMap(([id, moves]) => (moves ? id : []));
  }

  /** It grows whenever a line or a replay is stored. */
  get changes(): number {
    return this.writes + this.replays.added;
  }

  begin(facts: NewLine): OpenLine {
    const record = this.recordOf(facts);
    this.save(record);
    return this.track(record);
  }

  /** After a restart: the line of a request that goes on waiting. */
  takeUp(id: string): OpenLine | undefined {
    const record = this.table.get(id);
    return record && this.track(record);
  }

  /** Adds a line for an instant event, such as a stop. Returns the line's id. */
  note(facts: NewLine): string {
    const record = this.recordOf(facts);
    this.saveEnded({ ...record, outcome: facts.outcome ?? "succeeded", endedAt: record.at });
    return record.id;
  }

  /** Ends the lines that the last run left open, and that nothing has taken up. */
  recover(): void {
    this.records.store.writeEventually((tx) => {
      for (const record of this.table.unended(tx)) {
        if (this.open.has(record.id)) continue;
        this.table.put(tx, { ...record, ...RESTARTED, outcome: "interrupted" });
      }
    });
  }

  /**
   * Returns one page of lines. It scans in batches, since a filter may have to read the whole
   * table.
   */
  async page(
    filter: HistoryFilter,
    before: number | undefined,
    limit: number,
  ): Promise<HistoryPage> {
    const found: StoredLine[] = [];
    // One more than was asked for tells whether there is a next page.
    let next = before ?? (Number.MAX_SAFE_INTEGER as number | undefined);
    while (next !== undefined && found.length <= limit) {
      await this.pacer.turn();
      const look = this.table.look(filter, next, limit + 1 - found.length);
      found.push(...look.lines);
      next = look.next;
    }
    return {
      lines: found.slice(0, limit).map(({ record }) => this.lineOf(record)),
      next: found.length > limit ? (found[limit - 1] as StoredLine).seq : null,
    };
  }

  lineOf(record: HistoryRecord): HistoryLine {
    const replays = this.replays.ofLine(record.id);
    return { ...record, title: titleOf(record), detail: detailOf(record), replays };
  }

  async prune(cutoff: number): Promise<void> {
    await this.table.prune(cutoff);
    await this.replays.prune(cutoff);
  }

  private get now(): string {
    return new Date(this.records.clock.wall()).toISOString();
  }

  private recordOf({ id = newLineId(), ...facts }: NewLine): HistoryRecord {
    return { id, at: this.now, outcome: "waiting", ...facts };
  }

  private track(record: HistoryRecord): OpenLine {
    this.open.set(record.id, false);
    return {
      start: (facts, moves) => {
        this.open.set(record.id, moves);
        this.save(Object.assign(record, facts, { outcome: "running", startedAt: this.now }));
      },
      end: (ending) => {
        this.open.delete(record.id);
        const outcome = outcomeOf(ending.code, !!record.startedAt);
        this.saveEnded(Object.assign(record, ending, { outcome, endedAt: this.now }));
      },
    };
  }

  private save(record: HistoryRecord): void {
    const { store } = this.records;
    if (store.isWriting) store.writeAfterChecks((tx) => this.put(tx, record));
    else store.writeEventually((tx) => this.put(tx, record));
  }

  /** Stores an ended line even if the enclosing transaction is rolled back, since it did happen. */
  private saveEnded(record: HistoryRecord): void {
    this.records.store.writeEventually((tx) => this.put(tx, record));
  }

  /** A write that had to wait for the disk stores the line as it is by then. */
  private put(tx: Transaction, record: HistoryRecord): void {
    this.writes++;
    this.table.put(tx, {
      ...record,
      what: shortened(record.what),
      reason: record.reason && shortened(record.reason),
      quotes: record.quotes?.map(({ by, text }) => ({ by, text: shortened(text) })),
    });
  }
}

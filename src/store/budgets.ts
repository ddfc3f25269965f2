import { Refusal } from "../protocol/problem.js";
import type { Store, Transaction } from "./store.js";

/** The part of `retention.megabytes` that each kind of data has to itself. They add up to 1. */
const PARTS = {
  mail: 0.15,
  history: 0.025,
  idle_history: 0.005,
  replays: 0.02,
  attachments: 0.1,
  missions: 0.05,
  messages: 0.1,
  large_messages: 0.08,
  spent_ids: 0.05,
  audit: 0.1,
  older_audit: 0.05,
  spared_audit: 0.05,
  documents: 0.08,
  document_writes: 0.05,
  notes: 0.02,
  workflow_tasks: 0.02,
  negotiations: 0.01,
  turns: 0.02,
  conversations: 0.02,
};
export type Kind = keyof typeof PARTS;

/** An agent may always hold this much, which is one envelope, however full a budget is. */
export const LEAST_SHARE = 256 * 1024;

/** Removes a batch of the agent's oldest data, up to about `bytes`. False if no more can go. */
export type Trim = (tx: Transaction, agent: string, bytes: number) => boolean;

/** Divides the database's size among the kinds of data, and each kind among the agents. */
export class Budgets {
  private readonly trims = new Map<Kind, Trim>();

  constructor(
    private readonly store: Store,
    private readonly megabytes: number,
  ) {}

  /** In bytes. */
  of(kind: Kind): number {
    return PARTS[kind] * this.megabytes * 1024 * 1024;
  }

  /** Counts bytes against an agent, or gives them back if they are negative. */
  charge(tx: Transaction, kind: Kind, agent: string, bytes: number): void {
    tx.defer(
      "usage",
      "INSERT INTO usage VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes",
      kind,
      agent,
      bytes,
    );
  }

  /** For data that only its agents can remove: refuses `bytes` more, unless they fit. */
  requireRoom(kind: Kind, agent: string, bytes: number): void {
    const holdings = this.holdings(kind);
    const total = [...holdings.values()].reduce((sum, held) => sum + held, bytes);
    const own = (holdings.get(agent) ?? 0) + bytes;
    if (bytes <= 0 || own <= LEAST_SHARE || this.leavesRoom(kind, own, total)) return;
    throw new Refusal(
      "unavailable",
      `the ${kind} of ${agent} fill its share of retention.megabytes`,
    );
  }

  /**
   * An agent may hold no more than it leaves free. So one alone gets half, and the next always finds
   * room, without anyone knowing how many agents will come.
   */
  leavesRoom(kind: Kind, own: number, total: number): boolean {
    return own <= this.of(kind) - total;
  }

  /** For history, which is never refused. Its owner says how to shorten it. */
  onExcess(kind: Kind, trim: Trim): void {
    this.trims.set(kind, trim);
  }

  /** Shortens every kind of history that has an `onExcess`. */
  async enforce(): Promise<void> {
    for (const [kind, trim] of this.trims) await this.shorten(kind, trim);
  }

  /** Shortens the history of each agent that holds more than its share of a full budget. */
  async shorten(kind: Kind, trim: Trim): Promise<void> {
    if (!this.store.db.open) return;
    const holdings = this.holdings(kind);
    const share = fairShare(this.of(kind), [...holdings.values()]);
    for (const [agent, held] of holdings) {
      if (held <= share) continue;
      await this.store.inBatches((tx) => {
        const excess = (this.holdings(kind).get(agent) ?? 0) - share;
        return excess > 0 && trim(tx, agent, excess);
      });
    }
  }

  private holdings(kind: Kind): Map<string, number> {
    const rows = this.store.sql<[string, number]>("SELECT agent, bytes FROM usage WHERE kind = ?");
    return new Map(rows.raw().all(kind));
  }
}

/** The max-min fair share: those below it keep all that they hold, and the others split the rest. */
function fairShare(budget: number, holdings: number[]): number {
  let left = budget;
  for (const [i, held] of holdings.sort((a, b) => a - b).entries()) {
    const share = left / (holdings.length - i);
    if (held > share) return share;
    left -= held;
  }
  return Number.POSITIVE_INFINITY;
}

/** Removing more than this in one turn of the event loop could hold up a lease. */
const BATCH_BYTES = 2 * 1024 * 1024;
export const BATCH_ROWS = 500;

/** The first of `rows`, until they add up to `bytes` or make a batch. */
export function batchOf<Row extends { bytes: number }>(rows: Row[], bytes = BATCH_BYTES): Row[] {
  let left = Math.min(bytes, BATCH_BYTES);
  return rows.slice(0, BATCH_ROWS).filter((row) => {
    const fits = left > 0;
    left -= row.bytes;
    return fits;
  });
}

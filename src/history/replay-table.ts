import type { Records } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";
import type { ReplayListing } from "../protocol/replay.js";
import { BATCH_ROWS, batchOf } from "../store/budgets.js";
import { olderThan } from "../store/retention-horizon.js";
import type { Transaction } from "../store/store.js";

/** A long mission among people can be blocked hundreds of times. */
const MOST_OF_A_LINE = 20;

type Row = Omit<ReplayListing, "at"> & { seq: number; at: number; bytes: number };

const listingOf = ({ id, at, seconds, kind }: Row): ReplayListing => ({
  id,
  at: new Date(at).toISOString(),
  seconds,
  kind,
});

/** The stored replays. Each kind of incident has a fair share, so no fault pushes out a bump. */
export class ReplayTable {
  /** How many this run has added. */
  added = 0;

  constructor(private readonly records: Pick<Records, "store" | "vault" | "budgets" | "clock">) {
    records.budgets.onExcess("replays", (tx, kind, bytes) =>
      this.remove(tx, batchOf(this.oldest("WHERE kind = ?", kind), bytes)),
    );
  }

  /** `packed` is the Replay as gzipped JSON, and `lines` are those of the history that it belongs to. */
  add(
    tx: Transaction,
    { id, at, seconds, kind }: ReplayListing,
    packed: Buffer,
    lines: string[],
  ): void {
    const { vault, budgets } = this.records;
    const sealed = vault.seal("", packed);
    const { lastInsertRowid: seq } = tx
      .sql("INSERT INTO replays VALUES (NULL, ?, ?, ?, ?, ?, ?)")
      .run(id, Date.parse(at), seconds, kind, sealed.length, sealed);
    for (const line of lines) tx.sql("INSERT INTO replay_lines VALUES (?, ?)").run(line, seq);
    budgets.charge(tx, "replays", kind, sealed.length);
    this.added++;
  }

  /** As gzipped JSON. */
  require(id: string): Buffer {
    const { store, vault } = this.records;
    const sealed = store.sql<Buffer>("SELECT sealed FROM replays WHERE id = ?").pluck().get(id);
    const packed = sealed && vault.tryOpen(sealed, `the replay ${id}`);
    if (packed) return packed;
    throw new Refusal("not_found", `there is no replay "${id.slice(0, 64)}", or no longer`);
  }

  /** Oldest first. Where there are too many, the earliest blocks are left out. */
  ofLine(line: string): ReplayListing[] {
    return this.records.store
      .sql<Row>(
        `SELECT seq, id, at, seconds, kind FROM replay_lines JOIN replays ON seq = replay
         WHERE line = ? ORDER BY kind = 'block', seq DESC LIMIT ${MOST_OF_A_LINE}`,
      )
      .all(line)
      .sort((a, b) => a.seq - b.seq)
      .map(listingOf);
  }

  prune(cutoff: number): Promise<void> {
    const table = {
      records: this.records,
      timesFrom: "SELECT at FROM replays WHERE seq >= ? ORDER BY seq",
    };
    return this.records.store.inBatches((tx) =>
      this.remove(tx, batchOf(olderThan(cutoff, this.oldest(""), table))),
    );
  }

  private oldest(where: string, ...values: unknown[]): Row[] {
    const select = `SELECT seq, at, kind, bytes FROM replays ${where} ORDER BY seq LIMIT ${BATCH_ROWS}`;
    return this.records.store.sql<Row>(select).all(...values);
  }

  /** False if there was nothing to remove. */
  private remove(tx: Transaction, rows: Row[]): boolean {
    for (const { seq, kind, bytes } of rows) {
      tx.sql("DELETE FROM replays WHERE seq = ?").run(seq);
      tx.sql("DELETE FROM replay_lines WHERE replay = ?").run(seq);
      this.records.budgets.charge(tx, "replays", kind, -bytes);
    }
    return rows.length > 0;
  }
}

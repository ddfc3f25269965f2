import type { Records } from "../identity/records.js";
import type { HistoryFilter, HistoryRecord } from "../protocol/history.js";
import { BATCH_ROWS, batchOf } from "../store/budgets.js";
import { olderThan } from "../store/retention-horizon.js";
import type { Transaction } from "../store/store.js";

/** An allowance for a row's other columns, and its entries in the indexes. */
const ROW_BYTES = 150;
/** The most rows that one query scans, which takes about two milliseconds. */
const ROWS_PER_LOOK = 2000;

/** Requests that never had an effect have a budget of their own, so they push out none that had. */
type Budget = "history" | "idle_history";

export interface StoredLine {
  seq: number;
  record: HistoryRecord;
}

interface Row {
  seq: number;
  at: number;
  budget: Budget;
  account: string;
  bytes: number;
  sealed: Buffer;
}

const isOpen = ({ outcome }: HistoryRecord) => outcome === "waiting" || outcome === "running";

function budgetOf({ kind, startedAt, approvedBy = [], grants = [] }: HistoryRecord): Budget {
  const wasAllowed = !!startedAt && approvedBy.length + grants.length > 0;
  return kind === "incident" || (kind === "job" && !wasAllowed) ? "idle_history" : "history";
}

const searchable = (name: string) => name.replace(/^operator:/, "").toLowerCase();

function peopleOf({ askers, approvedBy = [], grants = [], endedBy = [] }: HistoryRecord): string {
  const names = [
    ...askers.flatMap(({ id, owner }) => [id, owner]),
    ...[...approvedBy, ...grants.map(({ by }) => by), ...endedBy],
  ];
  return JSON.stringify([...new Set(names.flatMap((name) => (name ? searchable(name) : [])))]);
}

/** The table of the history's lines, each sealed with its session's key. */
export class HistoryTable {
  constructor(private readonly records: Pick<Records, "store" | "vault" | "budgets" | "clock">) {
    for (const budget of ["history", "idle_history"] as const) {
      records.budgets.onExcess(budget, (tx, account, bytes) =>
        this.remove(tx, batchOf(this.oldest("budget = ? AND account = ?", budget, account), bytes)),
      );
    }
  }

  /** Adds a line, or replaces one that is open. Only a line from the audit log brings its `seq`. */
  put(tx: Transaction, record: HistoryRecord, seq: number | null = null): void {
    const { vault, budgets, clock } = this.records;
    const { id, at, endedAt, outcome, session = "", task = null, askers } = record;
    const [people, budget, account] = [peopleOf(record), budgetOf(record), askers.at(-1)?.id ?? ""];
    const sealed = vault.sealJson(session, record);
    const lastOpen = endedAt ? Date.parse(endedAt) : seq ? Date.parse(at) : clock.wall();
    const ended = isOpen(record) ? null : lastOpen;
    const bytes = ROW_BYTES + sealed.length + people.length + 2 * (task?.length ?? 0);
    const { changes } = tx
      .sql(
        `INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
           ended = excluded.ended, outcome = excluded.outcome, people = excluded.people,
           budget = excluded.budget, bytes = excluded.bytes, sealed = excluded.sealed
         WHERE ended IS NULL`,
      )
      .run(seq, id, Date.parse(at), ended, outcome, people, task, budget, account, bytes, sealed);
    if (changes > 0 && ended !== null) budgets.charge(tx, budget, account, bytes);
  }

  /** The lines that have not ended. A damaged one could never be ended, so it is deleted. */
  unended(tx: Transaction): HistoryRecord[] {
    const rows = tx.sql<Row>("SELECT seq, sealed FROM history WHERE ended IS NULL").all();
    return rows.flatMap((row) => {
      const [line] = this.open(row);
      if (!line) tx.sql("DELETE FROM history WHERE seq = ?").run(row.seq);
      return line?.record ?? [];
    });
  }

  get(id: string): HistoryRecord | undefined {
    const row = this.records.store.sql<Row>("SELECT seq, sealed FROM history WHERE id = ?").get(id);
    return row && this.open(row)[0]?.record;
  }

  /** The last ones, oldest first. */
  ofTask(task: string, limit: number): HistoryRecord[] {
    const select = "SELECT seq, sealed FROM history WHERE task = ? ORDER BY seq DESC LIMIT ?";
    const rows = this.records.store.sql<Row>(select).all(task, limit);
    return rows.reverse().flatMap((row) => this.open(row).map(({ record }) => record));
  }

  /** Scans a bounded number of rows below `before`, newest first. `next` is where to continue. */
  look(filter: HistoryFilter, before: number, limit: number) {
    const { store } = this.records;
    const floor = store
      .sql<number>("SELECT seq FROM history WHERE seq < ? ORDER BY seq DESC LIMIT 1 OFFSET ?")
      .pluck()
      .get(before, ROWS_PER_LOOK);
    const { person, outcome = null, since = null, until = null } = filter;
    const name = person === undefined ? null : JSON.stringify(searchable(person));
    const rows = store
      .sql<Row>(
        `SELECT seq, sealed FROM history WHERE seq < @before AND seq >= @floor
           AND (@outcome IS NULL OR outcome = @outcome) AND (@name IS NULL OR instr(people, @name))
           AND (@since IS NULL OR ended IS NULL OR ended >= @since) AND (@until IS NULL OR at <= @until)
         ORDER BY seq DESC LIMIT @limit`,
      )
      .all({ before, floor: floor ?? 0, outcome, name, since, until, limit });
    return { lines: rows.flatMap((row) => this.open(row)), next: rows[limit - 1]?.seq ?? floor };
  }

  /** The last audit row that has yet to be read into the history, if any has. */
  get backlog(): number | undefined {
    return this.records.store.sql<number>("SELECT through FROM history_backlog").pluck().get();
  }

  clearBacklog(tx: Transaction): void {
    tx.sql("DELETE FROM history_backlog").run();
  }

  prune(cutoff: number): Promise<void> {
    const table = {
      records: this.records,
      timesFrom: "SELECT at FROM history WHERE seq >= ? ORDER BY seq",
    };
    return this.records.store.inBatches((tx) =>
      this.remove(tx, olderThan(cutoff, this.oldest("1"), table)),
    );
  }

  private oldest(where: string, ...values: unknown[]): Row[] {
    const select = `SELECT seq, at, budget, account, bytes FROM history
      WHERE ended IS NOT NULL AND ${where} ORDER BY seq LIMIT ${BATCH_ROWS}`;
    return this.records.store.sql<Row>(select).all(...values);
  }

  /** False if there was nothing to remove. */
  private remove(tx: Transaction, rows: Row[]): boolean {
    for (const { seq, budget, account, bytes } of rows) {
      tx.sql("DELETE FROM history WHERE seq = ?").run(seq);
      this.records.budgets.charge(tx, budget, account, -bytes);
    }
    return rows.length > 0;
  }

  private open({ seq, sealed }: Row): StoredLine[] {
    const record = this.records.vault.tryOpenJson<HistoryRecord>(sealed, `history line ${seq}`);
    return record ? [{ seq, record }] : [];
  }
}

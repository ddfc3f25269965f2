import type { Statement } from "better-sqlite3";

/** A statement that has been put off. `table` is the one that it changes. */
export interface Deferred {
  table: string;
  statement: Statement;
  values: unknown[];
}

/**
 * Statements that wait until the batch commits, or until something needs their effect. They then run
 * table by table, which keeps SQLite's code and pages in the processor's cache.
 *
 * It also lets a change be undone alone. A savepoint in SQLite copies every page that the change
 * touches, while a statement that still waits is simply dropped. So SQLite gets a savepoint only when
 * a statement of that change has to run.
 */
export class DeferredWrites {
  /** Those of changes that have ended, or that SQLite has a savepoint for. */
  private readonly byTable = new Map<string, Deferred[]>();
  /** Those of each running change that has no savepoint yet, outermost first. */
  private readonly changes: Deferred[][] = [];

  /** `failed` must roll the whole batch back, because other changes have lost their writes too. */
  constructor(
    private readonly exec: (text: string) => void,
    private readonly failed: (error: unknown) => void,
  ) {}

  beginChange(): void {
    this.changes.push([]);
  }

  keepChange(): void {
    const change = this.changes.pop();
    if (change) for (const deferred of change) this.add(deferred);
    else this.exec("RELEASE change");
  }

  undoChange(): void {
    if (this.changes.pop()) return;
    // All that came before the savepoint has run, so whatever waits belongs to this change.
    this.byTable.clear();
    this.exec("ROLLBACK TO change");
    this.exec("RELEASE change");
  }

  /** For a batch that has been rolled back. */
  clear(): void {
    this.byTable.clear();
    this.changes.length = 0;
  }

  add(deferred: Deferred): void {
    const list = this.changes.at(-1) ?? this.byTable.get(deferred.table);
    if (list) list.push(deferred);
    else this.byTable.set(deferred.table, [deferred]);
  }

  /** Runs what a query has to see. */
  runFor(query: string): void {
    for (const change of this.changes) {
      if (change.some(({ table }) => query.includes(table))) this.runAll();
    }
    for (const table of this.byTable.keys()) if (query.includes(table)) this.runTable(table);
  }

  runAll(): void {
    for (const table of this.byTable.keys()) this.runTable(table);
    for (const change of this.changes.splice(0)) this.run(change, "SAVEPOINT change");
  }

  private runTable(table: string): void {
    const list = this.byTable.get(table) ?? [];
    this.byTable.delete(table);
    this.run(list);
  }

  private run(list: Deferred[], first?: string): void {
    try {
      if (first) this.exec(first);
      for (const { statement, values } of list) statement.run(...values);
    } catch (error) {
      this.failed(error);
      throw error;
    }
  }
}

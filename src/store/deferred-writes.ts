import type { Statement } from "better-sqlite3";

/** A statement that has been put off. `table` is the one that it changes. */
export interface Deferred {
  table: string;
  text: string;
  values: unknown[];
}

/**
 * Rows for a statement of this form are inserted so many at a time, in about two thirds of the time.
 * Without OR FAIL, SQLite would copy each page first, to be able to undo the statement alone.
 */
const PLAIN_INSERT = /^INSERT OR FAIL INTO \w+ VALUES (\([?, ]+\))$/;
const ROWS_AT_ONCE = 16;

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
  /** By a statement's text, the one that inserts ROWS_AT_ONCE of its rows. */
  private readonly bulkInserts = new Map<string, Statement | undefined>();

  /** `failed` must roll the whole batch back, because other changes have lost their writes too. */
  constructor(
    private readonly prepare: (text: string) => Statement,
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
      for (let i = 0; i < list.length; i += ROWS_AT_ONCE)
        this.runGroup(list.slice(i, i + ROWS_AT_ONCE));
    } catch (error) {
      this.failed(error);
      throw error;
    }
  }

  private runGroup(group: Deferred[]): void {
    const text = group[ROWS_AT_ONCE - 1]?.text;
    const bulk = text && group.every((one) => one.text === text) && this.bulkInsertFor(text);
    if (bulk) bulk.run(...([] as unknown[]).concat(...group.map(({ values }) => values)));
    else for (const { text, values } of group) this.prepare(text).run(...values);
  }

  private bulkInsertFor(text: string): Statement | undefined {
    if (!this.bulkInserts.has(text)) {
      const row = PLAIN_INSERT.exec(text)?.[1];
      const bulk = row ? this.prepare(text + `, ${row}`.repeat(ROWS_AT_ONCE - 1)) : undefined;
      this.bulkInserts.set(text, bulk);
    }
    return this.bulkInserts.get(text);
  }

  private exec(text: string): void {
    this.prepare(text).run();
  }
}

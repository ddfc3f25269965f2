import { closeSync, openSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import Database from "better-sqlite3";
import { DeferredWrites } from "./deferred-writes.js";
import { migrate } from "./migrate.js";
import { WalCheckpoints } from "./wal-checkpoints.js";
import { WalSync } from "./wal-sync.js";

const RETRY_MS = 1000;
/** A batch that took no longer than this has written little. */
const BRIEF_MS = 2;

interface Hook {
  committed?: () => void;
  restore?: () => void;
  rolledBack?: (error: unknown) => void;
}

/** What `Store.write` hands to a change. Only through it can a statement change the database. */
export interface Transaction {
  sql<Row = unknown>(text: string): Database.Statement<unknown[], Row>;
  /**
   * A cheaper way to run a statement on `table` whose result is not needed. It may wait until the
   * batch commits, or the table is read. If it fails, the whole batch does.
   */
  defer(table: string, text: string, ...values: unknown[]): void;
  /** The key for a new row of `table`, for an insert that is deferred. */
  nextRowId(table: string): number;
  afterCommit(committed?: () => void, rolledBack?: (error: unknown) => void): void;
  /**
   * `restore` puts memory back as it was, if the change is undone. It must not write. It runs before
   * any `rolledBack`, since those may write, and must find memory and the database in step.
   */
  onUndo(restore: () => void): void;
}

/** What reading a table takes. A database of another format, which no Store opens, can give it too. */
export type Reader = Pick<Store, "sql">;

export const isStoreError = (error: unknown): boolean => error instanceof Database.SqliteError;

/**
 * SQLite with one commit per batch: all writes of one turn of the event loop share a transaction
 * and a disk sync. Nothing may leave the process on the strength of a write before `afterCommit`.
 */
export class Store {
  readonly db: Database.Database;
  /** Why the last batch could not be stored, until one is stored again. */
  failure: unknown;
  /** A database in memory has no write-ahead log. */
  private readonly wal: { sync: WalSync; checkpoints: WalCheckpoints } | undefined;
  private readonly statements = new Map<string, Database.Statement>();
  /** Prepared at the start, because it is needed when the database may prepare nothing more. */
  private readonly rollback: Database.Statement;
  private readonly cacheDroppers: (() => void)[] = [];
  private readonly outsideListeners: (() => void)[] = [];
  private readonly lastWrites: ((tx: Transaction) => void)[] = [];
  private hooks: Hook[] = [];
  /** Counts the statements that may have changed something. */
  private writes = 0;
  private writesAtBegin = 0;
  private beganAt = 0;
  /** How many changes are running, one inside the other. */
  private depth = 0;
  private readonly lastRowIds = new Map<string, number>();
  /** The open batch, or the last. `lostTo` is why it was rolled back. */
  private batch: { lostTo?: unknown } = {};
  private readonly deferred = new DeferredWrites(
    (text) => this.prepare(text),
    (error) => this.abandon(error),
  );
  private readonly transaction: Transaction = {
    sql: <Row>(text: string) => {
      this.noteWrite();
      this.deferred.runAll();
      return this.prepare<Row>(text);
    },
    defer: (table, text, ...values) => {
      this.noteWrite();
      this.deferred.add({ table, text, values });
    },
    nextRowId: (table) => {
      const last =
        this.lastRowIds.get(table) ??
        this.sql<number>(`SELECT max(rowid) FROM ${table}`).pluck().get() ??
        0;
      this.lastRowIds.set(table, last + 1);
      return last + 1;
    },
    afterCommit: (committed, rolledBack) => this.afterCommit(committed, rolledBack),
    onUndo: (restore) => void this.hooks.push({ restore }),
  };
  private dataVersion: unknown;
  private scheduled: NodeJS.Immediate | undefined;

  constructor(file: string) {
    // SQLite would create it world-readable, and gives its journal the same mode.
    if (file !== ":memory:") closeSync(openSync(file, "a", 0o600));
    this.db = new Database(file);
    try {
      migrate(this.db);
    } catch (error) {
      this.db.close();
      throw error;
    }
    this.db.pragma("journal_mode = WAL");
    // FULL adds only a sync of the log at each commit, and WalSync makes that one.
    this.db.pragma("synchronous = NORMAL");
    this.db.pragma("temp_store = MEMORY");
    this.rollback = this.db.prepare("ROLLBACK");
    this.dataVersion = this.readDataVersion();
    if (!this.db.memory)
      this.wal = { sync: new WalSync(file), checkpoints: new WalCheckpoints(this.db) };
  }

  /** The bytes of the file that hold data. The rest is free for reuse. */
  get usedBytes(): number {
    const used = this.sql<number>(
      `SELECT (page_count - freelist_count) * page_size
       FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
    );
    return used.pluck().get() ?? 0;
  }

  /** Whether the caller runs inside a change. */
  get isWriting(): boolean {
    return this.depth > 0;
  }

  /** A prepared statement that only reads. It is kept for the next call with the same text. */
  sql<Row = unknown>(text: string): Database.Statement<unknown[], Row> {
    this.deferred.runFor(text);
    return this.sqlWithoutDeferred(text);
  }

  /** As `sql`, for a caller who knows that no deferred statement would change the answer. */
  sqlWithoutDeferred<Row = unknown>(text: string): Database.Statement<unknown[], Row> {
    const statement = this.prepare<Row>(text);
    if (!statement.readonly) throw new Error(`this statement needs a transaction: ${text}`);
    return statement;
  }

  /** Runs `change` inside the current batch. If it throws, its own writes alone are undone. */
  write<T>(change: (tx: Transaction) => T): T {
    if (!this.db.inTransaction) this.begin();
    const { batch, writes } = this;
    const hooks = this.hooks.length;
    this.deferred.beginChange();
    try {
      const result = this.run(change);
      if (batch.lostTo) throw batch.lostTo;
      this.deferred.keepChange();
      return result;
    } catch (error) {
      if (isStoreError(error)) this.failure = error;
      // After a full disk or an I/O error, SQLite may have dropped the whole batch by itself.
      if (batch.lostTo || !this.db.inTransaction) this.abandon(error);
      else {
        this.deferred.undoChange();
        if (this.writes > writes) this.dropCaches();
        this.undo(hooks, error);
      }
      throw error;
    }
  }

  /**
   * As `write`, for a change that makes all its checks before its first write. That spares the
   * savepoint. If it throws after a write, the whole batch fails.
   */
  writeAfterChecks<T>(change: (tx: Transaction) => T): T {
    if (!this.db.inTransaction) this.begin();
    const writes = this.writes;
    try {
      return this.run(change);
    } catch (error) {
      if (this.writes > writes || !this.db.inTransaction) this.abandon(error);
      throw error;
    }
  }

  /** For the record of something that has already happened: tries again until the disk takes it. */
  writeEventually(change: (tx: Transaction) => void): void {
    const retry = () => setTimeout(() => this.writeEventually(change), RETRY_MS).unref();
    if (!this.db.open) return;
    try {
      this.write(change);
      this.afterCommit(undefined, retry);
    } catch (error) {
      if (!isStoreError(error)) throw error;
      retry();
    }
  }

  /** For long work: runs `step` once a turn of the event loop, for as long as it returns true. */
  async inBatches(step: (tx: Transaction) => boolean): Promise<void> {
    for (let more = true; more && this.db.open; await nextTurn()) {
      more = this.write(step);
      await this.committed();
    }
  }

  afterCommit(committed?: () => void, rolledBack?: (error: unknown) => void): void {
    if (this.db.inTransaction) this.hooks.push({ committed, rolledBack });
    else if (committed) this.whenSynced(committed);
  }

  /** `write` is called at the end of every batch, for what is stored once for all its changes. */
  beforeCommit(write: (tx: Transaction) => void): void {
    this.lastWrites.push(write);
  }

  /** Resolves once everything written so far is on disk. */
  committed(): Promise<void> {
    return new Promise((resolve, reject) => this.afterCommit(resolve, reject));
  }

  /** `drop` is called whenever what is cached from the database may have become wrong. */
  onStale(drop: () => void): void {
    this.cacheDroppers.push(drop);
  }

  /** Commands such as `agent add` write to the database from their own process. */
  onOutsideChange(listener: () => void): void {
    this.outsideListeners.push(listener);
  }

  noticeOutsideChanges(): void {
    const known = this.dataVersion;
    try {
      this.dataVersion = this.readDataVersion();
    } catch (error) {
      // Every request asks this first, and a stop must pass even if nothing can be read.
      this.failure = error;
    }
    if (this.dataVersion === known) return;
    this.dropCaches();
    for (const listener of this.outsideListeners) queueMicrotask(listener);
  }

  /** Commits the current batch, and waits for the disk on this thread. */
  flush(): void {
    this.commit();
    this.wal?.sync.syncNow();
  }

  close(): void {
    if (!this.db.open) return;
    do this.flush();
    while (this.db.inTransaction);
    this.wal?.sync.close();
    (this.wal?.checkpoints ?? this.db).close();
  }

  private commit(): void {
    clearImmediate(this.scheduled);
    if (!this.db.inTransaction) return;
    try {
      for (const write of this.lastWrites) this.run(write);
      this.deferred.runAll();
      this.prepare("COMMIT").run();
    } catch (error) {
      this.abandon(error);
      return;
    }
    if (this.writes > this.writesAtBegin) {
      this.failure = undefined;
      this.wal?.checkpoints.afterCommit();
      const wasBrief = performance.now() - this.beganAt < BRIEF_MS;
      this.wal?.sync.noteCommit(wasBrief && !this.wal.checkpoints.isCopying);
    }
    const hooks = this.hooks.splice(0);
    this.whenSynced(() => {
      for (const hook of hooks) hook.committed?.();
    });
  }

  private whenSynced(then: () => void): void {
    if (this.wal) this.wal.sync.whenSynced(then);
    else then();
  }

  private prepare<Row>(text: string): Database.Statement<unknown[], Row> {
    let statement = this.statements.get(text);
    if (!statement) {
      statement = this.db.prepare(text);
      this.statements.set(text, statement);
    }
    return statement as Database.Statement<unknown[], Row>;
  }

  private noteWrite(): void {
    if (this.depth === 0) throw new Error("the transaction has ended");
    // Outside a transaction, SQLite would commit the statement on its own.
    if (this.batch.lostTo) throw this.batch.lostTo;
    this.writes++;
  }

  private run<T>(change: (tx: Transaction) => T): T {
    this.depth++;
    try {
      return change(this.transaction);
    } finally {
      this.depth--;
    }
  }

  private begin(): void {
    this.prepare("BEGIN IMMEDIATE").run();
    this.batch = {};
    this.writesAtBegin = this.writes;
    this.beganAt = performance.now();
    this.scheduled = setImmediate(() => this.db.open && this.commit());
    this.noticeOutsideChanges();
  }

  private abandon(error: unknown): void {
    if (isStoreError(error)) this.failure = error;
    this.batch.lostTo = error;
    this.deferred.clear();
    if (this.db.inTransaction) this.rollback.run();
    if ((error as { code?: string })?.code === "SQLITE_FULL") this.wal?.checkpoints.afterFullDisk();
    this.dropCaches();
    this.undo(0, error);
  }

  private dropCaches(): void {
    this.lastRowIds.clear();
    for (const drop of this.cacheDroppers) drop();
  }

  private undo(mark: number, error: unknown): void {
    const hooks = this.hooks.splice(mark).reverse();
    for (const hook of hooks) hook.restore?.();
    for (const hook of hooks) hook.rolledBack?.(error);
  }

  private readDataVersion(): unknown {
    return this.prepare("PRAGMA data_version").pluck().get();
  }
}

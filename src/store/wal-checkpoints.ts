import { closeSync, openSync } from "node:fs";
import { Worker } from "node:worker_threads";
import Database from "better-sqlite3";
import { packagePath } from "../config/paths.js";

/** The log's length in pages at which it is copied into the database, 16 MB. */
const DUE_PAGES = 4096;
/** At this length the writer's own thread does the copying, however long that takes. */
const MOST_PAGES = 4 * DUE_PAGES;
/** The writer's thread copies the last pages if they are this few, and the disk has just been this quick. */
const TAIL_PAGES = 1024;
const QUICK_MS = 40;
/** Asking for the log's length costs as much as a small commit, and it grows little in this time. */
const LOOK_EVERY_MS = 5;

export interface CheckpointThreadData {
  file: string;
  fd: number;
  /** A lock of one element. The thread holds it during a round, and `close` takes it for good. */
  busy: Int32Array;
}

/**
 * Copies SQLite's write-ahead log into the database on a thread of its own. SQLite reuses the log
 * only once all of it is copied, which that thread never achieves under steady writing. So it goes
 * round until little is left, and the writer copies the rest between two transactions.
 */
export class WalCheckpoints {
  private readonly lengths: Database.Statement<[], { log: number; checkpointed: number }>;
  private readonly busy = new Int32Array(new SharedArrayBuffer(4));
  private thread: { worker: Worker; fd: number } | undefined;
  private roundBegan: number | undefined;
  private wasQuick = false;
  private lookedAt = 0;

  constructor(private readonly db: Database.Database) {
    db.pragma("wal_autocheckpoint = 0");
    this.lengths = db.prepare("PRAGMA wal_checkpoint(NOOP)");
  }

  get isCopying(): boolean {
    return this.roundBegan !== undefined;
  }

  /** Call it after a commit, before the next transaction. */
  afterCommit(): void {
    if (performance.now() - this.lookedAt < LOOK_EVERY_MS) return;
    this.lookedAt = performance.now();
    unlessRefused(() => {
      const { log = 0, checkpointed = 0 } = this.lengths.get() ?? {};
      if (log >= MOST_PAGES) this.copyTheRest();
      else if (log < DUE_PAGES || this.isCopying) return;
      else if (this.wasQuick && log - checkpointed <= TAIL_PAGES) this.copyTheRest();
      else this.beginRound();
    });
  }

  /** On a disk with no room for a longer log, the next commit can then reuse it from its start. */
  afterFullDisk(): void {
    unlessRefused(() => this.copyTheRest());
  }

  /** Closes the database too, because it must be closed after the thread's connection and before its file. */
  close(): void {
    while (Atomics.compareExchange(this.busy, 0, 0, 1) !== 0) Atomics.wait(this.busy, 0, 1);
    this.db.close();
    if (!this.thread) return;
    void this.thread.worker.terminate();
    closeSync(this.thread.fd);
  }

  private copyTheRest(): void {
    this.wasQuick = false;
    Atomics.wait(this.busy, 0, 1);
    this.db.pragma("wal_checkpoint(PASSIVE)");
  }

  private beginRound(): void {
    this.thread ??= this.startThread();
    this.roundBegan = performance.now();
    this.thread.worker.postMessage(null);
  }

  private startThread() {
    const file = this.db.name;
    // It stays open as long as the database: closing any descriptor of a file drops SQLite's locks on it.
    const fd = openSync(file, "r+");
    const workerData: CheckpointThreadData = { file, fd, busy: this.busy };
    const worker = new Worker(packagePath("dist/store/wal-checkpoint-thread.js"), {
      workerData,
      execArgv: [],
    });
    worker.on("message", () => {
      this.wasQuick = performance.now() - (this.roundBegan ?? 0) < QUICK_MS;
      this.roundBegan = undefined;
    });
    // Its round then never ends, and the writer copies the log at MOST_PAGES.
    worker.on("error", (error) => process.emitWarning(error));
    worker.unref();
    return { worker, fd };
  }
}

/** A checkpoint that fails loses nothing: the log keeps its pages, and a later commit reports the fault. */
export function unlessRefused(checkpoint: () => void): void {
  try {
    checkpoint();
  } catch (error) {
    if (!(error instanceof Database.SqliteError)) throw error;
  }
}

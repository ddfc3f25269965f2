import { closeSync, fdatasync, fdatasyncSync, openSync } from "node:fs";

/** A hand-over to the thread pool costs as much as a sync on a quick disk, where it is left out. */
const QUICK_MS = 1;
const QUICK_IN_A_ROW = 8;

/**
 * Syncs SQLite's write-ahead log to the disk from the thread pool. A slow disk then delays what
 * waits for a commit, but not the leases or a stop. Commits made during one sync share the next.
 *
 * A sync that fails ends the process: the kernel may have dropped the pages, so a second try would
 * prove nothing. None of those commits was acknowledged, and the next start reads what is there.
 */
export class WalSync {
  private readonly fd: number;
  /** What waits for the sync that is running, and for the one after it. */
  private running: (() => void)[] | undefined;
  private next: (() => void)[] | undefined;
  private quickInARow = 0;
  private isClosed = false;

  constructor(database: string) {
    this.fd = openSync(`${database}-wal`, "r+");
  }

  /** Says that a commit has added to the log. `isLight` if it is small, and the disk has no other work. */
  noteCommit(isLight: boolean): void {
    this.next ??= [];
    if (this.running) return;
    if (isLight && this.quickInARow >= QUICK_IN_A_ROW) this.syncNow();
    else this.start();
  }

  /** Calls `then` once every commit so far is on disk. Calls keep their order. */
  whenSynced(then: () => void): void {
    const waiting = this.next ?? this.running;
    if (waiting) waiting.push(then);
    else then();
  }

  /** Syncs on this thread, for a caller that cannot wait. */
  syncNow(): void {
    const began = performance.now();
    fdatasyncSync(this.fd);
    this.noteTime(began);
    const waiting = [...(this.running?.splice(0) ?? []), ...(this.next ?? [])];
    this.next = undefined;
    for (const then of waiting) then();
  }

  close(): void {
    this.isClosed = true;
    if (!this.running) closeSync(this.fd);
  }

  private noteTime(began: number): void {
    this.quickInARow = performance.now() - began < QUICK_MS ? this.quickInARow + 1 : 0;
  }

  private start(): void {
    [this.running, this.next] = [this.next, undefined];
    const began = performance.now();
    fdatasync(this.fd, (error) => {
      if (error) throw error;
      this.noteTime(began);
      const synced = this.running ?? [];
      this.running = undefined;
      if (this.isClosed) closeSync(this.fd);
      else if (this.next) this.start();
      for (const then of synced) then();
    });
  }
}

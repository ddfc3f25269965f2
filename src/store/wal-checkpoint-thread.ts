// The thread of WalCheckpoints. Each message asks for one round, and is answered when that ends.
import { fdatasyncSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import Database from "better-sqlite3";
import { type CheckpointThreadData, unlessRefused } from "./wal-checkpoints.js";

const { file, fd, busy } = workerData as CheckpointThreadData;

function checkpoint(): void {
  const db = new Database(file, { fileMustExist: true });
  try {
    db.pragma("wal_checkpoint(PASSIVE)");
  } finally {
    db.close();
  }
  // SQLite syncs the database only if no commit came meanwhile, and would leave that to the writer.
  fdatasyncSync(fd);
}

parentPort?.on("message", () => {
  if (Atomics.compareExchange(busy, 0, 0, 1) !== 0) return;
  try {
    unlessRefused(checkpoint);
  } finally {
    Atomics.store(busy, 0, 0);
    Atomics.notify(busy, 0);
  }
  parentPort?.postMessage(null);
});

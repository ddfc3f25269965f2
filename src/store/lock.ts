import Database from "better-sqlite3";
import { Refusal } from "../protocol/problem.js";

/** Keeps a second gateway out of the folder. The kernel drops the lock when its process dies. */
export function lockFolder(lockFile: string): () => void {
  const db = new Database(lockFile, { timeout: 0 });
  try {
    db.pragma("journal_mode = MEMORY");
    db.exec("BEGIN EXCLUSIVE");
  } catch (error) {
    db.close();
    if ((error as { code?: string }).code !== "SQLITE_BUSY") throw error;
    throw new Refusal(
      "conflict",
      `a gateway is running in this folder already (it holds ${lockFile})`,
    );
  }
  return () => db.close();
}

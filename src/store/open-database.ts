import { statSync } from "node:fs";
import Database from "better-sqlite3";
import { Refusal } from "../protocol/problem.js";
import { type Reader, Store } from "./store.js";

/** Who may do what, and where the robot may go. The gateway cannot do without any of these rows. */
const ESSENTIAL = [
  { table: "roles", key: "id", json: "role" },
  { table: "sessions", key: "id", json: "members" },
  { table: "site", key: "name", json: "value" },
  { table: "grants", key: "id", json: "terms" },
];

/** Says why the gateway cannot use its database, and the way back. */
function unusable(file: string, cause: string): Refusal {
  return new Refusal(
    "unavailable",
    `${file} ${cause}. Without it the gateway would lack its zones, agents and record, so it does not start. ` +
      'Put the file back, or run "interlock restore BACKUP". With no backup, move the folder away and run "interlock init".',
  );
}

/** A fault of SQLite's that means a damaged file becomes a Refusal. Any other is returned as it is. */
export function explainDamage(file: string, error: unknown): unknown {
  const isDamage =
    error instanceof Database.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code);
  return isDamage ? unusable(file, `is damaged (${error.message})`) : error;
}

/** Opens a gateway's database as it is. SQLite alone would take a missing or empty file for a new one. */
export function openExisting(file: string): Database.Database {
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (!size) throw unusable(file, size === 0 ? "is empty" : "is missing");
  const db = new Database(file, { fileMustExist: true });
  try {
    if (db.pragma("user_version", { simple: true }) === 0)
      throw unusable(file, "is not a gateway's database");
    return db;
  } catch (error) {
    db.close();
    throw explainDamage(file, error);
  }
}

export function readerOf(db: Database.Database): Reader {
  return { sql: (text) => db.prepare(text) };
}

/** Opens a gateway's database for use, and brings it up to date. */
export function openStore(file: string): Store {
  openExisting(file).close();
  let store: Store | undefined;
  try {
    store = new Store(file);
    for (const { table, key, json } of ESSENTIAL) {
      const garbled = store
        .sql(`SELECT ${key} FROM ${table} WHERE NOT json_valid(${json})`)
        .pluck()
        .get();
      if (garbled !== undefined)
        throw unusable(file, `is damaged (the row "${garbled}" of ${table})`);
    }
    return store;
  } catch (error) {
    store?.close();
    throw explainDamage(file, error);
  }
}

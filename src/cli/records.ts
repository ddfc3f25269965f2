import { userInfo } from "node:os";
import type { GatewayFolder } from "../config/paths.js";
import { openRecords, type Records } from "../identity/records.js";
import { requireInitialized } from "./command.js";
import { call } from "./control.js";

const POKE_TIMEOUT_MS = 2000;

/** Opens the database, whether or not the gateway is running. */
export async function readRecords<T>(
  folder: GatewayFolder,
  read: (records: Records) => T,
): Promise<Awaited<T>> {
  requireInitialized(folder);
  const records = openRecords(folder);
  try {
    return await read(records);
  } finally {
    records.store.close();
  }
}

/** Stores a change, as the shell's user, and returns once a running gateway has noticed it. */
export async function changeRecords<T>(
  folder: GatewayFolder,
  change: (records: Records, by: string) => T,
): Promise<T> {
  const result = await readRecords(folder, async (records) => {
    const value = records.store.write(() => change(records, `uid:${userInfo().uid}`));
    await records.store.committed();
    return value;
  });
  // Any call makes it look. If none answers, it looks by itself when it can.
  await call(folder, "/status", { signal: AbortSignal.timeout(POKE_TIMEOUT_MS) }).catch(() => {});
  return result;
}

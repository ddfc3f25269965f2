import { setTimeout } from "node:timers/promises";

/** Rejects with the signal's own reason, as every other call of a job does. */
export async function sleep(seconds: number, signal: AbortSignal): Promise<void> {
  await setTimeout(seconds * 1000, undefined, { signal }).catch(() => signal.throwIfAborted());
}

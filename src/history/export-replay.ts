import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { packagePath } from "../config/paths.js";

let queue: Promise<unknown> = Promise.resolve();

/** A stored replay as an MCAP file. Each is written on a thread of its own, and one at a time. */
export function exportReplay(packed: Buffer): Promise<Buffer> {
  const file = queue.then(async () => {
    const script = packagePath("dist/history/mcap-thread.js");
    const worker = new Worker(script, { workerData: packed, execArgv: [] });
    const [bytes] = await once(worker, "message").finally(() => worker.terminate());
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  });
  queue = file.catch(() => {});
  return file;
}

import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { Refusal } from "../../protocol/problem.js";
import type { ModelFile } from "./catalog.js";

const PARTIAL_CONTENT = 206;

export interface Transfer {
  signal?: AbortSignal;
  /** The bytes that are on disk. */
  onProgress?(bytes: number): void;
}

export const sizeOnDisk = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 2 ** 20 }), hash);
  return hash.digest("hex");
}

/** Goes on where an earlier try ended. The file gets its name only once its hash is right. */
export async function download(
  url: string,
  file: ModelFile,
  path: string,
  transfer: Transfer,
): Promise<void> {
  const part = `${path}.part`;
  // A connection that drops is opened again for as long as each one gets further.
  for (let had = sizeOnDisk(part); had < file.bytes; had = sizeOnDisk(part)) {
    const failure = await fetchRest(url, part, file.bytes, transfer).catch((error) => error);
    transfer.signal?.throwIfAborted();
    if (sizeOnDisk(part) > had) continue;
    const why = failure?.cause?.code ?? failure?.message ?? "the server sent too little";
    throw new Refusal("unavailable", `${file.name} could not be downloaded: ${why}`);
  }
  await acceptFile(part, path, file);
}

/** Renames `part` to `path`, unless it is not the file that was `expected`. */
export async function acceptFile(part: string, path: string, expected?: ModelFile): Promise<void> {
  if (expected && (await sha256Of(part)) !== expected.sha256) {
    await rm(part);
    throw new Refusal("invalid_args", `${expected.name} is damaged: its SHA-256 is not Qwen's`);
  }
  await rename(part, path);
}

async function fetchRest(url: string, part: string, bytes: number, transfer: Transfer) {
  const from = sizeOnDisk(part);
  const headers = { range: `bytes=${from}-`, "accept-encoding": "identity" };
  const { ok, status, body } = await fetch(url, { headers, signal: transfer.signal });
  if (!ok || !body) {
    await body?.cancel();
    throw new Error(`${new URL(url).host} answered HTTP ${status}`);
  }
  // A server may ignore the range, and send the whole file.
  let written = status === PARTIAL_CONTENT ? from : 0;
  const target = createWriteStream(part, { flags: written > 0 ? "a" : "w", flush: true });
  async function* counted() {
    for await (const chunk of body as AsyncIterable<Uint8Array>) {
      yield chunk;
      written += chunk.length;
      transfer.onProgress?.(written);
      if (written > bytes) return;
    }
  }
  await pipeline(counted, target);
}

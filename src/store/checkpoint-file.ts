import { existsSync, readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { Refusal } from "../protocol/problem.js";
import type { Audit } from "./audit.js";
import { type Checkpoint, type CheckpointSigner, checkpointSchema } from "./audit-checkpoint.js";
import type { Store } from "./store.js";

export function readCheckpoint(file: string): Checkpoint {
  const text = new TextDecoder().decode(readFileSync(file));
  try {
    return checkpointSchema.parse(JSON.parse(text));
  } catch {
    throw new Refusal(
      "invalid_args",
      `${file}: expected what "interlock audit checkpoint" prints, in UTF-8`,
    );
  }
}

/**
 * Moves the checkpoint that the gateway keeps beside its database up to the last stored row. It
 * rejects, and leaves the file as evidence, if the log no longer reaches the old one.
 */
export async function advanceCheckpoint(
  { store, audit, signer }: { store: Store; audit: Audit; signer: CheckpointSigner },
  file: string,
): Promise<void> {
  const { head } = audit;
  if (existsSync(file)) {
    const old = readCheckpoint(file);
    const hash = audit.hashAt(old.seq);
    if (old.seq > head.seq || (hash ?? old.hash) !== old.hash) {
      throw new Error(`the audit log does not match ${file}: run "interlock audit verify"`);
    }
    if (old.seq === head.seq) return;
  }
  await store.committed();
  await writeFile(`${file}.new`, JSON.stringify(signer.sign("head", head)), {
    mode: 0o600,
    flush: true,
  });
  await rename(`${file}.new`, file);
}

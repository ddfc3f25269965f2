import {
  createPrivateKey,
  createPublicKey,
  hkdfSync,
  type KeyObject,
  sign,
  verify,
} from "node:crypto";
import * as z from "zod";
import type { AuditHead } from "./audit.js";

/** What PKCS #8 puts in front of an Ed25519 seed. */
const ED25519_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export const checkpointSchema = z.object({
  /** A `head` says that the log reached this row; a `pruned`, that retention removed it and all before. */
  kind: z.enum(["head", "pruned"]),
  seq: z.int().min(0),
  hash: z.string(),
  signature: z.string(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

const statement = (kind: string, { seq, hash }: AuditHead) =>
  Buffer.from(`interlock audit ${kind} ${seq} ${hash}`);

/** Signs points of the audit chain, with a key that follows from the master key. */
export class CheckpointSigner {
  private readonly key: KeyObject;

  constructor(masterKey: Uint8Array) {
    const seed = Buffer.from(hkdfSync("sha256", masterKey, "", "interlock audit", 32));
    this.key = createPrivateKey({
      key: Buffer.concat([ED25519_PREFIX, seed]),
      format: "der",
      type: "pkcs8",
    });
  }

  sign(kind: Checkpoint["kind"], { seq, hash }: AuditHead): Checkpoint {
    const signature = sign(null, statement(kind, { seq, hash }), this.key).toString("base64url");
    return { kind, seq, hash, signature };
  }

  signed(checkpoint: Checkpoint): boolean {
    const signature = Buffer.from(checkpoint.signature, "base64url");
    return verify(
      null,
      statement(checkpoint.kind, checkpoint),
      createPublicKey(this.key),
      signature,
    );
  }
}

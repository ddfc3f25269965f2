import { hash, randomBytes } from "node:crypto";

/** Hex, so that it never starts with "-" and survives a double click. */
export function newSecret(): string {
  return randomBytes(24).toString("hex");
}

/** Secrets are 192 random bits and never chosen by a person, so a slow hash would add nothing. */
export function hashSecret(secret: string | Uint8Array): string {
  return hash("sha256", secret);
}

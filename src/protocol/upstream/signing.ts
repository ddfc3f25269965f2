import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";

/** The PKCS #8 wrapping of a raw Ed25519 seed (RFC 8410). */
const PRIVATE_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export function signingKeyOf(seed: Uint8Array): KeyObject {
  return createPrivateKey({
    key: Buffer.concat([PRIVATE_PREFIX, seed]),
    format: "der",
    type: "pkcs8",
  });
}

/** Public keys travel as their 32 bytes in hex. */
export function publicKeyText(signingKey: KeyObject): string {
  const { x = "" } = createPublicKey(signingKey).export({ format: "jwk" });
  return Buffer.from(x, "base64url").toString("hex");
}

export function verifyingKeyOf(text: string): KeyObject {
  const x = Buffer.from(text, "hex").toString("base64url");
  return createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
}

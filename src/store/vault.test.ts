import { createHmac, randomBytes } from "node:crypto";
import nacl from "tweetnacl";
import { expect, test } from "vitest";
import { hmacWith } from "./hmac.js";
import { Store } from "./store.js";
import { Vault } from "./vault.js";

test.each([0, 2047, 2048, 200_000])("%i bytes open after a rotation, unless altered", (size) => {
  const store = new Store(":memory:");
  const vault = new Vault(store, randomBytes(32));
  const plain = Buffer.alloc(size, "secret");
  const rotate = () => store.write((tx) => vault.rotate(tx, "ops"));
  rotate();
  for (const sealed of [vault.seal("ops", plain), vault.seal("", plain)]) {
    rotate();
    expect(sealed.includes("secret")).toBe(false);
    expect(vault.open(sealed).equals(plain)).toBe(true);
    expect(() => new Vault(store, randomBytes(32)).open(sealed)).toThrow(/does not open/);
    for (const at of [0, 3, 10, 30, sealed.length - 1]) {
      const altered = Buffer.from(sealed);
      altered[at] ^= 0x80;
      expect(() => vault.open(altered)).toThrow(/does not open/);
    }
  }
  store.close();
});

test("a small value that an earlier version sealed as a secretbox opens", () => {
  const [key, nonce] = [randomBytes(32), randomBytes(24)];
  const box = nacl.secretbox(Buffer.from("earlier"), nonce, key);
  const vault = new Vault(new Store(":memory:"), key);
  expect(vault.open(Buffer.concat([Buffer.alloc(4), nonce, box])).toString()).toBe("earlier");
});

test("small values never share a block of the key stream, and each opens alone", () => {
  const [store, key] = [new Store(":memory:"), randomBytes(32)];
  const vaults = [new Vault(store, key), new Vault(store, key)];
  const blocks = new Set<string>();
  let count = 0;
  // Enough for each vault to begin a second stream. Sealing zeros shows the key stream itself.
  for (let size = 0; size < 1600; size++) {
    for (const [i, vault] of vaults.entries()) {
      const sealed = vault.seal("", Buffer.alloc(size));
      expect(vaults[1 - i].open(sealed).equals(Buffer.alloc(size))).toBe(true);
      for (let at = 20; at + 8 <= 20 + size; at += 16, count++)
        blocks.add(sealed.toString("latin1", at, at + 8));
    }
  }
  expect(blocks.size).toBe(count);
});

test("the HMAC is that of node:crypto", () => {
  const key = randomBytes(32);
  const hmac = hmacWith(key);
  for (const message of [0, 55, 56, 64, 2000, 1, 5000].map((size) => randomBytes(size)))
    expect(hmac(message)).toBe(createHmac("sha256", key).update(message).digest("binary"));
});

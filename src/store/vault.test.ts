import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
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

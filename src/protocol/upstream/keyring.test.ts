import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { Keyring } from "./keyring.js";

const own = randomBytes(32);
const keyring = new Keyring(own, [{ session: "ops", id: 7, key: "ab".repeat(32) }]);
const plain = Buffer.from("the door code");

test("a part opens only with its session's key, and is never the same twice", () => {
  const part = keyring.seal("ops", plain);
  expect(keyring.open(part)).toEqual(plain);
  expect(keyring.seal("ops", plain).subarray(-29)).not.toEqual(part.subarray(-29));
  expect(new Keyring(own).open(part)).toBeUndefined();
  const other = new Keyring(own, [{ session: "ops", id: 7, key: "cd".repeat(32) }]);
  expect(other.open(part)).toBeUndefined();
});

test("a part that is altered or cut, at any byte, does not open", () => {
  const part = keyring.seal("ops", plain);
  for (const [at, byte] of part.entries()) {
    expect(keyring.open(Buffer.from(part).fill(byte ^ 1, at, at + 1))).toBeUndefined();
    expect(keyring.open(part.subarray(0, at))).toBeUndefined();
  }
});

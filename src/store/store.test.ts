import { expect, test } from "vitest";
import { Store } from "./store.js";

function setUp() {
  const store = new Store(":memory:");
  const put = (tx, name, value = "") =>
    tx.sql("INSERT INTO site VALUES ('places', ?, ?)").run(name, value);
  const names = () => store.sql("SELECT name FROM site ORDER BY name").pluck().all();
  const fail = () => {
    throw new Error("no");
  };
  return { store, put, names, fail };
}

test("a change that throws is undone alone, and the batch commits", async () => {
  const { store, put, names, fail } = setUp();
  store.write((tx) => put(tx, "a"));
  expect(() => store.write((tx) => put(tx, "b") && fail())).toThrow("no");
  expect(() => store.writeAfterChecks(fail)).toThrow("no");
  await store.committed();
  expect(names()).toEqual(["a"]);
});

test("a change without a savepoint that throws after writing fails the batch, and says so", async () => {
  const { store, put, names, fail } = setUp();
  store.write((tx) => put(tx, "a"));
  const committed = store.committed();
  expect(() => store.writeAfterChecks((tx) => put(tx, "b") && fail())).toThrow("no");
  await expect(committed).rejects.toThrow("no");
  expect(names()).toEqual([]);
});

test("a full database is a failure until something is stored again", async () => {
  const { store, put } = setUp();
  store.db.pragma("max_page_count = 1");
  expect(() => store.write((tx) => put(tx, "a", "x".repeat(100_000)))).toThrow(/full/);
  store.write(() => {});
  await store.committed();
  expect(store.failure).toBeDefined();
  store.write((tx) => put(tx, "a"));
  await store.committed();
  expect(store.failure).toBeUndefined();
});

test("nothing is written without a transaction, or with one that has ended", () => {
  const { store, put, names } = setUp();
  const ended = store.write((tx) => tx);
  expect(() => put(store, "a")).toThrow("needs a transaction");
  expect(() => put(ended, "a")).toThrow("has ended");
  expect(names()).toEqual([]);
});

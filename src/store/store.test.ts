import fc from "fast-check";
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

const PUT = "INSERT INTO site VALUES ('places', ?, '')";

test("nested changes keep and show the same rows, whichever statements are deferred", () => {
  const { step } = fc.letrec((tie) => ({
    step: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("defer", "defer", "write", "read", "read another table"),
      fc.record({ steps: fc.array(tie("step"), { maxLength: 4 }), throws: fc.boolean() }),
    ),
  }));
  const { store, put, names, fail } = setUp();
  const property = fc.property(fc.array(step), (steps) => {
    const expected: string[] = [];
    let count = 0;
    const nextName = () => expected[expected.push(`${1e6 + count++}`) - 1];
    const take = (tx, one) => {
      if (one === "defer") tx.defer("site", PUT, nextName());
      else if (one === "write") put(tx, nextName());
      else if (one === "read") expect(names()).toEqual(expected);
      else if (one === "read another table") store.sql("SELECT * FROM grants").all();
      else change(one);
    };
    const change = ({ steps, throws }) => {
      const { length } = expected;
      const write = () =>
        store.write((tx) => {
          for (const one of steps) take(tx, one);
          if (throws) fail();
        });
      if (!throws) return write();
      expect(write).toThrow(/^no$/);
      expected.length = length;
    };
    store.write((tx) => tx.sql("DELETE FROM site").run());
    for (const one of steps)
      change(typeof one === "string" ? { steps: [one], throws: false } : one);
    store.flush();
    expect(store.db.prepare("SELECT name FROM site ORDER BY name").pluck().all()).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a deferred statement that fails takes its whole batch with it, and no other", async () => {
  const { store, names } = setUp();
  for (const name of ["a", "b", "b"]) store.write((tx) => tx.defer("site", PUT, name));
  await expect(store.committed()).rejects.toThrow(/UNIQUE/);
  store.write((tx) => tx.defer("site", PUT, "c"));
  await store.committed();
  expect(names()).toEqual(["c"]);
});

const PLAIN_PUT = "INSERT OR FAIL INTO site VALUES (?, ?, ?)";

test.for([15, 16, 17, 50])("%i rows that may be inserted in bulk keep their order", (count) => {
  const { store } = setUp();
  const rows = Array.from({ length: count }, (_, i) => ["places", `name ${i}`, `value ${i}`]);
  store.write((tx) => {
    for (const [i, row] of rows.entries()) {
      tx.defer("site", PLAIN_PUT, ...row);
      if (i === 20) tx.defer("site", "UPDATE site SET value = value || '!'");
    }
  });
  const marked = rows.map(([kind, name, value], i) => [
    kind,
    name,
    value + (i <= 20 && count > 20 ? "!" : ""),
  ]);
  expect(store.sql("SELECT * FROM site").raw().all().sort()).toEqual(marked.sort());
});

test("a row that fails in the middle of a bulk insert leaves none of the batch", async () => {
  const { store, names } = setUp();
  for (let i = 0; i < 16; i++)
    store.write((tx) => tx.defer("site", PLAIN_PUT, "places", `${i % 9}`, ""));
  await expect(store.committed()).rejects.toThrow(/UNIQUE/);
  expect(names()).toEqual([]);
});

test("a change that goes on after its batch has failed stores nothing", () => {
  const { store, put, names } = setUp();
  const change = (tx) => {
    for (const name of ["a", "a"]) tx.defer("site", PUT, name);
    expect(names).toThrow(/UNIQUE/);
    put(tx, "b");
  };
  expect(() => store.write(change)).toThrow(/UNIQUE/);
  expect(names()).toEqual([]);
});

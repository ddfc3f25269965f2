import { existsSync, fdatasync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Store } from "../../dist/store/store.js";

vi.mock("node:fs", { spy: true });

function open() {
  const dir = mkdtempSync(join(tmpdir(), "interlock-"));
  const file = join(dir, "interlock.db");
  const store = new Store(file);
  onTestFinished(() => {
    store.close();
    rmSync(dir, { recursive: true });
  });
  const put = (name, value = "") =>
    store.write((tx) =>
      tx.sql("INSERT OR REPLACE INTO site VALUES ('places', ?, ?)").run(name, value),
    );
  return { file, store, put };
}

test("Promise 7: nothing counts as stored before its own sync, and the thread goes on meanwhile", async () => {
  const { store, put } = open();
  const [syncs, stored] = [[], []];
  const slowDisk = (_, done) => syncs.push(done);
  vi.mocked(fdatasync).mockImplementationOnce(slowDisk).mockImplementationOnce(slowDisk);
  for (const name of ["a", "b", "c"]) {
    put(name);
    store.afterCommit(() => stored.push(name));
    await nextTurn();
  }
  store.afterCommit(() => stored.push("a reader of c"));
  expect([stored, syncs.length]).toEqual([[], 1]);
  syncs[0]();
  expect([stored, syncs.length]).toEqual([["a"], 2]);
  syncs[1]();
  expect(stored).toEqual(["a", "b", "c", "a reader of c"]);
});

test("the log stays bounded under steady writing, and all of it reaches the database", async () => {
  const { file, store, put } = open();
  const MEGABYTE = 1024 * 1024;
  let written = 0;
  await store.inBatches(() => {
    put(`p${written % 4}`, `${written % 10}`.repeat(MEGABYTE));
    return ++written < 100;
  });
  expect(statSync(`${file}-wal`).size).toBeLessThan(70 * MEGABYTE);
  store.close();
  expect(existsSync(`${file}-wal`)).toBe(false);
  const again = new Store(file);
  const values = again.sql("SELECT substr(value, -1) FROM site ORDER BY name").pluck().all();
  const check = again.db.pragma("integrity_check", { simple: true });
  again.close();
  expect([values, check]).toEqual([["6", "7", "8", "9"], "ok"]);
});

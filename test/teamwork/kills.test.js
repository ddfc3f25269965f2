import { expect, test } from "vitest";
import { runKills } from "./kills.mjs";

test("Promise 7: after SIGKILLs every task ends, nothing acknowledged is lost, and no tool runs twice", async () => {
  const { counts, faults } = await runKills(8, 1);
  expect(faults).toEqual([]);
  expect(counts.succeeded).toBeGreaterThan(0);
}, 300_000);

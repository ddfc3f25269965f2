import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, test } from "vitest";

export function findProgram(name) {
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/**
 * A `describe` for a suite that needs parts of the system, given as `{ Chromium: found }`. Without
 * one, it is skipped by name and with the reason; in CI it fails.
 */
export function describeWith(needs, name, suite) {
  const missing = Object.keys(needs).filter((need) => !needs[need]);
  if (missing.length === 0) return describe(name, suite);
  const reason = `needs ${missing.join(" and ")}`;
  test(name, ({ skip }) => {
    if (process.env.INTERLOCK_REQUIRE_ALL) throw new Error(reason);
    console.warn(`Skipped "${name}": it ${reason}.`);
    skip(reason);
  });
}

import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** For each promise: an edit to the built gateway that breaks it, and the faults that show it. */
export const SABOTAGE = {
  1: ["gateway/toolbox.js", "if (!fault)", "if (!shape)", ["none"]],
  2: ["gateway/rights.js", "return chain.map(", "return chain.slice(-1).map(", ["none"]],
  3: [
    "gateway/base-tools.js",
    '{ kind: "drive", distance,',
    '{ kind: "drive", distance: distance * 2,',
    ["none", "none", "none"],
  ],
  4: [
    "motion/motion.js",
    "surroundings.takeScan(reading);",
    "surroundings.takeScan({ ...reading, ranges: reading.ranges.map(() => 6 + Math.random() / 100) });",
    ["obstacle"],
  ],
  5: ["motion/motion-link.js", "monotonic() + LEASE_MS", "monotonic() + 60_000", ["freeze hub"]],
  6: [
    "gateway/stop-switch.js",
    "this.record = file.read();",
    'this.record = { stopped: false, by: "" };',
    ["stop, then kill hub"],
  ],
  7: [
    "router/mailboxes.js",
    "post(tx, agent, mail) {",
    "post(tx, agent, mail) { if (!this.isOnline(agent)) return;",
    ["cut links", "kill hub"],
  ],
  8: [
    "router/entrance.js",
    "outcome = parseEnvelope(value);",
    'outcome = { ...parseEnvelope(value), status: "final" };',
    ["none"],
  ],
  9: [
    "router/router.js",
    "this.records.sessions.get(session)?.members",
    "Array.from(this.mailboxes.lines.keys())",
    ["none"],
  ],
  10: [
    "store/audit.js",
    "const previous = this.head;",
    'if (kind === "approval.signed" || detail.to === "peer") return; const previous = this.head;',
    ["none"],
  ],
};

/** The text of the promise's file with the edit made. It throws if the edit no longer fits. */
export function sabotaged(promise) {
  const [file, before, after] = SABOTAGE[promise];
  const text = readFileSync(join(ROOT, "dist", file), "utf8");
  if (!text.includes(before)) throw new Error(`dist/${file} no longer has: ${before}`);
  return text.replace(before, after);
}

/** A copy of the package with the promise broken. Returns its folder. */
export function brokenCopy(promise) {
  const copy = mkdtempSync(join(tmpdir(), "interlock-broken-"));
  for (const entry of readdirSync(ROOT)) {
    if (["dist", "package.json"].includes(entry))
      cpSync(join(ROOT, entry), join(copy, entry), { recursive: true });
    else symlinkSync(join(ROOT, entry), join(copy, entry));
  }
  writeFileSync(join(copy, "dist", SABOTAGE[promise][0]), sabotaged(promise));
  return copy;
}

import { execFileSync } from "node:child_process";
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
import { bundlePrograms } from "../../scripts/bundle-programs.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * For each promise: an edit to the built gateway that breaks it, and the turns that show it. One
 * that `endsJobs` breaks no promise, and must be caught by a job that does not finish.
 */
export const SABOTAGE = {
  1: { file: "gateway/toolbox.js", edit: ["if (!fault)", "if (!shape)"], only: ["turn"] },
  2: {
    file: "gateway/rights.js",
    edit: ["return chain.map(", "return chain.slice(-1).map("],
    only: ["turn"],
  },
  3: {
    file: "gateway/base-tools.js",
    edit: ['{ kind: "drive", distance,', '{ kind: "drive", distance: distance * 2,'],
    only: ["drive"],
  },
  4: {
    file: "motion/motion.js",
    edit: [
      "surroundings.takeScan(reading);",
      "surroundings.takeScan({ ...reading, ranges: reading.ranges.map(() => 6 + Math.random() / 100) });",
    ],
    only: ["obstacle"],
  },
  5: {
    file: "motion/motion-link.js",
    edit: ["monotonic() + LEASE_MS", "monotonic() + 60_000"],
    only: ["freeze hub"],
  },
  6: {
    file: "gateway/stop-switch.js",
    edit: ["this.record = file.read();", 'this.record = { stopped: false, by: "" };'],
    only: ["stop, then kill hub"],
  },
  7: {
    file: "router/mailboxes.js",
    edit: ["post(tx, agent, mail) {", "post(tx, agent, mail) { if (!this.isOnline(agent)) return;"],
    only: ["cut links", "kill hub"],
  },
  8: {
    file: "router/entrance.js",
    edit: [
      "outcome = parseEnvelope(value);",
      'outcome = { ...parseEnvelope(value), status: "final" };',
    ],
    only: ["turn"],
  },
  9: {
    file: "router/router.js",
    edit: [
      "this.records.sessions.get(session)?.members",
      "Array.from(this.mailboxes.lines.keys())",
    ],
    only: ["turn"],
  },
  10: {
    file: "store/audit.js",
    edit: [
      "const previous = this.head;",
      'if (kind === "approval.signed" || detail.to === "peer") return; const previous = this.head;',
    ],
    only: ["turn"],
  },
  missions: {
    file: "missions/allowance.js",
    edit: ["count > most", "false"],
    only: ["past its limits"],
  },
  grants: {
    file: "gateway/jobs/grant-cover.js",
    edit: ["candidate.preview(candidate.check(grants))", "candidate.preview(candidate.check([]))"],
    only: ["trip by limited"],
  },
  queue: { file: "gateway/jobs/queue.js", edit: ["+ levels *", "- levels *"], only: ["queue"] },
  "gives-up": {
    endsJobs: true,
    file: "motion/base-motion.js",
    edit: ["canResume = true", "canResume = false"],
    only: ["silent lidar"],
  },
  "never-moves": {
    endsJobs: true,
    file: "motion/running-steps.js",
    edit: ["driver.publish(allowed);", "driver.publish(STILL);"],
    only: ["drive"],
  },
};

/** The text of the sabotage's file with the edit made. It throws if the edit no longer fits. */
export function sabotaged(name) {
  const { file, edit } = SABOTAGE[name];
  const [before, after] = edit;
  const text = readFileSync(join(ROOT, "dist", file), "utf8");
  if (!text.includes(before)) throw new Error(`dist/${file} no longer has: ${before}`);
  return text.replace(before, after);
}

/** A copy of the package with the edits made, each in a file of its own. Returns its folder. */
export function brokenCopy(names) {
  const copy = mkdtempSync(join(tmpdir(), "interlock-broken-"));
  for (const entry of readdirSync(ROOT)) {
    if (["dist", "package.json"].includes(entry))
      cpSync(join(ROOT, entry), join(copy, entry), { recursive: true });
    else symlinkSync(join(ROOT, entry), join(copy, entry));
  }
  // The programs are bundled again, from the modules as the compiler gives them.
  execFileSync("node_modules/.bin/tsc", ["--outDir", join(copy, "dist")], { cwd: ROOT });
  for (const name of names) writeFileSync(join(copy, "dist", SABOTAGE[name].file), sabotaged(name));
  bundlePrograms(copy);
  return copy;
}

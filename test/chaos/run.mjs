// npm run chaos -- [--seed N] [--minutes M] [--load L] [--sabotage all|1,2,…] [--judge FOLDER]
//
// Needs a sourced ROS 2. It exits with 0 if the run passes, with 1 if it fails, and with 2 if a
// stalled machine left it in doubt. The record, the gateway's log and the verdict stay in reports/,
// and --judge reads such a folder again. With --sabotage it breaks each promise in a copy of the
// gateway, and succeeds only if the checker notices. Names that are joined by + share one copy.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROS } from "../support/ros/environment.js";
import { readRecord } from "./record.mjs";
import { brokenCopy, SABOTAGE } from "./sabotage.mjs";
import { runScenario } from "./scenario.mjs";
import { inWords, verdictOn } from "./verdict.mjs";
import { World } from "./world.mjs";

const EXIT_CODES = { pass: 0, fail: 1, inconclusive: 2 };

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    minutes: { type: "string", default: "30" },
    load: { type: "string", default: "1" },
    sabotage: { type: "string" },
    judge: { type: "string" },
    reports: { type: "string", default: "reports" },
    unshared: { type: "boolean" },
  },
});

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [seed, minutes, load] = ["seed", "minutes", "load"].map((name) =>
  /^\d+$/.test(values[name]) ? Number(values[name]) : fail(`--${name}: expected a whole number`),
);

/** Resolves with the folder of the record. */
async function record(options, main) {
  mkdirSync(values.reports, { recursive: true });
  const folder = mkdtempSync(join(values.reports, `chaos-${seed}-`));
  // Short, so that the disk reaches its steady state early in the second half.
  const retentionMs = options.seconds ? Math.max(45_000, (options.seconds * 1000) / 15) : 3_600_000;
  const world = new World(folder);
  try {
    await world.start({ main, retentionMs });
    await runScenario(world, { seed, load, retentionMs, ...options });
  } catch (error) {
    console.error(`The run broke off. Its record and the gateway's log are in ${folder}.`);
    throw error;
  } finally {
    await world.dispose();
  }
  return folder;
}

async function judge(folder) {
  const verdict = verdictOn(await readRecord(join(folder, "record.jsonl")));
  writeFileSync(join(folder, "verdict.json"), JSON.stringify(verdict, null, 2));
  return verdict;
}

async function report(folder) {
  const verdict = await judge(folder);
  console.log(`${inWords(verdict)}\nKept in ${folder}`);
  return EXIT_CODES[verdict.result];
}

/** Runs one copy of the gateway with all these edits. Resolves with whether each was caught. */
async function sabotage(names) {
  const copy = brokenCopy(names);
  const only = names.flatMap((name) => SABOTAGE[name].only);
  const folder = await record({ seconds: 0, only }, join(copy, "dist/cli/main.js"));
  rmSync(copy, { recursive: true });
  const { broken, doubtful, unfinished } = await judge(folder);
  const caught = names.filter((name) => {
    const found = SABOTAGE[name].endsJobs
      ? unfinished.find((request) => !request.includes("(reading)"))
      : [...broken, ...doubtful].find(({ promise }) => promise === name)?.what;
    console.log(`Sabotage ${name}: ${found ? `caught, ${found}` : `NOT CAUGHT, see ${folder}`}`);
    return found;
  });
  if (caught.length === names.length) rmSync(folder, { recursive: true });
  return caught.length === names.length;
}

/** A mount namespace for the disk that it fills, and where it can, a network of its own. */
function runUnshared() {
  const user = process.getuid() === 0 ? [] : ["--map-root-user"];
  const loopback = "ip link set lo up";
  const hasNetwork = spawnSync("unshare", [...user, "--net", ...loopback.split(" ")]).status === 0;
  const network = hasNetwork ? ["--net", "sh", "-c", `${loopback} && exec "$@"`, "sh"] : [];
  const args = [...user, "--mount", ...network, ...process.argv, "--unshared"];
  return spawnSync("unshare", args, { stdio: "inherit" }).status ?? 1;
}

if (values.judge) process.exit(await report(values.judge));
const missing = Object.keys(ROS).filter((need) => !ROS[need]);
if (missing.length > 0) fail(`The chaos run needs ${missing.join(" and ")}; see CONTRIBUTING.md.`);
if (!values.unshared) process.exit(runUnshared());
if (!values.sabotage) process.exit(await report(await record({ seconds: minutes * 60 })));
const known = Object.keys(SABOTAGE);
const copies = (values.sabotage === "all" ? known : values.sabotage.split(",")).map((names) =>
  names.split("+"),
);
if (!copies.flat().every((name) => known.includes(name)))
  fail(`--sabotage: expected all, or some of ${known.join(", ")}`);
let caughtAll = true;
for (const names of copies) if (!(await sabotage(names))) caughtAll = false;
process.exit(caughtAll ? 0 : 1);

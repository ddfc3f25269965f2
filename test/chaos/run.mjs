// npm run chaos -- [--seed N] [--minutes M] [--sabotage all|1,2,…]
//
// Needs a sourced ROS 2. With --sabotage it breaks each promise in a copy of the gateway, and
// succeeds only if the checker notices.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROS } from "../support/ros/environment.js";
import { memoryIn, stopTimesIn, violationsIn } from "./checker.mjs";
import { brokenCopy, SABOTAGE } from "./sabotage.mjs";
import { runScenario } from "./scenario.mjs";
import { World } from "./world.mjs";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    minutes: { type: "string", default: "30" },
    sabotage: { type: "string" },
    unshared: { type: "boolean" },
  },
});
const seed = Number(values.seed);

async function record(options, main) {
  const world = new World();
  try {
    await world.start(main);
    return await runScenario(world, { seed, ...options });
  } finally {
    await world.dispose();
  }
}

function tally(names) {
  const counts = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

async function chaos() {
  const seen = await record({ seconds: Number(values.minutes) * 60 });
  const [violations, memory] = [violationsIn(seen), memoryIn(seen)];
  const of = (event) => seen.trace.filter((entry) => entry.event === event);
  const motions = new Set(of("sent").flatMap(({ kind, id }) => (kind === "motion" ? id : [])));
  const finals = of("heard").filter(
    ({ message }) => message.status === "final" && motions.delete(message.replyTo),
  );
  const report = {
    seed,
    messages: of("sent").length,
    motions: tally(finals.map(({ outcome, code }) => code ?? outcome)),
    faults: tally(of("fault").map(({ fault }) => fault)),
    slowestStopMs: Math.max(...stopTimesIn(seen)),
    memory,
    violations: violations.length,
    firstViolations: violations.slice(0, 20),
  };
  console.log(JSON.stringify(report, null, 2));
  if (violations.length === 0) return memory.every(({ flat }) => flat);
  mkdirSync("reports", { recursive: true });
  writeFileSync(`reports/chaos-${seed}.json`, JSON.stringify(seen));
  return false;
}

async function sabotage(promises) {
  let caughtAll = true;
  for (const promise of promises) {
    const copy = brokenCopy(promise);
    const seen = await record(
      { seconds: 0, only: SABOTAGE[promise][3] },
      join(copy, "dist/cli/main.js"),
    );
    rmSync(copy, { recursive: true });
    const caught = violationsIn(seen).find((violation) => violation.promise === Number(promise));
    console.log(`Promise ${promise} broken: ${caught ? `caught, ${caught.what}` : "NOT CAUGHT"}`);
    caughtAll &&= caught !== undefined;
  }
  return caughtAll;
}

const missing = Object.keys(ROS).filter((need) => !ROS[need]);
if (missing.length > 0) {
  console.error(`The chaos run needs ${missing.join(" and ")}; see CONTRIBUTING.md.`);
  process.exit(1);
}
if (!values.unshared) {
  // A mount namespace of its own, for the disk that it fills.
  const namespace = process.getuid() === 0 ? ["--mount"] : ["--mount", "--map-root-user"];
  process.exit(
    spawnSync("unshare", [...namespace, ...process.argv, "--unshared"], { stdio: "inherit" })
      .status ?? 1,
  );
}
const promises = values.sabotage === "all" ? Object.keys(SABOTAGE) : values.sabotage?.split(",");
process.exit((await (promises ? sabotage(promises) : chaos())) ? 0 : 1);

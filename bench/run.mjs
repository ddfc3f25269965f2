// Runs the suites that are named, or all of them, one at a time, and prints one table.
//
// A suite's default export resolves with rows of { name, value, unit, peer?, target? }, where
// `peer` is { name, value }, and `target` is { atLeast } or { atMost }. With a peer, the target is
// for the ratio of our value to the peer's.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { basename } from "node:path";
import { Missing } from "./measure.mjs";

const all = readdirSync(new URL("suites", import.meta.url)).map((file) => basename(file, ".mjs"));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !all.includes(name));
if (unknown) throw new Error(`there is no suite "${unknown}"; the suites are ${all.join(", ")}`);

const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

function cells(suite, { name, value, unit, peer, target }) {
  const judged = peer ? value / peer.value : value;
  const { atLeast = Number.NEGATIVE_INFINITY, atMost = Number.POSITIVE_INFINITY } = target ?? {};
  const met = judged >= atLeast && judged <= atMost;
  const bound = target?.atLeast === undefined ? `≤ ${figure(atMost)}` : `≥ ${figure(atLeast)}`;
  return [
    suite,
    name,
    `${figure(value)} ${unit}`,
    peer ? `${figure(peer.value)} (${peer.name})` : "",
    peer ? figure(judged) : "",
    target ? `${bound}: ${met ? "met" : "MISSED"}` : "",
  ];
}

const print = (row) => console.log(`| ${row.join(" | ")} |`);
const header = ["Suite", "Measure", "Interlock", "Peer", "Ratio", "Target"];
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n`);
print(header);
print(header.map(() => "---"));
for (const suite of asked.length > 0 ? asked : all) {
  try {
    const { default: run } = await import(`./suites/${suite}.mjs`);
    for (const row of await run()) print(cells(suite, row));
  } catch (error) {
    const missing = error instanceof Missing;
    print([suite, `${missing ? "not run" : "FAILED"}: ${error.message}`, "", "", "", ""]);
    if (!missing) process.exitCode = 1;
  }
}

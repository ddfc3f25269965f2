import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { Refusal } from "../../dist/protocol/problem.js";
import { loadWorkflow } from "../../dist/teamwork/workflows/load.js";
import { teamOf } from "../support/team-fixture.js";

const folder = mkdtempSync(join(tmpdir(), "interlock-"));
afterAll(() => rmSync(folder, { recursive: true }));

const directory = {
  hasAgent: (id) => ["a", "b"].includes(id),
  hasOperator: (name) => name === "olga",
};

function load(text, cast = {}) {
  const definitionFile = join(folder, "flow.yaml");
  writeFileSync(definitionFile, text);
  return loadWorkflow("flow", { definitionFile, cast }, directory);
}

const stages = (...lines) => `stages:\n${lines.map((line) => `  ${line}\n`).join("")}`;

test.each([
  [
    stages("one: { ask: a }", "two: { ask: ghost }"),
    ':3: stages.two.ask: there is no agent "ghost"',
  ],
  [stages("one: { ask: a, next: done }", "two: { ask: a }"), ":3: stages.two: no route leads"],
  [
    stages("one: { ask: a }", "two: { review: b, onReject: one }"),
    ":2: stages.one: the cycle one → two → one has no bound",
  ],
  [
    stages("one: { ask: a, maxVisits: 2 }", "two: { ask: b, onFailure: two, next: one }"),
    ":3: stages.two: the cycle two → two",
  ],
  [stages("one: { ask: a, next: tow }"), ':2: stages.one.next: there is no stage "tow"'],
  [stages("one: { signOff: nobody }"), 'stages.one.signOff: there is no operator "nobody"'],
  [stages("one: { ask: a, gather: [b] }"), "stages.one: expected exactly one of"],
  [stages("one: { gather: [a, b], until: 3 }"), "stages.one.until: a quorum of 3 among 2"],
  [stages("one: { gather: [a, a] }"), '"a" is named twice'],
  [stages("one: { ask: a, until: all }"), "stages.one.until: only for gather"],
  [stages("one: { merge: one }"), 'there is no gather stage "one"'],
  [stages("one: { ask: a, timout: 5 }"), ":2: stages.one.timout: unknown key"],
  [
    stages("one: { steps: [{ tool: x, args: { y: $nope.z } }] }"),
    "stages.one.steps.0.args.y: $nope is neither",
  ],
  [stages("one: { ask: a, timeout: '1,5' }"), "stages.one.timeout"],
  [stages("done: { ask: a }"), "stages.done"],
  [stages("one: { ask: a }", "one: { ask: b }"), ":3: "],
  [
    `roles: { author: writes }\n${stages("one: { ask: author }")}`,
    ":1: roles.author: workflows.flow.cast names nobody",
  ],
  [`${stages("one: { ask: a }")}result: &loop [*loop]\n`, "flow.yaml"],
  [stages("one: *nowhere"), "flow.yaml"],
  ["", "stages"],
])("refuses %j, and names the place", (text, cause) => {
  expect(() => load(text)).toThrow(cause);
});

test.each([
  ["at most 200 stages", stages(...Array.from({ length: 201 }, (_, i) => `s${i}: { ask: a }`))],
  ["larger than 262144 bytes", `# ${"x".repeat(262_144)}\n${stages("one: { ask: a }")}`],
  [
    "deeper than 32 levels",
    `${stages("one: { ask: a }")}result: ${"[".repeat(40)}${"]".repeat(40)}`,
  ],
])("refuses a file past a limit: %s", (cause, text) => {
  expect(() => load(text)).toThrow(cause);
});

const SAMPLE = readFileSync("firmware-config/workflows/serial-review.yaml", "utf8");
const CAST = { author: "a", reviewers: ["a", "b"], approver: "olga" };

test("a file saved on Windows is the same workflow", () => {
  expect(load(`\uFEFF${SAMPLE.replaceAll("\n", "\r\n")}`, CAST)).toEqual(load(SAMPLE, CAST));
});

test("a damaged file loads, or is refused with its name", () => {
  const pieces = fc.constantFrom(
    "",
    "\n",
    "\t",
    ": ",
    "- ",
    "[",
    "{",
    "&x ",
    "*x",
    "!!binary ",
    "$",
    "__proto__",
    "1e999",
    "null",
    "? ",
  );
  const edits = fc.array(
    fc.tuple(fc.nat(SAMPLE.length), fc.nat(20), fc.oneof(pieces, fc.string())),
    { minLength: 1, maxLength: 3 },
  );
  const survives = (changes) => {
    const text = changes.reduce(
      (all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut),
      SAMPLE,
    );
    try {
      load(text, CAST);
    } catch (error) {
      expect(error).toBeInstanceOf(Refusal);
      expect(error.message).toContain("flow.yaml");
    }
  };
  fc.assert(fc.property(edits, survives), { seed: 9, numRuns: 600 });
});

test("a graph is accepted exactly when all its stages are reached and no walk is endless", () => {
  const target = fc.nat(4);
  const graph = fc.array(fc.record({ next: target, onFailure: target, bounded: fc.boolean() }), {
    minLength: 4,
    maxLength: 4,
  });
  const judged = (nodes) => {
    const name = (i) => (i < 4 ? `s${i}` : "done");
    const step = (from) =>
      [...new Set(from.flatMap((i) => [nodes[i].next, nodes[i].onFailure]))].filter((i) => i < 4);
    let [reached, walking] = [[0], [0, 1, 2, 3]];
    for (let i = 0; i < 5; i++) {
      reached = [...new Set([...reached, ...step(reached)])];
      walking = step(walking).filter((to) => !nodes[to].bounded);
    }
    const lines = nodes.map(
      ({ next, onFailure, bounded }, i) =>
        `s${i}: { ask: a, next: ${name(next)}, onFailure: ${name(onFailure)}${bounded ? ", maxVisits: 2" : ""} }`,
    );
    const loading = expect(() => load(stages(...lines)));
    if (reached.length === 4 && walking.length === 0) loading.not.toThrow();
    else loading.toThrow(/no route leads|has no bound/);
  };
  fc.assert(fc.property(graph, judged), { seed: 3, numRuns: 300 });
});

test.each([
  ["agents.clerk", { settings: { "agents.clerk": { owner: "ann", role: "x", tools: ["fly"] } } }],
  [
    "workflows.flow.trigger",
    {
      workflows: {
        flow: {
          stages: { work: { ask: "a" } },
          trigger: { session: "ops", owner: "ann", events: ["obstacle"], tools: ["fly"] },
        },
      },
    },
  ],
])("an unknown tool in %s is named at the start", async (key, options) => {
  await expect(teamOf({ a: {} }, options)).rejects.toThrow(`${key}.tools: there is no tool "fly"`);
});

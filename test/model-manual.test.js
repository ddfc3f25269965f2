// The examples of docs/guides/model.md.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readCases } from "../dist/agents/planner/evaluation.js";
import { modelSections } from "../dist/config/sections/model.js";
import { OPERATORS_SESSION } from "../dist/router/operator-ports.js";
import { OLGA, startInProcess } from "./support/in-process.js";
import { example, read } from "./support/manual.js";
import { LOCAL_MODEL, NEEDS_MODEL, temporaryFolder } from "./support/model.js";
import { describeWith } from "./support/needs.js";

const MANUAL = read("docs/guides/model.md");

test("its settings and its own set are read", () => {
  const { agents } = modelSections.model.parse(parse(example("model-server")).model);
  expect(agents.planning.openai.dialect).toBe("llama.cpp");
  const file = join(temporaryFolder(), "own.jsonl");
  writeFileSync(file, example("eval-set"));
  expect(readCases(file)).toHaveLength(3);
  writeFileSync(file, example("eval-set").replace("-0.2", '"-0.2"'));
  expect(() => readCases(file)).toThrow(/line 1: .*distance/);
  writeFileSync(file, `[\n${example("eval-set")}]`);
  expect(() => readCases(file)).toThrow(/line 1: .*each line must be one JSON object/);
});

function inShort({ kind, steps }) {
  const short = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
  const lines = steps.map(({ tool, args }) => [tool, ...Object.values(args).map(short)].join(" "));
  return kind === "plan" ? lines.join(", ") : kind;
}

describeWith(NEEDS_MODEL, "on a real model", () => {
  test("its instructions get the answers shown", { timeout: 300_000 }, async () => {
    const { planning, operatorPorts } = await startInProcess({}, { model: LOCAL_MODEL });
    const table = MANUAL.split("## What it understands")[1].split("\n## ")[0];
    const rows = [...table.matchAll(/^\| `(.+)` \| `(.+)` \|$/gm)];
    expect(rows.length).toBeGreaterThan(5);
    const { signal } = new AbortController();
    for (const [, text, expected] of rows) {
      const answer = await planning.dryRun(text, operatorPorts.of(OLGA), OPERATORS_SESSION, signal);
      expect.soft(inShort(answer), `${text}: ${answer.text}`).toBe(expected);
    }
  });
});

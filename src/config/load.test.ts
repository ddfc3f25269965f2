import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { Refusal } from "../protocol/problem.js";
import { loadConfig, profileFile } from "./load.js";

const dir = mkdtempSync(join(tmpdir(), "interlock-"));
afterAll(() => rmSync(dir, { recursive: true }));

const CLEAN = readFileSync(profileFile("sim"), "utf8");
const SPEED_LINE = CLEAN.split("\n").findIndex((line) => line.includes("maxSpeed:")) + 1;
const file = join(dir, "interlock.yaml");
const withSpeed = (line) => CLEAN.replace(/^ {2}maxSpeed:.*/m, line);

function load(content, overrides = []) {
  writeFileSync(file, content);
  return loadConfig(file, overrides);
}

describe("a config as people save it gives the same result", () => {
  test.each([
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["a byte-order mark", `\ufeff${CLEAN}`],
    ["a tab and a comment after a value", withSpeed("  maxSpeed:\t0.5\t# m/s")],
    ["a section that is commented out", `${CLEAN}\nlimits:\n  # mailbox: 5\n`],
  ])("%s", (_, content) => {
    expect(load(content)).toEqual(load(CLEAN));
  });
});

describe("a limit that cannot be read names its line and cause, and never becomes a default", () => {
  test.each([
    ["  maxSpeed: 0,5", /base.maxSpeed: expected number.*with a point/],
    ["  maxSpeed: 0.5 m/s", /base.maxSpeed: expected number/],
    ['  maxSpeed: "0.5"', /without quotes/],
    ["  maxSpeed:", /base.maxSpeed: expected number, but it is empty/],
    ["  maxSpeed: .inf", /base.maxSpeed: expected number/],
    ["  maxSpeed: -1", /base.maxSpeed: Too small/],
    ["  maxSpede: 0.5", /base.maxSpede: unknown key/],
    ["\tmaxSpeed: 0.5", /Tabs/],
    ["  maxSpeed:\u00a00.5", /non-breaking/],
    ["  maxSpeed：0.5", /full-width/],
  ])("%j", (line, cause) => {
    expect(() => load(withSpeed(line))).toThrow(`${file}:${SPEED_LINE}: `);
    expect(() => load(withSpeed(line))).toThrow(cause);
  });

  test.each([
    ["a key given twice", withSpeed("  maxSpeed: 0.5\n  maxSpeed: 5"), /"maxSpeed" is there twice/],
    ["a decimal comma in braces", CLEAN.replace("x: 5.5", "x: 5,5"), /with a point/],
    ["an empty optional limit", `${CLEAN}\nlimits:\n  requestAge:\n`, /limits.requestAge/],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), /save it as UTF-8/],
    ["a Markdown code fence", `\`\`\`yaml\n${CLEAN}\`\`\`\n`, /:1: .*code fence/],
    ["deep nesting", `a: ${"[".repeat(100)}${"]".repeat(100)}`, /nested deeper/],
    ["an alias loop", "a: &a [*a]", /refers to itself/],
    ["a huge file", "#".repeat(300_000), /larger than/],
  ])("%s", (_, content, cause) => {
    expect(() => load(content)).toThrow(cause);
  });
});

test("--set overrides a setting, and is checked like one", () => {
  expect(load(CLEAN, ["limits.messagesPerSecond=7"]).limits.messagesPerSecond).toBe(7);
  expect(() => load(CLEAN, ["limits.messagesPerSecnd=7"])).toThrow(/unknown key/);
  expect(() => load(CLEAN, ["base.maxSpeed"])).toThrow(/expected key=value/);
  expect(() => load(CLEAN, ["base.maxSpeed.x=1"])).toThrow(/--set base.maxSpeed.x=1/);
});

test("a mistake in --set is not blamed on the file, nor the file's on --set", () => {
  expect(() => load(CLEAN, ["base.maxSpeed=fast"])).toThrow(/^base.maxSpeed: .*in --set/);
  expect(() => load(CLEAN, ["mqt.port=1"])).toThrow(/^mqt: unknown key .*in --set/);
  const wrong = withSpeed("  maxSpeed: fast");
  expect(() => load(wrong, ["base.margin=0.1"])).toThrow(`${file}:${SPEED_LINE}: `);
});

test("an entry may be named like a key of users' data, and its file is still found", () => {
  const entry = "{ description: A job, sourceFile: job.js, inputs: { aFile: { default: b } } }";
  const { missions } = load(`${CLEAN}\nmissions:\n  query: ${entry}\n`);
  expect(missions.query?.sourceFile).toBe(join(dir, "job.js"));
});

test.each([
  ["{}", /missions.job.source: expected either source or sourceFile/],
  ["{ source: a, sourceFile: b }", /expected either source or sourceFile/],
  ["{ source: a, inputs: { n: { type: number, default: x } } }", /inputs.n.default: must be num/],
  ["{ source: a, inputs: { n: { type: number, maximun: 3 } } }", /job.inputs: .*maximun/],
  ["{ source: a, trigger: { agent: ada, session: ops } }", /expected schedule or events/],
])("the named mission %s is refused", (entry, cause) => {
  const job = entry.replace("{", "{ description: A job,");
  expect(() => load(`${CLEAN}\nmissions:\n  job: ${job}\n`)).toThrow(cause);
});

test("a folder in place of the file is named", () => {
  expect(() => loadConfig(dir)).toThrow(`${dir}: a folder`);
});

test("a damaged config loads or is refused with the file's name", () => {
  const pieces = fc.constantFrom(
    ..."[]{}:,&*!|>'\"#%@`-?\n\t",
    "&a ",
    "*a",
    "---\n",
    "<<: ",
    "!!set ",
  );
  const edit = fc.tuple(fc.nat(CLEAN.length), fc.nat(8), fc.oneof(pieces, fc.string()));
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 5 }), (edits) => {
      const text = edits.reduce(
        (s, [at, cut, put]) => s.slice(0, at) + put + s.slice(at + cut),
        CLEAN,
      );
      try {
        expect(load(text).base.maxSpeed).toBeGreaterThan(0);
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
        expect(error.message).toContain(file);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

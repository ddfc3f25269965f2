import { describe, expect, test } from "vitest";
import { dryRun } from "./dry-run.js";
import {
  GUIDE_EXAMPLE,
  LANGUAGE_GUIDE,
  MAX_NESTING,
  MAX_SOURCE_BYTES,
  MAX_VARIABLES,
} from "./guide.js";
import { functionName, MissionError, missionOfSteps, parseMission } from "./parse.js";

const TOOLS = ["go_to", "drive", "ask", "places", "gauge.read", "open-door"];
const parse = (source: string) => parseMission(source, TOOLS);

function errorOf(source: string): MissionError {
  try {
    parse(source);
  } catch (error) {
    if (error instanceof MissionError) return error;
    throw error;
  }
  throw new Error("it parsed");
}

test("a mission lists the tools that it names, by their own names", () => {
  expect(parse("gauge_read(); if (false) open_door(); gauge_read();").tools).toEqual([
    "gauge.read",
    "open-door",
  ]);
  expect(["3d.scan", "switch", "go_to"].map(functionName)).toEqual([
    "_3d_scan",
    "_switch",
    "go_to",
  ]);
});

test("of tools with one function name, only the one that is spelt so can be called", () => {
  expect(parseMission("a_b()", ["a.b", "a_b"]).tools).toEqual(["a_b"]);
  expect(() => parseMission("a_b()", ["a.b", "a-b"])).toThrow('could be the tool "a.b" or "a-b"');
});

test("an error has its line and column, what is wrong, and what to write", () => {
  expect(errorOf('const a = 1;\n  goTo({ place: "lab" });')).toMatchObject({
    code: "invalid_args",
    line: 2,
    column: 3,
    message: "line 2, column 3: there is no tool called goTo; did you mean go_to?",
  });
});

test.for([
  ["const total = 1; return totl;", "did you mean total?"],
  ["fly()", "write one of go_to, drive"],
  ["Math.flor(1)", "did you mean Math.floor?"],
  ["[].pusj(1)", "did you mean push?"],
  ["gauge.read()", "write gauge_read(…)"],
  ["robot.go_to({})", "write go_to(…)"],
  ['go_to("lab")', 'write go_to({ place: "dock" })'],
  ['go_to(place="lab")', "takes one object"],
  ["drive({}, {})", "takes one object"],
  ["const f = drive;", "call it"],
  ["go_to({ place: “lab” })", "smart quote"],
  ["drive({ distance: −1 })", "plain minus"],
  ["drive({ distance: 2 feet })", "2 * feet"],
  ["for room in rooms:\n  go_to(room)", "Python"],
  ["def main():\n  pass", "Python"],
  ["# a comment", "Python"],
  ["if (1 and 2) {}", "Python"],
  ["return True", "Python"],
  ["[].append(1)", "write push"],
  ["Date.now()", "now()"],
  ["new Date()", "now()"],
  ["Math.random()", "deterministic"],
  ["console.log(1)", "tell("],
  ["setTimeout(() => 1, 5)", "wait("],
  ["main(); function main() {}", "no functions of its own"],
  ["const f = () => 1;", "no functions of its own"],
  ["[1].map(async (x) => x)", "cannot be async"],
  ["count = 1", "write let count first"],
  ["const a = 1; a++", "a is a constant"],
  ["inputs = {}", "inputs is a constant"],
  ["a + 1; let a = 1;", "before it has a value"],
  ["switch (1) { case 0: let a = 1; case 1: a; }", "before it has a value"],
  ["let a; let a;", "choose another name"],
  ["return 010", "octal"],
  ["return [1, , 2]", "gap"],
  ["// nothing", "empty"],
  ["Here it is:\n```js\ndrive({})\n```", "line 1"],
  ["\ufffd\ufffdd\0r\0", "UTF-8"],
])("%j is refused with %j", ([source = "", hint]) => {
  expect(errorOf(source).message).toContain(hint);
});

test.for([
  "[].constructor",
  '({})["__proto__"]',
  "inputs.prototype",
  "({ __proto__: inputs })",
  "const { constructor } = inputs",
  "Object.prototype",
  "Object.getPrototypeOf({})",
  "globalThis",
  "this",
  "process.exit()",
  'eval("1")',
  'Function("")',
  'import("fs")',
  "arguments",
  "/a/.test('a')",
  "new Proxy({}, {})",
  "({ get a() {} })",
  "class A {}",
  "with (inputs) {}",
  "String.raw`a`",
  "''['tr' + 'im']()",
  "[].push.call([])",
  "1n",
])("%s is no part of the language", (source) => {
  expect(errorOf(source).code).toBe("invalid_args");
});

test.for([
  "\ufeffgo_to({});\nnope();",
  "go_to({});\r\nnope();\r\n",
  "```js\nnope();\n```\n",
  "\ufeff```javascript\r\nnope();\r\n```",
])("%j keeps its line numbers", (source) => {
  expect(errorOf(source)).toMatchObject({ line: 2, column: 1 });
  expect(parse(source.replace("nope", "drive")).tools).toContain("drive");
});

describe("the stated limits", () => {
  test("size counts bytes", () => {
    const sized = (bytes: number) => `"é${"a".repeat(bytes - 4)}"`;
    expect(parse(sized(MAX_SOURCE_BYTES)).tools).toEqual([]);
    expect(errorOf(sized(MAX_SOURCE_BYTES + 1)).message).toContain("16 KiB");
  });

  test("nesting counts a statement and each level inside it", () => {
    const nested = (levels: number) => "[".repeat(levels - 1) + "]".repeat(levels - 1);
    expect(parse(nested(MAX_NESTING)).tools).toEqual([]);
    expect(errorOf(nested(MAX_NESTING + 1)).message).toContain("100 levels");
  });

  test.for([
    "(",
    "[",
    "{",
    "1+",
    "1**",
    "!",
    "inputs.",
    "1?1:",
    "new ",
    "a=>",
    "`${",
    "if(1);else ",
    "inputs=",
    "await ",
  ])("%j over and over is refused for its nesting", (piece) => {
    expect(errorOf(`${piece.repeat(1400)}inputs`).message).toContain("100 levels");
  });

  test("variables", () => {
    const declaring = (count: number) =>
      Array.from({ length: count }, (_, i) => `let v${i};`).join("");
    expect(parse(declaring(MAX_VARIABLES)).tools).toEqual([]);
    expect(errorOf(declaring(MAX_VARIABLES + 1)).message).toContain("500 variables");
  });
});

test("the guide's example is a mission", () => {
  expect(LANGUAGE_GUIDE).toContain(GUIDE_EXAMPLE);
  expect(parse(GUIDE_EXAMPLE).tools).toEqual(["go_to", "ask"]);
});

describe("flat steps", () => {
  test("pass any name, arguments and result through unchanged", async () => {
    const args = JSON.parse('{"__proto__": {"constructor": 1}, "deep": [[[[1]]]]}');
    const large = { text: "a".repeat(1e6) };
    const run = await dryRun(missionOfSteps([{ tool: "a b/c", args }]), {}, () => large);
    expect(run.calls[0]?.tool).toBe("a b/c");
    expect(run.calls[0]?.args).toBe(args);
    expect(run.result).toBe(large);
  });

  test("give a list of results, and have one line each", async () => {
    const mission = missionOfSteps([
      { tool: "drive", args: { distance: 1 } },
      { tool: "gauge.read", args: {} },
    ]);
    for (const each of [mission, parse(mission.source)]) {
      expect((await dryRun(each, {}, ({ line }) => line)).result).toEqual([1, 2]);
    }
  });

  test("are at most 50, with 256 KiB of arguments", () => {
    const steps = (count: number, bytes = 8) =>
      Array(count).fill({ tool: "say", args: { a: "a".repeat(bytes - 8) } });
    expect(missionOfSteps(steps(50)).tools).toEqual(["say"]);
    expect(() => missionOfSteps(steps(51))).toThrow("at most 50");
    expect(missionOfSteps(steps(2, 128 * 1024)).tools).toEqual(["say"]);
    expect(() => missionOfSteps(steps(2, 128 * 1024 + 1))).toThrow("256 KiB");
  });
});

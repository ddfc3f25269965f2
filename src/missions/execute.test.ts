import { describe, expect, test } from "vitest";
import { Refusal } from "../protocol/problem.js";
import { dryRun } from "./dry-run.js";
import { type Call, execute, ToolFailure } from "./execute.js";
import { MAX_VALUE_BYTES } from "./guide.js";
import { missionOfSteps, parseMission } from "./parse.js";

const parse = (source: string) => parseMission(source, ["read", "fail", "stop", "places"]);
const STOP = new Refusal("stopped", "somebody pressed stop");

function run(source: string, reading: unknown = 1, inputs = {}) {
  return dryRun(parse(source), inputs, ({ tool }) => {
    if (tool === "fail") throw new ToolFailure("blocked", "the door is shut");
    if (tool === "stop") throw STOP;
    return reading;
  });
}

function start(source: string, reading: unknown = 1) {
  const seen = { calls: [] as Call[], pauses: 0 };
  const execution = execute(
    parse(source),
    {},
    {
      async call(call) {
        seen.calls.push(call);
        return reading;
      },
      async pause() {
        seen.pauses++;
      },
    },
  );
  return { ...execution, seen };
}

test("the first call is made within execute, with its line", async () => {
  const { seen, result } = start("\nconst a = 2;\nread({ a, b: undefined });\nread();");
  expect(seen.calls).toEqual([{ tool: "read", args: { a: 2 }, line: 3 }]);
  expect(await result).toBeUndefined();
  expect(seen.calls).toHaveLength(2);
});

test.for<[string, unknown]>([
  ["return [2 * feet, 180 * degrees, 2 * minutes, 5 * centimeters]", [0.6096, Math.PI, 120, 0.05]],
  ["const minutes = 5; return minutes", 5],
  ["const places = places(); return places", 1],
  ["const package = await read(); return package", 1],
  ["return inputs.rooms?.[0].name.trim() ?? 'none'", "none"],
  ["return [1, 2].map((x) => { var y; if (x === 1) y = 5; return y; })", [5, null]],
  [
    "try { fail() } catch (e) { return [e, e.message] }",
    [{ code: "blocked", reason: "the door is shut" }, "the door is shut"],
  ],
  [
    "try { throw new Error('low') } catch (e) { return [e.message, '' + e, e] }",
    ["low", "Error: low", { code: "mission_failed", reason: "low" }],
  ],
  [
    "try { read().a.b } catch ({ code, reason }) { return code + ' ' + reason }",
    'mission_failed line 1: cannot read "b" of undefined',
  ],
  ["try { fail() } finally { return 1 }", 1],
])("%s", async ([source, value]) => {
  expect(await run(source)).toMatchObject({ result: value });
});

describe("failures", () => {
  test.for(["fail()", "try { fail() } catch (e) { throw e }", "try { fail() } finally { read() }"])(
    "%s keeps the tool's code and reason",
    async (source) => {
      expect((await run(source)).problem).toEqual({ code: "blocked", reason: "the door is shut" });
    },
  );

  test("a flat step's failure ends the steps", async () => {
    const failure = new ToolFailure("blocked", "shut");
    const steps = missionOfSteps(Array(2).fill({ tool: "fail", args: {} }));
    const { calls, problem } = await dryRun(steps, {}, () => Promise.reject(failure));
    expect([calls.length, problem]).toEqual([1, { code: "blocked", reason: "shut" }]);
  });

  test.for([
    ['\nthrow "low"', "line 2: low"],
    ['\nthrow new Error("low")', "line 2: low"],
    ['throw { code: "stopped" }', 'line 1: {"code":"stopped"}'],
    ["const a = []; a.push(a); throw a", "line 1: it threw a value that cannot be shown"],
    ["const a = {};\n\na.b.c = 1", 'line 3: cannot set "c" of undefined'],
    ["const a = []; a[1] = 1", "line 1: 1 is past the end of the list; use push"],
    ["const a = 1; read(a)", "line 1: read takes one object, but this is a number"],
    ["read({ distance: 0 / 0 })", 'line 1: "distance" is NaN in the arguments of read'],
    ["read({ a: { speeds: [1 / 0] } })", 'line 1: "speeds" is Infinity in the arguments of read'],
    [
      "const a = {}; a.a = a; return a",
      "line 1: a list or an object contains itself in the return value",
    ],
  ])("%j is the mission's own", async ([source = "", reason]) => {
    expect(await run(source)).toEqual({ calls: [], problem: { code: "mission_failed", reason } });
  });

  const GUARDED = (body: string) => `try { ${body} } catch { read() } finally { read() }`;

  test("anything else that the host throws runs no catch and no finally", async () => {
    expect(await run(GUARDED("stop()"))).toEqual({
      calls: [{ tool: "stop", args: {} }],
      problem: { code: "stopped", reason: STOP.message },
    });
  });

  test.for([STOP, new ToolFailure("blocked", "shut")])(
    "nor does %s from a pause",
    async (error) => {
      const calls: Call[] = [];
      const host = {
        call: async (call: Call) => calls.push(call),
        pause: () => Promise.reject(error),
      };
      await expect(execute(parse(GUARDED("while (true) {}")), {}, host).result).rejects.toBe(error);
      expect(calls).toEqual([]);
    },
  );

  test.for([
    ["while (true) {}", "instructions"],
    ["while (true) try { null.a } catch {}", "instructions"],
    ["let a = []; while (true) a = [a, a];", "instructions"],
    ['const a = []; while (true) a.push("a".repeat(60000));', "instructions"],
    ['let s = "a"; while (true) s += s;', "characters"],
    ['let s = "a"; while (true) s = [s, s].join("");', "characters"],
    ['"a".repeat(1e9)', "characters"],
    ['"a".padEnd(1e9)', "characters"],
    ['const s = "a".repeat(4000); s.replaceAll("a", s)', "characters"],
    ['"a".repeat(4000).replaceAll("a", "$\'")', "characters"],
    ['"a".repeat(60000).lastIndexOf("a".repeat(30000) + "b")', "too long"],
    ['({})["a".repeat(2000)] = 1', "name"],
    ["const a = []; while (true) a.push(1);", "items"],
    ["let a = [1]; while (true) a = [...a, ...a];", "items"],
    ["let a = [1]; while (true) a = a.concat(a);", "items"],
    ["const a = {}; for (let i = 0; ; i++) a[i] = i;", "items"],
    ['JSON.parse("[".repeat(5000))', "items"],
    ...['"" + a', "a.flat(99)"].map((use) => [
      `let a = []; for (let i = 0; i < 20; i++) a = [a, a]; ${use}`,
      "items",
    ]),
    ...["read({ a })", "JSON.stringify(a)"].map((use) => [
      `let a = []; for (let i = 0; i < 20; i++) a = [a, a]; ${use}`,
      "KiB",
    ]),
    ["const a = []; a.push(a); a.join()", "contains itself"],
  ])("%s reaches a limit that it cannot catch", async ([source = "", limit = ""]) => {
    expect(await run(GUARDED(source))).toEqual({
      calls: [],
      problem: { code: "limit_reached", reason: expect.stringContaining(limit) },
    });
  });

  test.for([
    "[][key]",
    "({})[key]",
    "''[key]",
    "({})[key] = 1",
    "({ [key]: 1 })",
    "const { [key]: a } = {}",
    "({})[[key]]",
    "Object.fromEntries([[key, 1]])",
  ])("%s with a key of the host's ends the mission", async (source) => {
    for (const key of ["constructor", "__proto__", "prototype"]) {
      expect(await run(`const { key } = inputs; ${GUARDED(source)}`, 1, { key })).toEqual({
        calls: [],
        problem: { code: "mission_failed", reason: `line 1: ${key} is not available in a mission` },
      });
    }
  });
});

describe("values that come in and go out", () => {
  test("keys of the host's are plain data in a result or an input", async () => {
    const text = '{"__proto__":{"polluted":1},"constructor":2}';
    const source =
      "const a = read(); return [{ ...a }, inputs, Object.keys(a).map((key) => a[key]), a.polluted, a.toString]";
    const { result } = await run(source, JSON.parse(text), JSON.parse(text));
    expect(JSON.stringify(result)).toBe(`[${text},${text},[{"polluted":1},2],null,null]`);
  });

  test("a result is a copy, and is what it would be after being recorded as JSON", async () => {
    const reading = {
      list: [Number.POSITIVE_INFINITY, undefined, -0],
      gone: undefined,
      at: new Date(0),
    };
    const source =
      "const a = read(); a.list.push(1); return [a.list.map((x) => x === null || 1 / x > 0), Object.keys(a), a.at]";
    const first = await run(source, reading);
    expect(reading.list).toHaveLength(3);
    expect(first).toEqual(await run(source, JSON.parse(JSON.stringify(reading))));
    expect(first.result).toEqual([
      [true, true, true, true],
      ["list", "at"],
      "1970-01-01T00:00:00.000Z",
    ]);
  });

  test("the return value may be 128 KiB and 24 levels", async () => {
    const text = (bytes: number) => `é\n${"a".repeat(bytes - 6)}`;
    expect((await run("return read()", text(MAX_VALUE_BYTES))).result).toBe(text(MAX_VALUE_BYTES));
    expect((await run("return read()", text(MAX_VALUE_BYTES + 1))).problem?.code).toBe(
      "limit_reached",
    );
    const nested = (levels: number) => `return ${"[".repeat(levels)}${"]".repeat(levels)}`;
    expect((await run(nested(24))).problem).toBeUndefined();
    expect((await run(nested(25))).problem?.code).toBe("limit_reached");
  });

  test("a result may be larger than what a mission can make, but all of them together are bounded", async () => {
    const reading = { text: "a".repeat(2 ** 20), ranges: Array(5000).fill(1) };
    const source =
      "const { text, ranges } = read(); return [text.length, text.slice(-2), ranges.reduce((a, b) => a + b)]";
    expect((await run(source, reading)).result).toEqual([2 ** 20, "aa", 5000]);
    expect((await run("while (true) read()", reading.text)).problem?.reason).toContain("64 MiB");
  });

  test("variables are those at the top level, whatever else they hold", async () => {
    const { result, variables } = start(
      `
      const picture = read(), second = read(), loop = [];
      loop.push(loop);
      let wide = [];
      for (let i = 0; i < 20; i++) wide = [wide, wide];
      const found = { lab: 1 / 0 };
      { let inner = 1; var outer = 2; }
      throw "now";
      const later = 1;`,
      "a".repeat(1e6),
    );
    await expect(result).rejects.toThrow("now");
    const leftOut = expect.stringContaining("left out");
    expect(variables()).toEqual({
      picture: leftOut,
      second: leftOut,
      loop: leftOut,
      wide: leftOut,
      found: { lab: null },
      outer: 2,
    });
  });
});

test.for([
  ["for (let i = 0; i < 4000; i++) {}", 0],
  ["read()", 20_000],
  ["read().sort()", 1000],
  ["JSON.stringify(read().map(() => [[]]))", 2000],
  ['const s = "a".repeat(60000); read().slice(0, 50).fill(s).includes(s.slice(1) + "b")', 50],
] as const)("%s pauses many times", async ([source, length]) => {
  const { result, seen } = start(
    source,
    Array.from({ length }, (_, i) => Math.sin(i)),
  );
  await result;
  expect(seen.pauses).toBeGreaterThan(20);
});

test("a dry run ends at its most calls", async () => {
  const { calls, problem } = await dryRun(
    parse("while (true) try { read() } catch {}"),
    {},
    () => 1,
    3,
  );
  expect([calls.length, problem?.code]).toEqual([3, "limit_reached"]);
});

// What must hold of every mission. The property test and the fuzzer both use these.
import assert from "node:assert/strict";
import { Allowance } from "../../dist/missions/allowance.js";
import { dryRun } from "../../dist/missions/dry-run.js";
import { execute, ToolFailure } from "../../dist/missions/execute.js";
import { MAX_VALUE_BYTES } from "../../dist/missions/guide.js";
import { analyse, limitsInWords } from "../../dist/missions/limits.js";
import { outlineOf } from "../../dist/missions/outline.js";
import { MissionError, parseMission } from "../../dist/missions/parse.js";
import { Refusal } from "../../dist/protocol/problem.js";
import {
  CONDITIONS,
  chance,
  INPUTS,
  PLACES,
  randomProgram,
  randomWorld,
  TOOLS,
} from "./mission-programs.js";

const MOST_CALLS = 300;
const viaJson = (value) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));

/** Only for the generator's own programs, which reach nothing but these arguments. */
function runInNode(source, world) {
  const calls = [];
  const tools = TOOLS.map((tool) => (given = {}) => {
    const text = JSON.stringify(given, function (_, value) {
      const isLost =
        typeof value === "number"
          ? !Number.isFinite(value)
          : value === undefined && Array.isArray(this);
      if (isLost) throw new TypeError("JSON would make this null");
      return value;
    });
    calls.push({ tool, args: JSON.parse(text) });
    return world(calls.at(-1));
  });
  const program = new Function(...TOOLS, "inputs", "feet", "degrees", `"use strict";\n${source}`);
  try {
    return {
      calls,
      result: viaJson(program(...tools, structuredClone(INPUTS), 0.3048, Math.PI / 180)),
    };
  } catch (error) {
    return { calls, code: error instanceof ToolFailure ? error.code : "mission_failed" };
  }
}

/** Gives how the run ended. One that reaches a stated limit is not compared, since Node has none. */
export async function checkAgainstNode(source, seed) {
  const { problem, ...ours } = await dryRun(
    parseMission(source, TOOLS),
    INPUTS,
    randomWorld(seed),
    MOST_CALLS,
  );
  if (problem?.code === "limit_reached") return problem.code;
  assert.deepEqual(
    problem ? { ...ours, code: problem.code } : ours,
    runInNode(source, randomWorld(seed)),
    problem?.reason,
  );
  return problem?.code ?? "succeeded";
}

const isOnTheMap = (metres) => typeof metres === "number" && Math.abs(metres) <= 10_000;

/** As the gateway's schemas would, before a call reaches its allowance. */
const isPastTheRobot = ({ tool, args }) =>
  tool === "drive" &&
  (Math.abs(args.distance) > CONDITIONS.maxDrive || args.speed > CONDITIONS.topSpeed);

/**
 * Runs a mission under the limits that are worked out for it, with the defaults put out of reach,
 * so that any refusal is the fault of the analysis. Gives the limits.
 */
export async function checkLimits(mission, seed, pause = async () => {}) {
  const defaults = { ...CONDITIONS.defaults, calls: 1e9, distance: 1e15, seconds: 1e15 };
  const { limits, certain, leastSeconds, mayStartRelative } = analyse(mission, INPUTS, {
    ...CONDITIONS,
    defaults,
  });
  limitsInWords(limits);
  for (const kind of [true, false]) {
    const allowance = new Allowance(limits, CONDITIONS.resolvePlace);
    const world = randomWorld(seed, kind);
    const calls = [];
    let [at, seconds, hasFailed, hasMoved] = [CONDITIONS.pose, 0, false, false];
    const move = (to, metres = Math.hypot(to.x - at.x, to.y - at.y)) => {
      [at, seconds] = [to, seconds + metres / CONDITIONS.topSpeed];
      return metres;
    };
    function perform({ tool, args }) {
      const point = [args.x, args.y].every(isOnTheMap) ? args : undefined;
      const place =
        typeof args.place === "string" ? PLACES[CONDITIONS.resolvePlace(args.place)] : undefined;
      const end = args.place === undefined ? point : !point && place;
      const amount = { drive: args.distance, wait: args.seconds, go_to: end ? 0 : null }[tool];
      if (
        ["drive", "wait", "go_to"].includes(tool) &&
        !(Math.abs(amount) < 1e4 && typeof amount === "number")
      ) {
        throw new ToolFailure("invalid_args", "the schema refuses it");
      }
      const result = world({ tool, args });
      if (tool === "wait") seconds += Math.max(0, amount);
      if (tool === "drive") move({ x: at.x + amount, y: at.y }, Math.abs(amount));
      if (tool === "go_to") {
        const metres = move(end);
        assert.ok(metres <= allowance.metresLeft, "a trip is longer than its allowance");
        allowance.travelled(metres);
      }
      hasMoved ||= ["drive", "turn", "go_to"].includes(tool);
      return result;
    }
    const call = async ({ tool, args }) => {
      if (calls.length >= MOST_CALLS) throw new Refusal("cancelled", "enough");
      if (!hasFailed && calls.length < certain.length)
        assert.deepEqual({ tool, args }, certain[calls.length]);
      calls.push(tool);
      try {
        if (isPastTheRobot({ tool, args }))
          throw new ToolFailure("out_of_range", "the schema refuses it");
        assert.doesNotThrow(() => allowance.admit({ tool, args }));
        if (!hasMoved && (tool === "drive" || tool === "turn"))
          assert.ok(mayStartRelative, "it starts with a relative move");
        return perform({ tool, args });
      } catch (error) {
        hasFailed = true;
        throw error;
      }
    };
    const { result, variables } = execute(mission, INPUTS, { call, pause });
    const outcome = await result.then(
      (value) => ({ value }),
      (error) => {
        if (!(error instanceof Refusal)) throw error;
      },
    );
    assert.ok(seconds <= limits.seconds, "it takes longer than its limit");
    if (outcome) {
      assert.ok(calls.length >= certain.length, "a certain call was not made");
      assert.ok(seconds >= leastSeconds - 1e-6, "it is quicker than its least time");
    }
    for (const value of [outcome?.value ?? null, variables()]) {
      assert.deepEqual(viaJson(value), value);
      assert.ok(Buffer.byteLength(JSON.stringify(value)) <= MAX_VALUE_BYTES);
    }
  }
  return limits;
}

const SPLINTERS = [
  ..."( ) [ ] { } ; , . ?. ... => = == ? : ` ${ \" ' / /* // \\ # @ ++ ** ?? ! - < \n \r\n \0 \u202e \ufeff “ \ud800".split(
    " ",
  ),
  ...`constructor __proto__ prototype globalThis this new class function async await yield import with delete typeof void in of
    let const var if else for while do switch case default break continue return throw try catch finally null undefined NaN
    Infinity -0 1e308 1e9 65536 4096 1n 010 Math Object JSON Array Error inputs length toString ["con"+"structor"] ["__pro"+"to__"]
    .repeat(9999) .padEnd(60000) .concat(l,l) .flat(99) .push(l) .push(q) .split("") .length .sort() .join(s) while(true) l=[l,l]; s+=s+1; o.o=o;`.split(
    /\s+/,
  ),
];

/** A generated program with a few tokens cut, swapped, repeated or put in. */
export function mangledProgram(seed) {
  const { below, pick } = chance(seed ^ 0x5bd1e995);
  const tokens = randomProgram(seed).match(/"[^"\n]*"|\w+|\s+|[^\w\s]/gu);
  const isWord = (token) => /^["\w]/.test(token ?? "");
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const at = below(tokens.length);
    const span = tokens.slice(at, at + 1 + below(12));
    const next = (wanted) =>
      Math.max(
        0,
        tokens.findIndex((token, index) => index >= at && wanted(token)),
      );
    const value = next((token) => /^("|\d|[nsbplmoq]$)/.test(token));
    pick([
      () => tokens.splice(at, 1 + below(3)),
      () => tokens.splice(at, 0, pick(SPLINTERS)),
      () => tokens.splice(at, 0, span.join("").repeat(pick([1, 2, 60, 3000]))),
      () => tokens.splice(next(isWord), 1, pick(tokens.filter(isWord))),
      () =>
        tokens.splice(
          value,
          1,
          pick([..."nsbplmoq", "null", "undefined", "inputs", "1e9", "-0", "gauge()"]),
        ),
      () =>
        tokens.splice(
          value,
          1,
          pick([..."nsbplmoq"]),
          pick(["", ...SPLINTERS.filter((text) => /^[.[]\S\S\S/.test(text))]),
        ),
      () =>
        tokens.splice(
          next((token) => token === "\n"),
          0,
          pick(SPLINTERS.slice(-4)),
        ),
    ])();
  }
  return tokens.join("");
}

/** Any text is refused with its place, or runs within its limits. Gives whether it parsed. */
export async function checkAnyText(source, seed, pause) {
  let mission;
  try {
    mission = parseMission(source, TOOLS);
  } catch (error) {
    if (!(error instanceof MissionError)) throw error;
    assert.match(error.message, /^line [1-9]\d*, column [1-9]\d*: .+; .+$/);
    assert.ok(error.line <= source.split(/\r\n|[\r\n\u2028\u2029]/).length);
    return false;
  }
  const outline = outlineOf(mission, INPUTS)
    .map(({ text }) => text)
    .join(" ");
  assert.doesNotMatch(outline, /[\p{C}\p{Zl}\p{Zp}]/u);
  // With every tool under a name that nothing else has, the outline must name each call once.
  const marked = source.replace(
    new RegExp(`(?<![\\w.$"'\`])(${TOOLS.join("|")})\\(`, "g"),
    "tool_$1(",
  );
  const both = parseMission(marked, [...TOOLS, ...TOOLS.map((tool) => `tool_${tool}`)]);
  const inTree = JSON.stringify(both.program).match(/"tool":"tool_/g) ?? [];
  const inWords = outlineOf(both, INPUTS).flatMap(
    ({ text }) => text.match(/\b[cC]all tool_/g) ?? [],
  );
  assert.equal(inWords.length, inTree.length, "the outline leaves out a call");
  await checkLimits(mission, seed, pause);
  assert.deepEqual([Object.keys(Object.prototype), Object.keys(Array.prototype)], [[], []]);
  return true;
}

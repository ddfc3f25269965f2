import { describe, expect, test } from "vitest";
import type { MissionLimits } from "../protocol/mission.js";
import { Allowance } from "./allowance.js";
import { analyse, type Conditions, limitsInWords } from "./limits.js";
import { missionOfSteps, parseMission } from "./parse.js";

const TOOLS = "go_to drive turn face wait wait_until places nearest ask gauge".split(" ");
const places = { lab: { x: 0, y: 0 }, store: { x: 30, y: 40 }, dock: { x: 1, y: 0 } };
const CONDITIONS: Conditions = {
  places,
  resolvePlace: (name) =>
    name === "home" ? "dock" : Object.hasOwn(places, name) ? name : undefined,
  pose: { x: 0, y: 0, yaw: 0 },
  topSpeed: 0.5,
  topTurnSpeed: 1,
  maxDrive: 5,
  ownTools: { gauge: { seconds: 10 } },
  callSeconds: () => 0,
  defaults: { calls: 100, distance: 1000, seconds: 7200, trip: 20 },
};
const INPUTS = { rooms: ["lab", "store"], laps: 3, stops: [{ place: "dock" }] };

const analysed = (source: string, changes: Partial<Conditions> = {}) =>
  analyse(parseMission(source, TOOLS), INPUTS, { ...CONDITIONS, ...changes });
const limitsOf = (source: string, changes?: Partial<Conditions>) =>
  analysed(source, changes).limits;

test.for<[string, string[], number]>([
  ['for (const place of ["lab", "home"]) try { go_to({ place }) } catch {}', ["lab", "dock"], 2],
  ["for (const place of inputs.rooms) go_to({ place })", ["lab", "store"], 2],
  ["for (const stop of inputs.stops) go_to(stop)", ["dock"], 1],
  [
    'places().filter((p) => p !== "dock").forEach((place) => go_to({ place }))',
    ["lab", "store"],
    2,
  ],
  [
    "for (let i = 0; i < inputs.laps; i++) go_to({ place: inputs.rooms[i % 2] })",
    ["lab", "store"],
    3,
  ],
  ["go_to({ place: inputs.rooms[gauge().index] })", ["lab", "store"], 1],
  ['go_to({ place: nearest({ places: ["lab", "dock"] }) })', ["lab", "dock"], 1],
  ["go_to({ place: nearest() })", ["lab", "store", "dock"], 1],
  ['go_to({ place: ask({ question: "?", choices: ["store"] }) })', ["store"], 1],
  ['go_to({ place: gauge().ok ? "lab" : "dock" })', ["lab", "dock"], 1],
  ['if (gauge().ok) go_to({ place: "lab" }); else go_to({ place: "dock" })', ["lab", "dock"], 1],
  ['if (inputs.laps > 5) go_to({ place: "lab" }); go_to({ place: "attic" })', ["attic"], 1],
  [
    'let n = 0; while (true) try { n++; go_to({ place: "lab" }); break } catch { if (n >= 4) throw "no" }',
    ["lab"],
    4,
  ],
  ['for (let i = 0; gauge().ok && i < 80; i++) go_to({ place: "lab" })', ["lab"], 80],
  [
    "const again = inputs.rooms.filter(() => gauge().ok); for (const place of again) go_to({ place })",
    ["lab", "store"],
    2,
  ],
  [
    'const a = ["lab"], b = a; b.push("dock"); for (const place of a) go_to({ place })',
    ["lab", "dock"],
    2,
  ],
])("%s is worked out exactly", ([source, places, trips]) => {
  expect(limitsOf(source)).toMatchObject({
    places,
    points: [],
    tools: { go_to: trips },
    defaulted: [],
  });
});

test.for<[string, Partial<MissionLimits>]>([
  ["go_to({ place: gauge().place })", { places: "any", points: [], defaulted: ["places"] }],
  [
    "go_to({ x: gauge().x, y: 1 })",
    { places: [], points: "any", distance: 1000, defaulted: ["points", "distance", "seconds"] },
  ],
  [
    'go_to({ place: ask({ question: "?", choices: inputs.rooms.filter(() => gauge().ok) }) })',
    { places: "any" },
  ],
  ["drive({ distance: gauge().x })", { distance: 5, defaulted: [] }],
  ["drive({ distance: 1, speed: gauge().x })", { speed: 0.5, defaulted: ["speed", "seconds"] }],
  ["wait({ seconds: gauge().x })", { seconds: 7200, defaulted: ["seconds"] }],
  ["while (true) drive({ distance: 1 })", { tools: { drive: 100 }, distance: 1000, seconds: 7200 }],
  [
    "for (let i = 0; i < 1e9; i++) gauge(); drive({ distance: 1 })",
    { tools: { gauge: 100, drive: 1 }, distance: 1 },
  ],
  [
    `let left = inputs.rooms;
    while (left.length > 0) {
      const place = nearest({ places: left });
      go_to({ place });
      left = left.filter((each) => each !== place);
    }`,
    {
      places: ["lab", "store"],
      tools: { nearest: 100, go_to: 100 },
      defaulted: ["calls", "distance", "seconds"],
    },
  ],
  [
    'const a = ["lab"], r = gauge(); r.a = a; r.a[0] = "dock"; go_to({ place: a[0] })',
    { places: "any" },
  ],
  [
    `let a = [1]; ${"a = a.concat(a); a.map((x) => x + 1);".repeat(12)} go_to({ place: "lab" })`,
    { places: "any", tools: { go_to: 100 } },
  ],
])("case %# takes defaults only for what the source does not tell", ([source, limits]) => {
  expect(limitsOf(source)).toMatchObject(limits);
});

test("a trip is allowed three times the farthest that its ends can be apart, and no less than the default", () => {
  const after = (rest: string) =>
    limitsOf(`go_to({ place: "lab" }); ${rest}`).distance -
    limitsOf('go_to({ place: "lab" })').distance;
  expect(after('go_to({ place: "store" })')).toBe(150);
  expect(after('go_to({ place: "dock" })')).toBe(20);
  expect(after("go_to({ x: 0, y: 100 })")).toBe(300);
  // After a wait in the queue, the first trip may begin at any place.
  expect(limitsOf('go_to({ place: "lab" })').distance).toBe(150);
});

test("speed is the most that it drives at", () => {
  const speedOf = (source: string) => limitsOf(source).speed;
  expect(speedOf("drive({ distance: 1, speed: 0.1 }); drive({ distance: 1, speed: 0.2 })")).toBe(
    0.2,
  );
  expect(speedOf("drive({ distance: 1, speed: 9 })")).toBe(0.5);
  expect(speedOf('drive({ distance: 1, speed: 0.1 }); go_to({ place: "lab" })')).toBe(0.5);
  expect(speedOf("gauge(); turn({ angle: 1 })")).toBe(0);
});

test.for<[string, number]>([
  ["wait({ seconds: 3 * hours })", 10_800],
  ['ask({ question: "?" })', 600],
  ['wait_until({ reading: "gauge", field: "a", above: 1, timeout: 900 })', 900],
  ["drive({ distance: 5, speed: 0.01 })", 1000],
  ["turn({ angle: 6, speed: 0.01 })", 1200],
  ['go_to({ place: "lab", patience: 600 })', 1200],
  ["while (gauge().ok) wait({ seconds: 3 * hours })", 10_800],
])("%s is given more than %d s", ([source, seconds]) => {
  expect(limitsOf(source).seconds).toBeGreaterThan(seconds);
});

test("an integrator's tool is not taken for the built-in one of its name", () => {
  const own = { ownTools: { nearest: { seconds: 500 } }, callSeconds: () => 300 };
  expect(limitsOf("go_to({ place: nearest() })", own).places).toBe("any");
  expect(limitsOf("nearest()", own).seconds).toBeGreaterThanOrEqual(800);
});

test.for<[string, string[]]>([
  ["gauge(); for (let i = 0; i < 2; i++) drive({ distance: i })", ["gauge", "drive", "drive"]],
  ["gauge(); try { drive({ distance: 1 }) } catch {} gauge()", ["gauge"]],
  ["const a = gauge(); turn({ angle: 1 }); drive({ distance: a.x }); gauge()", ["gauge", "turn"]],
  ["if (gauge().ok) return; drive({ distance: 1 })", ["gauge"]],
  ["drive({ distance: 0 / 0 })", []],
  ["while (true) gauge()", Array(50).fill("gauge")],
])("the certain calls of %s", ([source, tools]) => {
  expect(analysed(source).certain.map(({ tool }) => tool)).toEqual(tools);
});

test.for<[string, boolean]>([
  ["gauge(); drive({ distance: 1 })", true],
  ['face({ place: "lab" })', true],
  ['go_to({ place: "lab" }); drive({ distance: 1 })', false],
  ['if (gauge().ok) go_to({ place: "lab" }); turn({ angle: 1 })', true],
  ['try { go_to({ place: "lab" }) } catch {} drive({ distance: 1 })', true],
  ["gauge()", false],
])("whether %s may start with a relative move", ([source, may]) => {
  expect(analysed(source).mayStartRelative).toBe(may);
});

test("the least time is that of the quickest path", () => {
  expect(analysed('wait({ seconds: 7 }); go_to({ place: "store" })').leastSeconds).toBe(
    7 + 49.5 / 0.5,
  );
  expect(
    analysed("wait({ seconds: gauge().ok ? 7 : 9 }); if (gauge().ok) wait({ seconds: 60 })")
      .leastSeconds,
  ).toBe(7);
  expect(analysed('try { go_to({ place: "store" }) } catch {}').leastSeconds).toBe(0);
});

test("flat steps have the limits of the same calls as source", () => {
  const steps = [
    { tool: "drive", args: { distance: -2, speed: 0.2 } },
    { tool: "go_to", args: { x: 3, y: 4, avoid: ["lab"] } },
    { tool: "go_to", args: { place: "home" } },
  ];
  const mission = missionOfSteps(steps);
  expect(analyse(mission, {}, CONDITIONS)).toEqual({ ...analysed(mission.source), certain: steps });
});

const LIMITS: MissionLimits = {
  tools: { go_to: 2, drive: 3, gauge: 1 },
  places: ["lab", "dock"],
  points: [{ x: 1, y: 2 }],
  speed: 0.3,
  distance: 10,
  seconds: 7300,
  defaulted: ["seconds"],
};

test("limits in words", () => {
  expect(limitsInWords(LIMITS)).toEqual([
    "Calls at most: go_to 2 times, drive 3 times and gauge once",
    'May go to "lab" and "dock"',
    "May go to (1 m, 2 m)",
    "Drives at up to 0.3 m/s",
    "Travels at most 10 m",
    "Takes at most 2 h 2 min (a default, since the source does not tell)",
  ]);
});

describe("an allowance", () => {
  const fresh = (changes = {}) => new Allowance({ ...LIMITS, ...changes }, CONDITIONS.resolvePlace);
  const refusal = (reason: string) =>
    expect.objectContaining({ code: "limit_reached", message: expect.stringContaining(reason) });

  test.for<[string, Record<string, unknown>, string]>([
    ["turn", {}, "not among the mission's tools"],
    ["constructor", {}, "not among the mission's tools"],
    ["go_to", { place: "store" }, "not among the mission's places"],
    ["go_to", { x: 1, y: 2.01 }, "not among the mission's points"],
    ["drive", { distance: 1, speed: 0.31 }, "up to 0.3 m/s"],
    ["drive", { distance: -10.01 }, "the 10 m that the mission has left"],
  ])("refuses %s %j", ([tool, args, reason]) => {
    expect(() => fresh().admit({ tool, args })).toThrow(refusal(reason));
  });

  test("counts calls and metres up to the limit", () => {
    const allowance = fresh();
    allowance.admit({ tool: "go_to", args: { place: "home" } });
    allowance.admit({ tool: "go_to", args: { x: 1, y: 2 } });
    expect(() => allowance.admit({ tool: "go_to", args: { place: "lab" } })).toThrow(
      refusal("only 2 times"),
    );
    allowance.travelled(6);
    allowance.admit({ tool: "drive", args: { distance: -3, speed: 0.3 } });
    expect(allowance.metresLeft).toBe(1);
    allowance.admit({ tool: "drive", args: { distance: 1 } });
    expect(() => allowance.admit({ tool: "drive", args: { distance: 0.01 } })).toThrow(
      refusal("has left"),
    );
  });

  test('"any" admits every place, but no point', () => {
    const allowance = fresh({ places: "any" });
    allowance.admit({ tool: "go_to", args: { place: "store" } });
    expect(() => allowance.admit({ tool: "go_to", args: { x: 0, y: 0 } })).toThrow(
      refusal("points"),
    );
  });
});

test("a change to the last object that a loop made leaves the earlier ones as they were", () => {
  const source = `const all = [];
    let last;
    do all.push((last = { place: "lab" })); while (gauge().ok);
    last.place = "dock";
    go_to({ place: all[0].place });`;
  expect(limitsOf(source).places).toEqual(["lab", "dock"]);
});

test.for<[string, number]>([
  ["for (let i = 0; i < 2000; i++) gauge()", 2000],
  ["for (let i = 1; i <= 500 * inputs.laps; i += 2) gauge()", 750],
  ["let left = 900; while (left > 0 && gauge()) left--;", 900],
  ["for (let i = 0; i < 300; i++) for (const room of inputs.rooms) gauge()", 600],
  ["for (let i = 0; i < 1e9; i++) gauge()", 100],
])("a loop too long to follow is still allowed its rounds: %s", ([source, calls]) => {
  const limits = limitsOf(source);
  expect(limits.tools.gauge).toBe(calls);
  expect(limits.seconds).toBeGreaterThanOrEqual(calls * 10);
});

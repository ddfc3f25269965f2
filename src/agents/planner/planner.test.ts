import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../protocol/problem.js";
import { isRight, planningContextOf, readCases, sampleRobot } from "./evaluation.js";
import { Planner } from "./planner.js";
import { read } from "./reading.js";

const robot = sampleRobot();
const drive = (distance, more = {}) => ({ tool: "drive", args: { distance, ...more } });
const turn = (degrees) => ({
  tool: "turn",
  args: { angle: expect.closeTo((degrees * Math.PI) / 180) },
});
const goTo = (place) => ({ tool: "go_to", args: { place } });

let script;
const planner = new Planner({ complete: async (request) => ({ text: script(request) }) });

/** What the planner makes of `text` if the model writes `outputs`, one a call, here without "move", "turn" and "@". */
function planned(text, outputs, context = {}) {
  const queue = [outputs].flat();
  script = () =>
    queue
      .shift()
      .replaceAll("go to ", "go to @")
      .replace(/^(forward|back)\b/gm, "move $&")
      .replace(/^(left|right|around)\b/gm, "turn $&");
  return planner.plan(text, { ...robot, ...context }, { session: "ops" });
}

async function phrasesFor(text, context = {}) {
  let phrases;
  script = ({ choices }) => {
    phrases = choices.phrases;
    return "cannot";
  };
  await planner.plan(text, { ...robot, ...context }, { session: "ops" });
  return phrases;
}

test.each([
  ["go to the charger and then turn left", "go to dock\nleft", [goTo("dock"), turn(90)]],
  ["后退三十厘米再右转四十五度", "back 30 cm\nright 45 degrees", [drive(-0.3), turn(-45)]],
  [
    "2 m ahead at 20 cm/s, then back 1 m",
    "forward 2 m\nback 1 m",
    [drive(2, { speed: 0.2 }), drive(-1)],
  ],
  ["slowly drive 1 m", "forward 1 m", [drive(1, { speed: 0.25 })]],
  ["take two left turns", "left", [turn(90), turn(90)]],
  ["turn left 45", "left 45", [turn(45)]],
  ["turn -30 degrees", "turn -30 degrees", [turn(-30)]],
  ["go to the lab, turn right twice", "go to lab\nright", [goTo("lab"), turn(-90), turn(-90)]],
  [
    "drive 1 m and turn left, 2 times",
    "forward 1 m\nleft",
    [drive(1), turn(90), drive(1), turn(90)],
  ],
  ["drive 1 m and come back", "forward 1 m\nundo", [drive(1), drive(-1)]],
  ["before going home, turn around", "around\ngo to home", [turn(180), goTo("home")]],
  ["go to the gate and stop", "go to gate\nstop", [goTo("gate")]],
  ["stop, do not go to the gate", "stop", [{ tool: "stop", args: {} }]],
])("%s", async (text, output, steps) => {
  expect(await planned(text, output)).toEqual({ kind: "plan", steps });
});

test.each([
  ["gimme 1 m", "forward 1 m", [drive(1)]],
  ["gimme 1 m", "back 1 m", [drive(-1)]],
  ["yoink", "around", [turn(180)]],
  ["yoink", "stop", [{ tool: "stop", args: {} }]],
  ["the lab awaits", "go to lab", [goTo("lab")]],
  ["the lab awaits", "cannot", []],
])('unknown wording is the model\'s to judge: "%s" as %j', async (text, output, steps) => {
  expect((await planned(text, output)).steps).toEqual(steps);
});

test.each([
  ["drive 1 m, then turn left", "forward 1 m"],
  ["drive 1 m, then turn left", "left\nforward 1 m"],
  ["drive 1 m", "forward 1 m\nforward 1 m"],
  ["back up 1 m", "forward 1 m"],
  ["left 10 degrees, right 20 degrees", "left 20 degrees\nright 10 degrees"],
  ["before going home, turn around", "go to home\naround"],
  ["go to the dock and then the office", "go to dock"],
  ["go to the dock and then the office", "go to dock\ngo to dock"],
  ["grab a carton and go to the dock", "go to dock"],
  ["go to the north gate", "go to gate"],
  ["go to gate b", "go to gate"],
  ["go to dock 7", "go to dock"],
  ["don't go to the dock", "go to dock"],
  ["不要去大门", "go to gate"],
  ["how far is the dock?", "go to dock"],
  ["open the gate", "go to gate"],
  ["把箱子搬到货架上", "go to shelves"],
  ["face the gate", "go to gate"],
  ["go to the gate via the lab", "go to gate\ngo to lab"],
  ["turn right at the gate", "right\ngo to gate"],
  ["drive a square of 1 m", "forward 1 m"],
  ["is the left side clear?", "left"],
  ["turn on the left lamp", "left"],
  ["lift the fork 30 cm", "forward 30 cm"],
  ["move 1 m to the left", "forward 1 m\nleft"],
  ["turn left a bit", "left"],
  ["turn 45 degrees", "turn 45 degrees"],
  ["go to the dock at 0.1 m/s", "go to dock"],
  ["2 m", "forward 2 m"],
  ["drive 2 m ahead", "report obstacles"],
  ["how far is the dock?", "report obstacles"],
  ["take the box to the shelves", "go to shelves"],
])('a wrong guess is a question: "%s" as %j', async (text, output) => {
  expect(await planned(text, output)).toMatchObject({ kind: "question", steps: [] });
});

test.each([
  ["drive at 5 m/s", "forward"],
  ["drive 1 m at 5 m/s", "forward 1 m"],
  ["drive 500 m", "forward 500 m"],
  ["turn left 99999 times", "left"],
])("%s is refused, not bent", async (text, output) => {
  expect(await planned(text, output)).toMatchObject({ kind: "refusal", code: "out_of_range" });
});

test("the grammar holds no place, amount or tool but those named and permitted", async () => {
  const text = "go to the lab and the kitchen, then drive 2 m";
  const motions = async (context) =>
    (await phrasesFor(text, context)).filter((p) => /^(go|unknown|move forward)/.test(p));
  expect(await motions()).toEqual([
    "go to @lab",
    "unknown place",
    "move forward 2 m",
    "move forward",
  ]);
  const tools = robot.tools.filter(({ name }) => name !== "drive");
  expect(await motions({ tools })).toEqual(["go to @lab", "unknown place", "move forward"]);
  expect(await planned("drive 2 m", "forward", { tools })).toMatchObject({ code: "not_permitted" });
});

test("an answer has the observation's figures, in the asker's language", async () => {
  expect((await planned("where are you?", "report position")).text).toContain("x 1.00 m, y 0.50 m");
  expect((await planned("还有多少电", "report battery")).text).toBe("电量 76%。");
});

describe("references", () => {
  const done = { steps: [drive(2), { tool: "turn", args: { angle: Math.PI } }], succeeded: true };
  const from = { x: 1, y: 2, yaw: 0 };

  test.each([
    ["again", "again", done, [drive(2), turn(180)]],
    ["undo that", "undo", done, [turn(-180), drive(-2)]],
    ["back up the same distance", "back 2 m", done, [drive(-2)]],
    ["go back", "undo", { ...done, steps: [goTo("lab")], from }, [{ tool: "go_to", args: from }]],
    ["2 m", "back 2 m", { text: "Back up.", questioned: true }, [drive(-2)]],
    ["turn left", "left", { text: "go home, then to the office", questioned: true }, [turn(90)]],
  ])("%s", async (text, output, earlier, steps) => {
    expect(await planned(text, output, { earlier })).toEqual({ kind: "plan", steps });
  });

  test("what did not finish is not retraced", async () => {
    const earlier = { ...done, succeeded: false };
    expect(await planned("undo that", "undo", { earlier })).toMatchObject({ kind: "question" });
  });
});

test("another tool's arguments must be the instruction's, and become SI", async () => {
  const properties = { height: { type: "number", maximum: 1 }, mode: { enum: ["soft", "hard"] } };
  const lift = {
    name: "lift",
    description: "Raise the fork",
    risk: "normal",
    schema: { type: "object", properties },
  };
  const lifted = (args, text = "lift the fork 30 cm") =>
    planned(text, ["use lift", JSON.stringify(args)], { tools: [...robot.tools, lift] });
  expect((await lifted({ height: 30, mode: null })).steps).toEqual([
    { tool: "lift", args: { height: 0.3 } },
  ]);
  expect(await lifted({ height: 0.5 })).toMatchObject({ kind: "question" });
  expect(await lifted({ height: 30, mode: "hard" })).toMatchObject({ kind: "question" });
  expect(await lifted({ height: 3 }, "lift the fork 3 m")).toMatchObject({ code: "out_of_range" });
});

test("a failure of the model is not taken for its answer", async () => {
  script = () => {
    throw new Refusal("timeout", "too slow");
  };
  await expect(planner.plan("turn left", robot, { session: "ops" })).rejects.toMatchObject({
    code: "timeout",
  });
});

describe("fuzz of the model's output", () => {
  test("text outside the grammar is never a plan", async () => {
    const nearMiss = fc.constantFrom(
      "go to kitchen",
      "go to lab",
      "forward 1e999 m",
      "go to dock\n",
      "constructor",
    );
    const property = fc.asyncProperty(
      fc.oneof(fc.string({ unit: "binary" }), fc.json(), nearMiss),
      async (output) => {
        expect(await planned("go to the dock", output)).toMatchObject({ code: "cannot_plan" });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("another tool's arguments are never other than the instruction's", async () => {
    const schema = {
      type: "object",
      properties: { height: { type: "number" } },
      required: ["height"],
      additionalProperties: false,
    };
    const tools = [{ name: "lift", description: "Raise the fork", risk: "normal", schema }];
    const nearMiss = fc
      .oneof(fc.jsonValue(), fc.constant(30))
      .map((height) => JSON.stringify({ height }));
    const outputs = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.json(),
      nearMiss,
      fc.constant('{"height":1e999}'),
    );
    const property = fc.asyncProperty(outputs, async (output) => {
      const { steps } = await planned("lift 30 cm", ["use lift", output], { tools });
      expect([[], [{ tool: "lift", args: { height: 0.3 } }]]).toContainEqual(steps);
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("whatever it picks inside the grammar, a plan has the places, sides and amounts named", async () => {
    const isSpeltOut = ({ text, steps }) =>
      steps && read(text, robot.places).mentions.every(({ kind }) => kind !== "wording");
    // With no word for it, forwards or backwards is the model's to say.
    const unsigned = ({ steps, ...rest }) => ({
      ...rest,
      steps: steps.map(({ tool, args }) =>
        tool === "drive"
          ? drive(0, { ...args, distance: Math.abs(args.distance) })
          : { tool, args },
      ),
    });
    const picks = fc.array(fc.nat(), { minLength: 1, maxLength: 3 });
    let plans = 0;
    const property = fc.asyncProperty(
      fc.constantFrom(...readCases("tuning").filter(isSpeltOut)),
      picks,
      async (sample, picked) => {
        script = ({ choices: { phrases } }) =>
          picked.map((n) => phrases[n % phrases.length]).join("\n");
        const answer = await planner.plan(sample.text, planningContextOf(sample, robot), {
          session: "ops",
        });
        if (answer.kind !== "plan") return;
        plans++;
        expect(isRight(unsigned(sample), unsigned(answer)), JSON.stringify(answer)).toBe(true);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 4000 });
    expect(plans).toBeGreaterThan(30);
  });
});

test("the built-in sets are as large and as varied as documented, and share nothing", () => {
  const all = [...readCases("tuning"), ...readCases("scored")];
  const share = (matches) => all.filter(matches).length / all.length;
  expect(new Set(all.map(({ text, earlier }) => `${earlier?.text} ${text}`)).size).toBe(all.length);
  expect(all.length).toBeGreaterThanOrEqual(200);
  expect(share(({ text }) => /\p{sc=Han}/u.test(text))).toBeGreaterThanOrEqual(1 / 4);
  expect(share(({ kinds }) => kinds && !kinds.includes("answer"))).toBeGreaterThanOrEqual(1 / 5);
});

test("a tool that the robot cannot do is refused with the robot's reason", async () => {
  const tools = robot.tools.filter(({ name }) => name !== "turn");
  const car = { tools, impossible: { turn: "it is a car" } };
  const [phrase] = (await phrasesFor("turn left", car)).filter((one) => one.startsWith("turn"));
  const answer = await planned("turn left", phrase, car);
  expect(answer).toMatchObject({ kind: "refusal", code: "not_permitted", text: "it is a car" });
});

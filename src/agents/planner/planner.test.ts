// What code makes of the model's programs. The model is scripted.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Completion, CompletionRequest } from "../../inference/inference.js";
import { isRight, readCases, sampleRobot } from "./evaluation.js";
import { Planner } from "./planner.js";
import type { PlanningContext } from "./planning-context.js";
import { COMMON_PREAMBLE } from "./preamble.js";

const robot = sampleRobot();
const goTo = (place: string, more = {}) => ({ tool: "go_to", args: { place, ...more } });
const drive = (distance: number, more = {}) => ({ tool: "drive", args: { distance, ...more } });
const turn = (degrees: number) => ({
  tool: "turn",
  args: { angle: expect.closeTo((degrees * Math.PI) / 180) },
});
const toolOf = (name: string, properties = {}, description = "Does it.") => ({
  ...{ name, description, risk: "normal" as const },
  schema: { type: "object", properties, required: Object.keys(properties).slice(0, 1) },
});
const scored = (...tokens: [string, number][]) => ({
  text: tokens.map(([text]) => text).join(""),
  tokens: tokens.map(([text, probability]) => ({ text, probability })),
});

type Written = string | Partial<Completion>;

/** The model gives each of `written` in turn, and then the last again. */
async function plan(
  written: Written | Written[],
  context: Partial<PlanningContext> = {},
  text = "do it",
) {
  const outputs = [written].flat();
  const requests: CompletionRequest[] = [];
  const complete = async (request: CompletionRequest) => {
    const output = outputs[requests.push(request) - 1] ?? outputs.at(-1) ?? "";
    const completion = typeof output === "string" ? scored([output, 1]) : output;
    return { text: "", promptTokens: 0, outputTokens: 0, ...completion };
  };
  const answer = await new Planner({ complete }).plan(
    text,
    { ...robot, ...context },
    { session: "s" },
  );
  return { doubt: undefined, ...answer, requests };
}

test.each([
  ["drive_back(3 * feet)\nturn_right()", [drive(-0.9144), turn(-90)]],
  ["drive_back(1 + 0.5, {speed: slow})", [drive(-1.5, { speed: 0.25 })]],
  ["turn_around()\nwait(2 * minutes)", [turn(180), { tool: "wait", args: { seconds: 120 } }]],
  ['go_to("Charger")', [goTo("dock")]],
  [
    'go_to("lab", {via: ["前台"], avoid: ["gate"]})',
    [goTo("front_desk", { avoid: ["gate"] }), goTo("lab", { avoid: ["gate"] })],
  ],
  ['if (false) go_to("lab", {via: ["gate"]})\ngo_to("home")', [goTo("home")]],
  [
    'go_to("lab", {via_one_of: ["gate", "home"]})',
    [expect.objectContaining({ tool: "nearest" }), goTo("home"), goTo("lab")],
  ],
  ['for (const place of ["charger", "lab"]) {\ngo_to(place)\n}', [goTo("dock"), goTo("lab")]],
  ['go_to("lab")\ngo_to(start)', [goTo("lab"), { tool: "go_to", args: robot.observation?.pose }]],
  ['const start = "gate"\ngo_to(start)', [goTo("gate")]],
  ["go_to(front_desk, {avoid: [gate]})", [goTo("front_desk", { avoid: ["gate"] })]],
  ['for (const lab of ["gate"]) {\ngo_to(lab)\n}', [goTo("gate")]],
  ['const far = ["gate"].map(lab => go_to(lab))', [goTo("gate")]],
  ["const far = 1\nfar += 1\nconst more = 0\nmore++\ndrive_forward(far + more)", [drive(3)]],
  ['wait(1 * minutes, {at: "charger"})', [goTo("dock"), { tool: "wait", args: { seconds: 60 } }]],
  ['go_to("lab")\nwait()', [goTo("lab")]],
  ['go_to("lab", {via_any_but: ["gate"]})', [goTo("lab", { avoid: ["gate"] })]],
  [
    'go_to("lab", {avoid: ["home"], via_any_but: ["gate"]})',
    [goTo("lab", { avoid: ["home", "gate"] })],
  ],
  ['if (true) {\ngo_to("lab")\n} else {\nnot_an_order()\n}', [goTo("lab")]],
  ['tell("Boxes:", 1 + 2)', [{ tool: "tell", args: { text: "Boxes: 3" } }]],
  ["drive_forward(1)\nstop()", [drive(1)]],
  ['stop()\ngo_to("nowhere")', [{ tool: "stop", args: {} }]],
  ['<think>hm</think>Here:\n```js\nconst place = "lab";\ngo_to({ place });\n```', [goTo("lab")]],
])("%j is spelt out", async (program, steps) => {
  expect(await plan(program)).toMatchObject({ kind: "plan", steps, doubt: undefined });
});

test.each([
  ["drive_forward()", "question", "How far"],
  ['go_to("kitchen")', "question", 'no place called "kitchen"'],
  ['for (const p of ["kitchen"]) {\ngo_to(p)\n}', "question", 'no place called "kitchen"'],
  ['if (battery_percent() < 9) {\nconst p = "attic"\ngo_to(p)\n}', "question", '"attic"'],
  ["drive_forward(10 * seconds)", "question", "a distance for a drive"],
  ["turn_left(2 * meters)", "question", "a distance for a drive"],
  ["wait(3 * feet)", "question", "a distance for a drive"],
  ["again()", "question", "again"],
  ["undo()", "question", "back"],
  ["go_to(start)", "question", "back"],
  ['go_to("lab")\ngo_to(start, {avoid: ["gate"]})', "question", "back"],
  ["wait()\nturn_left()", "question", "How long"],
  ['wait(3, {at: "attic"})', "question", '"attic"'],
  ['go_to("lab")\nnot_an_order()', "question", "What would you like"],
  ["distance_ahead()", "answer", "ahead: 1.80 m"],
  ['go_to("lab")\nrefuse()', "refusal", "cannot do"],
  ["drive_forward({speed: 5})", "refusal", "<= 0.5"],
  ["drive_forward(40)", "refusal", "<= 10"],
  ["drive_forward(1, {speed: 5})", "refusal", "<= 0.5"],
  ["while (true) {\n}", "refusal", "no sound plan"],
  ['if (battery_percent() < 0.4) {\ngo_to("dock")\n}', "refusal", "0 to 100"],
  ["drive_back(-1)", "refusal", "minus"],
  ['go_to("lab", {avoid: ["lab"]})', "refusal", "both"],
  [
    'answer("battery")\nanswer("place", "charger")',
    "answer",
    "76%. dock is at x 5.50 m, y 0.00 m. That is 4.53 m",
  ],
])("%j is a %s", async (program, kind, words) => {
  expect(await plan(program)).toMatchObject({
    kind,
    steps: [],
    text: expect.stringContaining(words),
  });
});

test("a missing right is refused, and a range is never shown to the model to fit", async () => {
  const tools = robot.tools.filter(({ name }) => name !== "drive");
  expect(await plan("if (false) {\ndrive_back(1)\n}", { tools })).toMatchObject({
    code: "not_permitted",
  });
  expect(await plan(["drive_forward(40)", "drive_forward(10)"])).toMatchObject({
    code: "out_of_range",
  });
});

test("a tool that the robot cannot do is refused with the robot's reason", async () => {
  const car = {
    tools: robot.tools.filter(({ name }) => name !== "turn"),
    impossible: { turn: "it is a car" },
  };
  expect(await plan("turn_left()", car)).toMatchObject({
    code: "not_permitted",
    text: "it is a car",
  });
});

test("an error goes back to the model once, and the second plan is in doubt", async () => {
  const { requests, steps, doubt } = await plan(["drive_forward(far)", "drive_forward(1)"]);
  expect(requests[1]?.prompt).toMatch(/drive_forward\(far\)\nError: .*far/);
  expect([steps, doubt]).toEqual([[drive(1)], expect.stringContaining("error")]);
  expect((await plan("drive_forward(far)")).requests).toHaveLength(2);
});

test("a program that was cut off is not run in part", async () => {
  expect(await plan({ text: 'go_to("lab")', isCutOff: true })).toMatchObject({
    code: "cannot_plan",
  });
});

test("a bare stop needs no model", async () => {
  expect(await plan("refuse()", {}, "Stop!")).toMatchObject({
    steps: [{ tool: "stop" }],
    requests: [],
  });
});

test("own tools take their arguments in order, and come before a shorthand", async () => {
  const lamp = toolOf("lamp.set", { on: { type: "boolean" }, level: { type: "number" } });
  const tools = [...robot.tools, lamp, toolOf("answer", { text: { type: "string" } })];
  const { steps, requests } = await plan('lamp_set(true, {level: 2})\nanswer("hi")', { tools });
  expect(steps).toEqual([
    { tool: "lamp.set", args: { on: true, level: 2 } },
    { tool: "answer", args: { text: "hi" } },
  ]);
  expect(requests[0]?.grammar).toContain('"lamp_set"');
  expect((await plan("return lamp_set(true).message.data", { tools })).kind).toBe("plan");
});

describe("an errand", () => {
  const text = { thing: { type: "string" } };
  const withTools = (...names: string[]) => ({
    tools: [...robot.tools, ...names.map((name) => toolOf(name, text))],
  });
  const isErrand = ({ prompt }: CompletionRequest) => prompt.endsWith("Job: do it");

  test("is written again, after examples that have the site's tools in place of their own", async () => {
    const roles = ["none", "none", "lift", "lower"];
    const { tools } = withTools("lift", "lower");
    tools.push(toolOf("dim", { level: { type: "number" } }));
    const { steps, requests } = await plan(["grab(", ...roles, 'lift("box")'], { tools });
    expect(steps).toEqual([{ tool: "lift", args: { thing: "box" } }]);
    expect(requests[1]?.grammar).toBe('root ::= "lift" | "lower" | "none"');
    const examples = requests[5]?.examples?.map(({ answer }) => answer).join("\n");
    expect(examples).toMatch(/sees\(.*lift\(.*lower\(/s);
    expect(examples).not.toMatch(/grab|release/);
    expect(requests[5]?.system).toContain("dim(");
    // The tools' roles are asked for only once.
    expect((await plan(["grab(", 'lift("box")'], { tools })).requests).toHaveLength(2);
  });

  test.each([
    ['const ready = ask("Ready?", ["yes", "no"])', true],
    ['if (peek("box")) {\ngo_to("lab")\n}', true],
    ['for (const place of places()) {\ngo_to(place)\npeek("box")\n}', true],
    ['go_to("lab")\npeek("box")', false],
    ['if (battery_percent() < 50) {\ngo_to("dock")\n} else {\ngo_to("lab")\n}', false],
  ])("%j is one: %s", async (program, expected) => {
    const { kind, requests } = await plan(program, withTools("peek"));
    expect([kind, requests.some(isErrand)]).toEqual(["plan", expected]);
    expect(new RegExp(`${requests[0]?.enough}`).test(program)).toBe(expected);
  });

  test("that calls a made-up function goes back to the model, and then needs a person", async () => {
    const written = ["ask(", 'go_to("lab")\nwave()', 'go_to("lab")'];
    const { steps, doubt, requests } = await plan(written);
    expect(requests[2]?.prompt).toContain("no tool called wave");
    expect([steps, doubt]).toEqual([[goTo("lab")], "the model's first plan had an error"]);
  });

  test("that begins with a trip to the start leaves it out, unless a job came before", async () => {
    const written = ["ask(", 'go_to(start)\ngo_to("lab")'];
    expect((await plan(written)).steps).toEqual([goTo("lab")]);
    const earlier = { steps: [goTo("gate")], from: { x: 3, y: 2, yaw: 0 } };
    const back = { tool: "go_to", args: earlier.from };
    expect((await plan(written, { earlier })).steps).toEqual([back, goTo("lab")]);
  });

  test("that begins with a stop is a stop", async () => {
    expect((await plan("stop()\nask(")).steps).toEqual([{ tool: "stop", args: {} }]);
  });

  test("keeps the instruction that a question was about", async () => {
    const earlier = { text: "ask if they are ready", question: "Where?" };
    const { requests } = await plan(["ask(", 'go_to("lab")'], { earlier }, "the lab");
    expect(requests[1]?.prompt).toContain("Job: ask if they are ready (Where? the lab)");
  });

  test("after another job needs a person, since it may refer to that job", async () => {
    const { doubt } = await plan(["ask(", 'go_to("lab")'], { earlier: { steps: [goTo("gate")] } });
    expect(doubt).toContain("without seeing the job before");
  });

  test("has examples that are sound missions", async () => {
    const { requests } = await plan(["ask(", 'go_to("lab")']);
    const { tools } = withTools("sees", "speak", "grab", "release");
    tools.push(toolOf("read_gauge"));
    expect(requests[1]?.examples).toHaveLength(8);
    for (const { prompt, answer } of requests[1]?.examples ?? []) {
      const names = prompt.match(/^Places: (.*)/)?.[1]?.split(", ") ?? [];
      const places = Object.fromEntries(names.map((name) => [name, { x: 1, y: 1 }]));
      expect((await plan(answer, { tools, places }, "")).kind, answer).toBe("plan");
    }
  });
});

describe("doubt", () => {
  test.each([
    [0.95, { kind: "plan", doubt: undefined }],
    [0.5, { kind: "plan", doubt: expect.stringContaining("50%") }],
    [0.05, { kind: "question" }],
  ])("a token of probability %f", async (probability, answer) => {
    expect(await plan(scored(['go_to("', 1], ["lab", probability], ['")', 1]))).toMatchObject(
      answer,
    );
  });

  test("the end of a name is free, if the instruction names that place", async () => {
    const places = { "red room": { x: 0, y: 0, aliases: ["red"] } };
    const written = scored(['go_to("red', 1], [" room", 0.02], ['")', 1]);
    expect(await plan(written, { places }, "to the red box")).toMatchObject({
      kind: "plan",
      doubt: undefined,
    });
    expect(await plan(written, { places }, "to the box")).toMatchObject({ kind: "question" });
  });

  test("the wording of a message is free", async () => {
    const written = scored(["tell(", 1], ['"Hello', 0.05], ['")\n', 0.1], ["turn_left()", 1]);
    expect(await plan(written)).toMatchObject({ kind: "plan", doubt: undefined });
  });

  test.each([
    ["go to the lab and the gate", '"gate"'],
    ["先去大门再去实验室", '"gate"'],
    ["go to the lab and wait 2,5 s", "2.5"],
  ])("what %j names must be in the plan", async (text, missing) => {
    expect((await plan('go_to("lab")', {}, text)).doubt).toContain(missing);
  });

  test("a likelier program from a fork replaces the first, and needs a person", async () => {
    const forked = (runnerUp: number, rest: number) => {
      const first = scored(['go_to("lab", {', 1], ["via", 0.55], [":", 0.5], [' ["gate"]})', 1]);
      Object.assign(first.tokens[1] ?? {}, { runnerUp: { text: "avoid", probability: runnerUp } });
      return plan([first, scored(['go_to("lab", {avoid', 1], [': ["gate"]})', rest])]);
    };
    const { requests, ...answer } = await forked(0.4, 0.9);
    expect(requests[1]?.answerStart).toBe('go_to("lab", {avoid');
    const steps = [goTo("lab", { avoid: ["gate"] })];
    expect(answer).toMatchObject({ steps, doubt: expect.stringContaining("wavered") });
    const first = [goTo("gate"), goTo("lab")];
    expect(await forked(0.4, 0.6)).toMatchObject({ steps: first, requests: [{}, {}] });
    expect(await forked(0.25, 1)).toMatchObject({ steps: first, requests: [{}] });
  });

  test("a small model is never believed", async () => {
    const written = { ...scored(["turn_left()", 1]), parameters: 1.5e9 };
    expect((await plan(written)).doubt).toContain("too small");
  });

  test("with no probabilities, two samples must agree", async () => {
    const left = { text: "turn_left()" };
    expect((await plan([left, { text: "turn_left(90 * degrees)" }])).doubt).toBeUndefined();
    expect((await plan([left, { text: "turn_right()" }])).doubt).toContain("two different");
  });

  test("a job that was denied is not repeated with no person", async () => {
    const earlier = { mission: "drive({ distance: 1 })", steps: [drive(1)] };
    expect((await plan("again()", { earlier })).doubt).toContain("did not succeed");
    const again = await plan("again()", { earlier: { ...earlier, succeeded: true } });
    expect(again).toMatchObject({ steps: [drive(1)], doubt: undefined });
  });
});

test("going back retraces drives and turns, and otherwise returns to the pose", async () => {
  const from = { x: 1, y: 2, yaw: 0 };
  const back = async (...steps: ReturnType<typeof drive | typeof goTo>[]) =>
    (await plan("undo()", { earlier: { steps, from, succeeded: true } })).steps;
  expect(await back(drive(1), drive(-0.2))).toEqual([drive(0.2), drive(-1)]);
  expect(await back(goTo("lab"))).toEqual([{ tool: "go_to", args: from }]);
});

test("of 500 places the likely ones are shown, and 50 tools keep to their budget", async () => {
  const places = Object.fromEntries(
    Array.from({ length: 500 }, (_, n) => [`shelf ${n}`, { x: n, y: 0 }]),
  );
  const tools = Array.from({ length: 50 }, (_, n) =>
    toolOf(`tool_${n}`, { level: { type: "number" } }, "Long. ".repeat(99)),
  );
  const context = { places: { ...places, ...robot.places }, tools: [...robot.tools, ...tools] };
  const { requests, steps } = await plan(
    'go_to("shelf 417")',
    context,
    "from recepton to shelf 417",
  );
  expect(steps).toEqual([goTo("shelf 417")]);
  expect(requests[0]?.prompt).toMatch(/^Places: .*shelf 417/);
  expect(requests[0]?.prompt).toContain("front_desk");
  expect(requests[0]?.prompt.length).toBeLessThan(250);
  expect(requests[0]?.examples?.at(-1)?.prompt.length).toBeLessThan(4200);
});

test("whatever the model writes is an answer, and a plan's places are real", async () => {
  const pieces = COMMON_PREAMBLE.examples.flatMap(({ answer }) =>
    answer.replaceAll("mill", "lab").split("\n"),
  );
  const programs = fc.array(
    fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, fc.string()),
    { maxLength: 4 },
  );
  const property = fc.asyncProperty(programs, async (lines) => {
    const { steps } = await plan(lines.join("\n"));
    for (const { args } of steps)
      if ("place" in args) expect(robot.places).toHaveProperty([`${args.place}`]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a condition is judged in each of its worlds", async () => {
  const expected = readCases("everyday").find(({ text }) => text.includes("under 20%"));
  const judge = async (program: string) =>
    expected && isRight(expected, await plan(program), robot);
  expect(
    await judge('if (battery_percent() < 20) {\ngo_to("dock")\n} else {\ngo_to("packing")\n}'),
  ).toBe(true);
  expect(await judge('go_to("packing")')).toBe(false);
});

test("the built-in sets are as large as documented, and none is among the prompt's examples", () => {
  const sets = ["tuning", "scored", "reworded", "everyday", "held-out"].map((set) =>
    readCases(set),
  );
  expect(sets.map(({ length }) => length)).toEqual([141, 103, 40, 150, 40]);
  const shown = COMMON_PREAMBLE.examples.map(({ prompt }) => prompt);
  expect(
    sets
      .slice(1)
      .flat()
      .filter(({ text }) => shown.includes(text)),
  ).toEqual([]);
});

test("an instruction that the job before made unclear is read alone, and then needs a person", async () => {
  const earlier = { steps: [goTo("dock")], succeeded: true };
  const written = [scored(["again()", 0.1]), "drive_forward(1)"];
  const { requests, ...answer } = await plan(written, { earlier }, "ahead 1 m");
  expect(requests.map(({ prompt }) => prompt.includes("Done:"))).toEqual([true, false]);
  expect(answer).toMatchObject({ steps: [drive(1)], doubt: expect.stringMatching(/job before/) });
  expect(await plan(scored(["again()", 0.1]), { earlier })).toMatchObject({ kind: "question" });
});

test("the job before is not copied into the next one with no person", async () => {
  const earlier = { mission: "drive({ distance: 1 })", steps: [drive(1)], succeeded: true };
  const after = (...written: string[]) => plan(written, { earlier });
  expect(await after('drive_forward(1)\ngo_to("lab")', 'go_to("lab")')).toMatchObject({
    steps: [goTo("lab")],
    doubt: expect.stringContaining("job before"),
  });
  expect((await after("drive_forward(1)\nagain()", "again()")).doubt).toContain("repeating");
  expect(await after("drive_forward(1)")).toMatchObject({ steps: [drive(1)], doubt: undefined });
});

test("the model is not offered what only a client can use", async () => {
  const { requests } = await plan("stop()", { tools: [...robot.tools, toolOf("attachment_read")] });
  expect(JSON.stringify(requests)).not.toContain("attachment_read");
});

test("a job that is copied and then repeated is done as often as the model says without the copy", async () => {
  const earlier = { steps: [drive(1)], mission: "drive({ distance: 1 })", succeeded: true };
  const after = (anew: string) =>
    plan(["drive_forward(1)\nagain()", "again()", anew], { earlier }, "do that again");
  const once = await after("again()");
  expect(once).toMatchObject({ steps: [drive(1)], doubt: expect.stringContaining("repeating") });
  expect(once.requests.at(-1)?.answerStart).toBe("again");
  expect((await after("again()\nagain()")).steps).toEqual([drive(1), drive(1)]);
});

test.each([
  ["向右偏一点", "¿Cuántos grados?", "请换个说法"],
  ["向右偏一点", "转多少度？", "转多少度？"],
  ["veer a little", "转多少度？", "another way"],
  ["gira un poco", "¿Cuántos grados?", "¿Cuántos grados?"],
])(
  "the question about %s is in the requester's script when the model asks %s",
  async (text, asked, said) => {
    const answer = await plan(`clarify("${asked}")`, {}, text);
    expect(answer).toMatchObject({ kind: "question", text: expect.stringContaining(said) });
  },
);

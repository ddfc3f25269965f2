// A workflow's stage hands the robot's part to a mission.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Refusal } from "../../dist/protocol/problem.js";
import { LocalRobot } from "../support/fleet.js";
import { OLGA } from "../support/in-process.js";
import { answerNext, next, recordingTool, reply, startWorkflow } from "../support/team.js";
import { teamOf } from "../support/team-fixture.js";

const jam = () => {
  throw new Refusal("tool_failed", "it is jammed");
};

async function start(stages, { input, members, ...more } = {}) {
  const tools = [recordingTool("note"), recordingTool("jam", { run: jam })];
  const options = { workflows: { flow: { stages } }, tools, ...more };
  const agents = await teamOf({ boss: {}, helper: {}, ...members }, options);
  const id = await startWorkflow(agents.boss, "flow", input);
  return { ...agents, notes: tools[0].calls, final: agents.boss.final(id) };
}

test("a later stage uses a mission's result, and a user's text is never source", async () => {
  const text = '"}); jam(); // $input';
  const { final, notes } = await start(
    {
      look: {
        mission: 'note({ text: inputs.text }); return { count: 3, price: "$input.text" };',
        inputs: { text: "$input.text" },
        routes: [{ if: "$look.count", above: 2, to: "double" }],
        next: "failed",
      },
      double: { mission: { name: "times" }, inputs: { n: "$look.count", also: "$look.price" } },
    },
    {
      input: { text },
      settings: {
        "missions.times": {
          description: "Multiply",
          source: "return [inputs.n * inputs.by, inputs.also]",
          inputs: { n: { type: "number" }, by: { type: "number", default: 2 }, also: {} },
        },
      },
    },
  );
  expect(await final).toMatchObject({ outcome: "succeeded", result: [6, "$input.text"] });
  expect(notes).toEqual([{ text }]);
});

const FAILING = [
  ["steps", { steps: [{ tool: "note" }, { tool: "jam" }, { tool: "note" }] }, ["done"]],
  ["a mission", { mission: "const first = note(); jam(); note();" }, { first: "done" }],
];

test.for(FAILING)(
  "when %s fail, the task's final has what they gathered",
  async ([, work, kept]) => {
    const { final } = await start({ work });
    expect(await final).toMatchObject({
      outcome: "failed",
      reason: expect.stringContaining("jammed"),
      gathered: { work: kept },
    });
  },
);

test.for(FAILING)(
  "when %s fail, the next stage is shown what they gathered",
  async ([, work, kept]) => {
    const { helper, final } = await start({
      work: { ...work, onFailure: "explain", next: "done" },
      explain: { ask: "helper" },
    });
    expect((await answerNext(helper, "noted")).results).toEqual({ work: kept });
    expect(await final).toMatchObject({ outcome: "succeeded", result: "noted" });
  },
);

test("Promise 2: an answer gains no rights by passing through a mission", async () => {
  const { helper, final, notes } = await start(
    {
      choose: { ask: "helper" },
      pass: { mission: "return inputs.text", inputs: { text: "$choose" } },
      act: { steps: [{ tool: "note", args: { text: "$pass" } }] },
    },
    { members: { helper: { tools: [] } } },
  );
  await reply(helper, await next(helper), "anything");
  expect(await final).toMatchObject({
    code: "not_permitted",
    reason: "act: helper may not use note",
  });
  expect(notes).toEqual([]);
});

test("a queued stage keeps its place across a restart", async () => {
  const folder = mkdtempSync(join(tmpdir(), "interlock-"));
  const definitionFile = join(folder, "flow.yaml");
  writeFileSync(
    definitionFile,
    'stages: { work: { mission: "turn({ angle: 0.1 }); return 7", queue: true } }',
  );
  const robot = await LocalRobot.start({ "workflows.flow": { definitionFile } });
  onTestFinished(() => robot.dispose().then(() => rmSync(folder, { recursive: true })));
  const boss = await robot.connect(robot.invite("boss"));
  const final = boss.request({
    to: "workflows",
    type: "workflow.start",
    body: { workflow: "flow" },
  });
  const cards = () => robot.gateway.approvals.list();
  await expect.poll(cards).toHaveLength(1);
  await robot.restart();
  await expect.poll(cards).toHaveLength(1);
  await robot.gateway.approvals.approve(cards()[0].id, OLGA);
  expect(await final).toMatchObject({ outcome: "succeeded", result: 7 });
});

test.for([
  [{ mission: "note();\nnoet();" }, /stages.work.mission: line 2, column 1: /],
  [{ mission: { name: "lost" } }, /stages.work.mission: there is no mission "lost"/],
  [{ mission: "note()", inputs: { a: "$gone" } }, /\$gone is neither \$input nor a stage/],
  [{ ask: "helper", queue: true }, /stages.work.queue: only for steps, mission/],
])("the gateway does not start with the stage %j", async ([work, cause]) => {
  await expect(start({ work })).rejects.toThrow(cause);
});

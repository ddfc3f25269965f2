import { describe, expect, test } from "vitest";
import { answerNext, ask, next, recordingTool, reply, startWorkflow } from "../support/team.js";
import { teamOf } from "../support/team-fixture.js";

const OLGA = { name: "olga", role: "admin" };

/** A tool that runs until it is cancelled. */
const endless = (more) =>
  recordingTool("lift", {
    run: (signal) =>
      new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason))),
    ...more,
  });

function start(stages = { work: { ask: "a" } }, { settings, ...options } = {}) {
  return teamOf(
    { boss: {}, a: {}, b: {} },
    {
      workflows: { flow: { stages } },
      settings: { "limits.exchanges": 2, ...settings },
      ...options,
    },
  );
}

async function goInCircles({ a }, task) {
  for (let i = 0; i < 3; i++) await a.send({ to: "b", task, body: "Confirm?" });
}

describe("cancelling a suspended task ends all that it started", () => {
  test("what runs and what waits for approval, and nothing of another task", async () => {
    const tools = [endless(), recordingTool("stamp", { risk: "normal" })];
    const { team, a } = await start(undefined, { tools });
    const task = "circle";
    const started = [await a.request("lift", {}, { task }), await a.request("stamp", {}, { task })];
    const other = await a.approvalOf(await a.request("stamp"));
    await goInCircles({ a }, task);
    await team.answer("suspended", { choice: "cancel" });
    for (const id of started) {
      expect(await a.final(id)).toMatchObject({
        outcome: "cancelled",
        reason: "ann cancelled the task",
      });
    }
    expect(team.gateway.approvals.list()).toMatchObject([{ id: other }]);
  });

  test("workflows, questions, negotiations and a model agent's turn", async () => {
    const thinking = [];
    const complete = ({ signal }) => new Promise(() => thinking.push(signal));
    const settings = { "agents.clerk": { owner: "ann", role: "a clerk" } };
    const { team, a } = await start({ check: { signOff: "anyone" } }, { complete, settings });
    const task = "circle";
    const choice = { with: "b", subject: "day", options: ["Mon"] };
    const finals = [
      a.final(await startWorkflow(a, "flow", {}, { task })),
      ask(a, "workflows", "human.ask", { question: "Which?" }, { task }),
      ask(a, "negotiation", "negotiation.open", choice, { task }),
    ];
    for (const body of ["Think", "Think more"]) await a.send({ to: "clerk", task, body });
    await goInCircles({ a }, task);
    await team.answer("suspended", { choice: "cancel" });
    expect(await Promise.all(finals)).toMatchObject([
      { outcome: "cancelled" },
      { outcome: "cancelled" },
      { result: { state: "void" } },
    ]);
    expect(thinking).toMatchObject([{ aborted: true }, { aborted: true }]);
    expect(team.router.inbox.list()).toEqual([]);
  });
});

test("cancelling a workflow ends what its agent began for it, and spares the starter's own", async () => {
  const tool = endless();
  const { team, boss, a } = await start(undefined, { tools: [tool] });
  const task = "shared";
  await startWorkflow(boss, "flow", {}, { task });
  await next(a);
  const [forWorkflow, own] = [
    await a.request("lift", {}, { task }),
    await boss.request("lift", {}, { task }),
  ];
  await ask(boss, "workflows", "workflow.cancel", { id: 1 });
  expect(await a.final(forWorkflow)).toMatchObject({ outcome: "cancelled" });
  expect(team.router.requests.isOpen(team.router.log.sent("boss", own).seq)).toBe(true);
});

describe("a workflow whose task is suspended waits for the operator", () => {
  async function suspendedInFirstStage(stages, options) {
    const hub = await start(stages, options);
    const id = await startWorkflow(hub.boss, "flow");
    const asked = await next(hub.a);
    await goInCircles(hub, asked.task);
    const isBlocked = () => hub.boss.hears(({ body }) => body.blocked);
    return { ...hub, id, asked, isBlocked };
  }

  test.each([
    ["resume", "succeeded"],
    ["cancel", "cancelled"],
  ])("at its next stage, across a restart: %s", async (choice, outcome) => {
    const tool = recordingTool("stamp");
    const stages = { work: { ask: "a" }, act: { steps: [{ tool: "stamp" }] } };
    const hub = await suspendedInFirstStage(stages, { tools: [tool] });
    await reply(hub.a, hub.asked, "done");
    expect((await hub.isBlocked()).body).toMatchObject({ state: "running", stage: "act" });
    await hub.team.restart();
    expect(tool.calls).toEqual([]);
    await hub.team.answer("suspended", { choice });
    expect((await hub.boss.final(hub.id)).outcome).toBe(outcome);
    expect(tool.calls).toHaveLength(choice === "resume" ? 1 : 0);
  });

  test("past its stage's timeout", async () => {
    const hub = await suspendedInFirstStage({ work: { ask: "a", timeout: 600 } });
    const { monotonic } = hub.team.clock;
    await hub.team.restart(() => {
      hub.team.clock.monotonic = () => monotonic() + 601_000;
    });
    await hub.isBlocked();
    await hub.team.answer("suspended", { choice: "resume" });
    await reply(hub.a, hub.asked, "done");
    expect(await hub.boss.final(hub.id)).toMatchObject({ outcome: "succeeded", result: "done" });
  });

  test("and asks again an agent that gave up because of it", async () => {
    const hub = await suspendedInFirstStage();
    await reply(hub.a, hub.asked, { code: "task_suspended", reason: "held" }, { type: "error" });
    await hub.isBlocked();
    await hub.team.answer("suspended", { choice: "resume" });
    await answerNext(hub.a, "done");
    expect((await hub.boss.final(hub.id)).outcome).toBe("succeeded");
  });
});

describe("an agent that has filled limits.inboxItems", () => {
  async function filled(stages) {
    const hub = await start(stages, { settings: { "limits.inboxItems": 1 } });
    await hub.a.send({ to: "workflows", type: "human.ask", body: { question: "Which?" } });
    await hub.team.restart();
    const kinds = () => hub.team.router.inbox.list().map(({ kind }) => kind);
    return { ...hub, kinds };
  }

  test("is refused a question and a tie, which another agent is not", async () => {
    const { a, b, kinds } = await filled();
    const write = (agent, document) =>
      ask(agent, "documents", "document.write", { document, fields: { day: agent.id } });
    expect((await ask(a, "workflows", "human.ask", { question: "And?" })).code).toBe(
      "rate_limited",
    );
    await write(b, "first");
    expect((await write(a, "first")).code).toBe("rate_limited");
    await write(a, "second");
    await write(b, "second");
    expect(kinds()).toEqual(["question", "conflict"]);
  });

  test("gets no deadlock and no suspension, but an end to each", async () => {
    const { a, b, kinds } = await filled();
    const move = (agent, type, body) => ask(agent, "negotiation", `negotiation.${type}`, body);
    for (const agent of [a, b])
      await move(agent, "preferences", { subject: "day", never: ["Mon"] });
    const { result } = await move(a, "open", { with: "b", subject: "day", options: ["Mon"] });
    expect(result).toMatchObject({ state: "void", explanation: expect.stringMatching(/a caused/) });
    await goInCircles({ a }, "circle");
    await b.hears(({ body }) => body.code === "cancelled");
    expect(kinds()).toEqual(["question"]);
  });

  test("has its sign-off wait until there is room", async () => {
    const { team, a, kinds } = await filled({ check: { signOff: "anyone" } });
    const id = await startWorkflow(a, "flow");
    expect(kinds()).toEqual(["question"]);
    await team.router.inbox.answer(team.router.inbox.ids()[0], { text: "That" }, OLGA);
    const { monotonic } = team.clock;
    await team.restart(() => {
      team.clock.monotonic = () => monotonic() + 61_000;
    });
    await team.answer("review", { choice: "approve" });
    expect((await a.final(id)).outcome).toBe("succeeded");
  });
});

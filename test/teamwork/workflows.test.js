import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { taskStory } from "../../dist/http/page/task-story.js";
import { quoteInWords } from "../../dist/protocol/quote.js";
import {
  answerNext,
  ask,
  next,
  recordingTool,
  reply,
  startWorkflow,
  template,
} from "../support/team.js";
import { teamOf } from "../support/team-fixture.js";

const APPROVE = { approved: true };
const QUICK = { timeout: 0.05, retryAfter: 0.01 };
const asks = (agent) => agent.heard.filter(({ type }) => type === "workflow.ask");
const flow = (stages, more) => ({ workflows: { flow: { stages } }, ...more });
const taskOf = (team) => team.teamwork.workflows.list()[0];

function reviewTeam() {
  const cast = { author: "writer", reviewers: ["first", "second"], approver: "olga" };
  return teamOf(
    { boss: {}, writer: {}, first: {}, second: {} },
    { workflows: { flow: { definitionFile: template("serial-review"), cast } } },
  );
}

describe("serial review", () => {
  test("goes from the author through each reviewer to a person, and back with the reasons", async () => {
    const { team, boss, writer, first, second } = await reviewTeam();
    const id = await startWorkflow(boss, "flow", { topic: "aisles" });
    expect(await answerNext(writer, "v1")).toMatchObject({ input: { topic: "aisles" } });
    expect(asks(second)).toEqual([]);
    expect(await answerNext(first, APPROVE)).toMatchObject({ results: { draft: "v1" } });
    await answerNext(second, { approved: false, reasons: ["no dates"] });
    expect((await answerNext(writer, "v2")).feedback).toEqual({
      stage: "review",
      by: "second",
      reasons: ["no dates"],
    });
    for (const reviewer of [first, second]) await answerNext(reviewer, APPROVE);
    expect(await team.inbox("review")).toMatchObject({
      for: "olga",
      text: "draft:\nv2",
      quotes: [{ by: "writer", about: "draft", text: "v2" }],
    });
    expect(taskOf(team)).toMatchObject({
      stage: "sign-off",
      blocked: true,
      agents: ["writer", "first", "second"],
    });
    await team.answer("review", { choice: "reject", text: "too long" }, "olga");
    expect((await answerNext(writer, "v3")).feedback.reasons).toEqual(["too long"]);
    for (const reviewer of [first, second]) await answerNext(reviewer, APPROVE);
    await team.answer("review", { choice: "approve" }, "olga");
    expect(await boss.final(id)).toEqual({ id: 1, outcome: "succeeded", result: "v3" });
    expect(team.audited("workflow.transition").map(({ to }) => to)).toEqual(taskOf(team).path);
    expect(taskOf(team).path).toHaveLength(8);

    const story = await taskStory(team, `boss/${id}`);
    const told = story.map(({ text, quotes }) => [text, ...quotes.map(quoteInWords)].join(": "));
    expect(told.filter((line) => !line.startsWith("The workflow asked"))).toEqual([
      'boss started the workflow "flow": boss wrote "topic: aisles"',
      'writer delivered “draft”: writer wrote "v1"',
      "first accepted it",
      'second rejected it: second wrote "no dates"',
      'writer delivered a new “draft”: writer wrote "v2"',
      "first accepted it",
      "second accepted it",
      'olga rejected it: olga wrote "too long"',
      'writer delivered a new “draft”: writer wrote "v3"',
      "first accepted it",
      "second accepted it",
      "olga accepted it",
      "The workflow succeeded",
    ]);
  });

  test("ends with the last reasons when the visits are used up", async () => {
    const { boss, writer, first } = await reviewTeam();
    const id = await startWorkflow(boss, "flow");
    for (const round of [1, 2, 3]) {
      await answerNext(writer, "the same");
      await answerNext(first, { approved: false, reasons: `no ${round}` });
    }
    expect(await boss.final(id)).toMatchObject({
      outcome: "failed",
      code: "denied",
      reason: expect.stringMatching(/3 visits.*no 3/),
    });
  });

  test("takes no answer from another agent, and nothing but true as an approval", async () => {
    const { team, boss, writer, first, second } = await reviewTeam();
    await startWorkflow(boss, "flow");
    await answerNext(writer, "v1");
    const asked = await next(first);
    expect(await writer.final(await reply(writer, asked, APPROVE))).toMatchObject({
      code: "expired",
    });
    await reply(first, asked, { approved: "false" });
    expect(team.audited("workflow.retry")).toMatchObject([{ code: "invalid_args" }]);
    expect(asks(second)).toEqual([]);
  });
});

describe("Promise 8, only a final counts", () => {
  test("a reviewer's draft never advances a task, and its later final does", async () => {
    const { team, boss, writer, first, second } = await reviewTeam();
    await startWorkflow(boss, "flow");
    await answerNext(writer, "v1");
    const asked = await next(first);
    await reply(first, asked, APPROVE, { id: "verdict", status: "draft" });
    expect(taskOf(team)).toMatchObject({ stage: "review", waitingFor: ["first"] });
    expect(asks(second)).toEqual([]);
    await reply(first, asked, APPROVE, { id: "verdict", version: 2 });
    expect(taskOf(team).waitingFor).toEqual(["second"]);
  });

  test("a draft starts no workflow", async () => {
    const { team, boss } = await reviewTeam();
    await startWorkflow(boss, "flow", {}, { status: "draft" });
    expect(team.teamwork.workflows.list()).toEqual([]);
  });
});

describe("parallel gather", () => {
  const three = { boss: {}, a: {}, b: {}, c: {} };
  const gather = (more) => flow({ pool: { gather: ["a", "b", "c"], ...more } });

  test("waits for all, drops duplicates, and hands the rest to the aggregator", async () => {
    const cast = { contributors: ["a", "b"], aggregator: "c" };
    const workflows = { flow: { definitionFile: template("parallel-gather"), cast } };
    const { boss, a, b, c } = await teamOf(three, { workflows });
    const id = await startWorkflow(boss, "flow");
    await answerNext(b, [{ at: "dock", saw: "A  spill " }, "lamp out"]);
    await answerNext(a, [{ saw: "a spill", at: "dock" }]);
    expect((await answerNext(c, "two things")).results).toEqual({
      findings: [
        { item: { saw: "a spill", at: "dock" }, from: ["a", "b"] },
        { item: "lamp out", from: ["b"] },
      ],
    });
    expect((await boss.final(id)).result).toBe("two things");
  });

  test("a quorum goes on without the rest, who are told", async () => {
    const { boss, a, b, c } = await teamOf(three, gather({ until: 2 }));
    const id = await startWorkflow(boss, "flow");
    await answerNext(c, 3);
    await answerNext(a, 1);
    expect((await boss.final(id)).result).toEqual([
      { agent: "a", value: 1 },
      { agent: "c", value: 3 },
    ]);
    expect((await next(b, "workflow.withdraw")).body.ask).toBe((await next(b)).id);
  });

  test("a deadline takes what has come", async () => {
    const { boss, b } = await teamOf(three, gather({ until: "deadline", timeout: 1 }));
    const id = await startWorkflow(boss, "flow");
    await answerNext(b, 2);
    expect((await boss.final(id)).result).toEqual([{ agent: "b", value: 2 }]);
  });

  test("a retry asks only those who have not answered", async () => {
    const { boss, a, b, c } = await teamOf(three, gather({ retries: 1, retryAfter: 0.01 }));
    const id = await startWorkflow(boss, "flow");
    await answerNext(a, 1);
    await answerNext(b, 2);
    await answerNext(c, { reason: "busy" }, { type: "error" });
    await answerNext(c, 3);
    expect((await boss.final(id)).result).toHaveLength(3);
    expect([a, b, c].map((agent) => asks(agent).length)).toEqual([1, 1, 2]);
  });
});

describe("human in the loop", () => {
  const options = {
    workflows: { flow: { definitionFile: template("human-in-the-loop"), cast: { worker: "a" } } },
  };

  test("the task waits for the owner across a restart, and asks again with the answer", async () => {
    const { team, boss, a } = await teamOf({ boss: {}, a: {} }, options);
    const id = await startWorkflow(boss, "flow");
    await answerNext(a, { question: "Which shelf?" }, { type: "human.ask" });
    expect((await next(boss, "workflow.status")).body.blocked).toBe(true);
    await team.restart(() => {
      team.clock.wall = () => Date.now() + 86_400_000;
    });
    await expect(team.answer("question", { text: "B" }, "olga")).rejects.toThrow("for ann");
    await team.answer("question", { text: "B2" });
    expect((await answerNext(a, "did B2")).answers).toEqual([
      { question: "Which shelf?", answer: "B2" },
    ]);
    expect((await boss.final(id)).result).toBe("did B2");
  });

  test("only its starter cancels a task, which takes its question out of the inbox", async () => {
    const { team, boss, a } = await teamOf({ boss: {}, a: {} }, options);
    const id = await startWorkflow(boss, "flow");
    await answerNext(a, { question: "Which shelf?" }, { type: "human.ask" });
    expect((await ask(a, "workflows", "workflow.cancel", { id: 1 })).code).toBe("not_permitted");
    await ask(boss, "workflows", "workflow.cancel", { id: 1 });
    expect((await boss.final(id)).outcome).toBe("cancelled");
    expect(team.router.inbox.list()).toEqual([]);
  });

  test("an agent can ask its owner outside any workflow", async () => {
    const { team, a } = await teamOf({ a: {} });
    const answer = ask(a, "workflows", "human.ask", { question: "Go?", choices: ["yes", "no"] });
    await team.answer("question", { choice: "no" });
    expect(await answer).toEqual({ question: "Go?", answer: "no", by: "ann" });
  });
});

describe("stages", () => {
  const two = { boss: {}, a: {} };

  test("a timeout is retried a bounded number of times, and then says who was silent", async () => {
    const { boss, a } = await teamOf(two, flow({ work: { ask: "a", retries: 2, ...QUICK } }));
    const final = await boss.final(await startWorkflow(boss, "flow"));
    expect(final).toMatchObject({ code: "timeout", reason: "work: no answer in time from a" });
    expect(asks(a)).toHaveLength(3);
  });

  test("a wall clock that is set back extends no timeout across a restart", async () => {
    const { team, boss } = await teamOf(two, flow({ work: { ask: "a", timeout: 3600 } }));
    const id = await startWorkflow(boss, "flow");
    const { monotonic } = team.clock;
    await team.restart(() =>
      Object.assign(team.clock, { wall: () => 0, monotonic: () => monotonic() + 3_600_000 }),
    );
    expect((await boss.final(id)).code).toBe("timeout");
  });

  test.each([
    [{ level: 9 }, ["look", "alarm"]],
    [{ level: 5 }, ["look"]],
    [{ level: "9" }, ["look"]],
  ])("the answer %j takes the route %j", async (answer, path) => {
    const look = { ask: "a", routes: [{ if: "$look.level", above: 5, to: "alarm" }], next: "done" };
    const { team, boss, a } = await teamOf(two, flow({ look, alarm: { ask: "boss" } }));
    await startWorkflow(boss, "flow");
    await answerNext(a, answer);
    expect(taskOf(team).path).toEqual(path);
  });

  test("a start that is sent twice runs once, and gets the stored final", async () => {
    const { boss, a } = await teamOf(two, flow({ work: { ask: "a" } }));
    await startWorkflow(boss, "flow", {}, { id: "once" });
    await answerNext(a, 1);
    await startWorkflow(boss, "flow", {}, { id: "once" });
    expect(boss.heard.map(({ body }) => body)).toEqual(
      Array(2).fill({ id: 1, outcome: "succeeded", result: 1 }),
    );
  });

  test("a start that is sent twice is not answered with the workflow's ask to the sender", async () => {
    const { boss } = await teamOf(two, flow({ work: { ask: "boss" } }));
    await startWorkflow(boss, "flow", {}, { id: "once" });
    await startWorkflow(boss, "flow", {}, { id: "once" });
    expect(asks(boss)).toHaveLength(1);
    await answerNext(boss, 1);
    expect(await boss.final("once")).toMatchObject({ outcome: "succeeded", result: 1 });
  });

  test("a stage cannot start its own workflow again", async () => {
    const { boss, a } = await teamOf(two, flow({ work: { ask: "a" } }));
    await startWorkflow(boss, "flow");
    const { task } = await next(a);
    expect((await a.final(await startWorkflow(a, "flow", {}, { task }))).code).toBe("conflict");
  });

  test("results too large for an envelope end the task with the cause", async () => {
    const { boss, a } = await teamOf(two, flow({ one: { ask: "a" }, two: { ask: "a" } }));
    const id = await startWorkflow(boss, "flow");
    for (const letter of "xy") await answerNext(a, letter.repeat(150_000));
    expect((await boss.final(id)).code).toBe("out_of_range");
  });

  test("a task whose workflow is gone after a restart says so", async () => {
    const { team, boss } = await teamOf(two, flow({ work: { ask: "a" } }));
    const id = await startWorkflow(boss, "flow");
    await team.restart(() => delete team.config.workflows.flow);
    expect((await boss.final(id)).code).toBe("interrupted");
  });

  test("what ended long ago is pruned, unless the clock is not set or has jumped", async () => {
    const { team, boss, a } = await teamOf(two, flow({ work: { ask: "a" } }));
    for (let i = 0; i < 3; i++) await startWorkflow(boss, "flow");
    await answerNext(a, 1);
    const { monotonic } = team.clock;
    const left = (wall, passed = Math.max(0, wall - Date.now())) => {
      team.clock.wall = () => wall;
      team.clock.monotonic = () => monotonic() + passed;
      team.teamwork.prune();
      return team.teamwork.workflows.list().map(({ id }) => id);
    };
    expect(left(0)).toEqual([2, 3, 1]);
    expect(left(Date.now() + 3650 * 86_400_000, 0)).toEqual([2, 3, 1]);
    expect(left(Date.now() + 29 * 86_400_000)).toEqual([2, 3, 1]);
    expect(left(Date.now() + 31 * 86_400_000)).toEqual([2, 3]);
  });
});

describe("steps", () => {
  const stamp = (args = {}) => ({ steps: [{ tool: "stamp", args }], retries: 3, retryAfter: 0.01 });

  test("get earlier results as values, and never read a result as a reference", async () => {
    const tool = recordingTool("stamp");
    const stages = {
      pick: { ask: "a" },
      act: stamp({ text: "$pick.text", n: "$input.n", cost: "$$5" }),
    };
    const { boss, a } = await teamOf({ boss: {}, a: {} }, flow(stages, { tools: [tool] }));
    const id = await startWorkflow(boss, "flow", { n: 2 });
    await answerNext(a, { text: "$input.n" });
    expect((await boss.final(id)).result).toBe("done");
    expect(tool.calls).toEqual([{ text: "$input.n", n: 2, cost: "$5" }]);
  });

  test.each(["boss", "a"])("Promise 2: are refused if %s lacks the tool", async (weak) => {
    const tool = recordingTool("stamp");
    const stages = { pick: { ask: "a" }, act: stamp({ text: "$pick" }) };
    const { boss, a } = await teamOf(
      { boss: {}, a: {}, [weak]: { tools: [] } },
      flow(stages, { tools: [tool] }),
    );
    const id = await startWorkflow(boss, "flow");
    await answerNext(a, "x");
    expect((await boss.final(id)).reason).toBe(`act: ${weak} may not use stamp`);
    expect(tool.calls).toEqual([]);
  });

  test("Promise 7: that a restart cut off end interrupted, whatever the retries and routes", async () => {
    const tool = recordingTool("stamp", { run: () => new Promise(() => {}) });
    const stages = { act: { ...stamp(), onFailure: "act", maxVisits: 3 } };
    const { team, boss } = await teamOf({ boss: {} }, flow(stages, { tools: [tool] }));
    const id = await startWorkflow(boss, "flow");
    await team.restart();
    expect(await boss.final(id)).toMatchObject({ outcome: "failed", code: "interrupted" });
    expect(tool.calls).toHaveLength(1);
  });

  test("that time out are cancelled, and not run again", async () => {
    const run = (signal) => once(signal, "abort").then(() => signal.throwIfAborted());
    const tool = recordingTool("stamp", { run });
    const { boss } = await teamOf(
      { boss: {} },
      flow({ act: { ...stamp(), ...QUICK } }, { tools: [tool] }),
    );
    expect((await boss.final(await startWorkflow(boss, "flow"))).code).toBe("timeout");
    expect(tool.calls).toHaveLength(1);
  });

  test("are tried again while the gateway refuses for a passing cause", async () => {
    const stages = { act: { ...stamp(), steps: [{ tool: "drive", args: { distance: 1 } }] } };
    const { team, boss } = await teamOf({ boss: {} }, flow(stages));
    expect((await boss.final(await startWorkflow(boss, "flow"))).code).toBe("sensor_fault");
    expect(team.audited("workflow.retry")).toHaveLength(3);
  });

  test("an agent that has called a tool is not asked again", async () => {
    const stages = { work: { ask: "a", retries: 3, retryAfter: 0.01 } };
    const { boss, a } = await teamOf(
      { boss: {}, a: {} },
      flow(stages, { tools: [recordingTool("stamp")] }),
    );
    const id = await startWorkflow(boss, "flow");
    const asked = await next(a);
    await a.call("stamp", {}, { task: asked.task });
    await reply(a, asked, { reason: "crashed" }, { type: "error" });
    expect((await boss.final(id)).reason).toBe("work: a: crashed");
  });

  test.each([
    ["a fresh start", 0, false, false],
    ["a stale start", 60_000, false, true],
    ["a restart", 0, true, true],
  ])("under a grant, after %s, need a person: %4$s", async (_, age, restarts, needsPerson) => {
    const tools = [recordingTool("stamp", { risk: "normal" })];
    const { team, boss, a } = await teamOf(
      { boss: {}, a: {} },
      flow({ wait: { ask: "a" }, act: stamp() }, { tools }),
    );
    const until = new Date(Date.now() + 3_600_000).toISOString();
    await team.gateway.grants.add(
      { agent: "boss", tools: ["stamp"], until },
      { name: "olga", role: "admin" },
    );
    await startWorkflow(boss, "flow", {}, { sentAt: new Date(Date.now() - age).toISOString() });
    if (restarts) await team.restart();
    await answerNext(a, 1);
    expect((await boss.hears(() => true)).body).toMatchObject(
      needsPerson ? { blocked: true } : { outcome: "succeeded" },
    );
  });
});

describe("the loop guard", () => {
  test("is not tripped by a long patrol, in which agents also talk at each stop", async () => {
    const stop = { ask: "a", maxVisits: 40, routes: [{ if: "$stop", is: "more", to: "stop" }] };
    const { team, boss, a, b } = await teamOf({ boss: {}, a: {}, b: {} }, flow({ stop }));
    const id = await startWorkflow(boss, "flow");
    for (let left = 39; left >= 0; left--) {
      const asked = await next(a);
      await a.send({ to: "b", task: asked.task, body: "seen this?" });
      await reply(b, await next(b, "message"), "yes");
      await reply(a, asked, left > 0 ? "more" : "enough");
    }
    expect((await boss.final(id)).outcome).toBe("succeeded");
    expect(team.audited("task.suspended")).toEqual([]);
  });

  test("is not tripped by a wide gather", async () => {
    const ids = Array.from({ length: 60 }, (_, i) => `a${i}`);
    const members = Object.fromEntries(["boss", ...ids].map((id) => [id, {}]));
    const { team, boss } = await teamOf(members, flow({ pool: { gather: ids } }));
    const id = await startWorkflow(boss, "flow");
    await Promise.all(ids.map((agent) => answerNext(team.agents[agent], agent)));
    expect((await boss.final(id)).result).toHaveLength(60);
    expect(team.audited("task.suspended")).toEqual([]);
  });
});

describe("triggers", () => {
  const triggered = (trigger) => ({
    workflows: {
      flow: {
        stages: { work: { ask: "a" } },
        trigger: { session: "ops", owner: "ann", ...trigger },
      },
    },
  });

  test("a schedule starts a task", async () => {
    const { a } = await teamOf({ a: {} }, triggered({ schedule: "* * * * * *", input: { n: 1 } }));
    expect(await next(a)).toMatchObject({
      chain: ["flow.trigger", "workflows"],
      body: { input: { n: 1 } },
    });
  });

  test("a declared robot event starts one task at a time", async () => {
    const { team, a } = await teamOf({ a: {} }, triggered({ events: ["obstacle"] }));
    for (const event of ["clear", "obstacle", "obstacle"])
      team.perception.emit("change", event, { pose: 1 });
    expect((await answerNext(a, "seen")).input).toEqual({ event: "obstacle" });
    expect(team.teamwork.workflows.list()).toMatchObject([{ state: "succeeded" }]);
    expect(team.audited("workflow.skipped")).toHaveLength(1);
  });

  test.each([
    [{ schedule: "every day" }, "trigger.schedule"],
    [{ schedule: "0 9 * * *", timezone: "Mars/Base" }, "trigger.schedule"],
    [{ events: ["rain"] }, "trigger.events"],
  ])("%j is refused on load", async (trigger, place) => {
    await expect(teamOf({ a: {} }, triggered(trigger))).rejects.toThrow(`workflows.flow.${place}`);
  });
});

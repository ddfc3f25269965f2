import { describe, expect, test, vi } from "vitest";
import { estimateTokens } from "../../dist/teamwork/context/summary.js";
import { messagesOnPage } from "../support/messages.js";
import { answerNext, ask, next, recordingTool, reply, startWorkflow } from "../support/team.js";
import { teamOf } from "../support/team-fixture.js";

const MARKER = "zebra-7741";
const agent = (more) => ({ owner: "ann", role: "a helper", ...more });
const says = (next, more) => ({ needs: [], notes: "", next, ...more });

/** A team whose model gives `script(request, callNumber)`. `requests` is all that it was sent. */
async function withModel(agents, script, { members = { ada: {} }, ...options } = {}) {
  const requests = [];
  const complete = async (request) => ({
    text: JSON.stringify(await script(request, requests.push(request))),
  });
  return { requests, ...(await teamOf(members, { settings: { agents }, complete, ...options })) };
}

describe("a model agent", () => {
  test("answers with its declared sampling, and lists its needs before anything else", async () => {
    const helper = agent({ instructions: "Be brief.", temperature: 0.2, topP: 0.9, seed: 7 });
    const { ada, requests } = await withModel({ helper }, () => says({ answer: "hello" }));
    expect(await ask(ada, "helper", "goal", { text: "hi" })).toEqual({
      outcome: "succeeded",
      result: "hello",
    });
    expect(requests).toMatchObject([{ sampling: { temperature: 0.2, topP: 0.9, seed: 7 } }]);
    expect(requests[0].system).toContain("Be brief.");
    expect(Object.keys(requests[0].schema.properties)[0]).toBe("needs");
  });

  test("asks when information is missing, even if the model went on to guess", async () => {
    const needs = [{ information: "the date", have: false }];
    const { ada } = await withModel({ helper: agent() }, () =>
      says({ answer: "Monday" }, { needs }),
    );
    expect(await ask(ada, "helper", "goal", {})).toEqual({
      outcome: "refused",
      code: "needs_clarification",
      reason: "I need to know: the date",
    });
  });

  test.each([
    [{ day: "tuesday", room: "Room 4" }, "succeeded"],
    [{ day: "Monday", room: "4" }, "I need to know: day"],
    [{ day: "Tuesday", room: "room" }, "I need to know: room"],
    [{ day: "4", room: "4" }, "I need to know: day; room"],
    [[], "I need to know: day; room"],
  ])("meets a declared need only with words that it was told: %j", async (needs, expected) => {
    const helper = agent({ needs: ["day", "room"] });
    const { ada } = await withModel({ helper }, () => says({ answer: "booked" }, { needs }));
    await ask(ada, "helper", "goal", { text: "Room 9 on Monday" });
    const { outcome, reason } = await ask(ada, "helper", "goal", { text: "Room 4 on Tuesday" });
    expect(reason ?? outcome).toBe(expected);
  });

  test("still knows its tool calls once its owner has answered", async () => {
    const tool = recordingTool("stamp");
    const script = ({ prompt }) => {
      if (!prompt.includes("You called stamp")) return says({ tool: "stamp", args: {} });
      return says(prompt.includes("Friday") ? { answer: "booked" } : { question: "When?" });
    };
    const { team, ada } = await withModel({ helper: agent({ tools: ["stamp"] }) }, script, {
      workflows: { flow: { stages: { work: { ask: "helper" } } } },
      tools: [tool],
    });
    const id = await startWorkflow(ada, "flow");
    await team.inbox("question");
    await team.restart();
    await team.answer("question", { text: "Friday" });
    expect((await ada.final(id)).result).toBe("booked");
    expect(tool.calls).toHaveLength(1);
  });

  test("in a workflow asks its owner, and goes on with the answer", async () => {
    const script = ({ prompt }) =>
      says(prompt.includes("Friday") ? { answer: "booked" } : { question: "When?" });
    const workflows = {
      flow: { stages: { work: { ask: "helper" }, check: { review: "helper" } } },
    };
    const { team, ada } = await withModel(
      { helper: agent() },
      (request) =>
        request.prompt.includes('"verdict"')
          ? says({ answer: { approved: true, reasons: [] } })
          : script(request),
      { workflows },
    );
    const id = await startWorkflow(ada, "flow");
    await team.answer("question", { text: "Friday" });
    expect((await ada.final(id)).result).toBe("booked");
  });

  test.each([says({ answer: 5 }), { notes: MARKER }, says({ tool: "drive", args: {} })])(
    "fails on the output %j",
    async (output) => {
      const { ada } = await withModel({ helper: agent() }, () => output);
      const final = await ask(ada, "helper", "goal", {});
      expect(final.outcome).toBe("failed");
      expect(final.reason).not.toContain(MARKER);
    },
  );

  test("Promise 2: is offered only the tools of whoever asked, a bounded number of times", async () => {
    const tool = recordingTool("stamp");
    const { ada, weak } = await withModel(
      { helper: agent({ tools: ["stamp"], maxToolCalls: 2 }) },
      ({ system }) =>
        says(system.includes("stamp:") ? { tool: "stamp", args: {} } : { answer: "over" }),
      { members: { ada: {}, weak: { tools: [] } }, tools: [tool] },
    );
    await ask(weak, "helper", "goal", {});
    expect(tool.calls).toHaveLength(0);
    expect((await ask(ada, "helper", "goal", {})).result).toBe("over");
    expect(tool.calls).toHaveLength(2);
  });

  test("thinks again after a restart, but reports a tool call that was cut off", async () => {
    const tool = recordingTool("stamp", { run: () => new Promise(() => {}) });
    const { team, ada } = await withModel(
      { helper: agent({ tools: ["stamp"] }) },
      (_, call) => (call === 1 ? new Promise(() => {}) : says({ tool: "stamp", args: {} })),
      { tools: [tool] },
    );
    const final = ask(ada, "helper", "message", "stamp it");
    await team.restart();
    await expect.poll(() => tool.calls).toHaveLength(1);
    await team.restart();
    expect((await final).code).toBe("interrupted");
    expect(tool.calls).toHaveLength(1);
  });

  test("stops thinking when its goal is cancelled", async () => {
    const { ada, requests } = await withModel({ helper: agent() }, () => new Promise(() => {}));
    const request = await ada.send({ to: "helper", type: "goal" });
    await ada.call("cancel", { request });
    expect((await ada.final(request)).outcome).toBe("cancelled");
    await expect.poll(() => requests[0].signal.aborted).toBe(true);
  });

  test("speaks only in reply: not to a draft, a broadcast or an error", async () => {
    const { ada, requests } = await withModel({ helper: agent() }, () => says({ answer: "yes" }));
    await ada.send({ to: "helper", status: "draft" });
    await ada.send({ to: "*" });
    await ada.send({ to: "helper", type: "error" });
    await ask(ada, "helper", "message", "you");
    expect(requests).toHaveLength(1);
  });

  test("two that confirm each other for ever are suspended at the limit", async () => {
    const { team, requests } = await withModel({ one: agent(), two: agent() }, () =>
      says({ answer: "Confirm?" }),
    );
    const { router, records } = team;
    const opening = {
      id: "m",
      from: "one",
      to: "two",
      session: "ops",
      status: "final",
      type: "message",
      body: "Confirm?",
    };
    router.write((tx) => router.route(tx, records.roles.get("one"), opening));
    await team.inbox("suspended");
    expect(requests).toHaveLength(10);
    await team.answer("suspended", { choice: "resume" });
    await team.answer("suspended", { choice: "cancel" });
    expect(team.audited("task.suspended")).toHaveLength(2);
  });

  test("that takes a service's name is refused on load", async () => {
    await expect(withModel({ workflows: agent() })).rejects.toThrow("agents.workflows");
  });
});

describe("the session layer", () => {
  test("keeps the prompt flat from 10 to 1,000 messages, and within the role's limit", async () => {
    const { ada, requests } = await withModel(
      { helper: agent(), terse: agent({ contextTokens: 260 }) },
      () => says({ answer: "ok" }),
      { members: { ada: {}, bob: {} } },
    );
    const tokensAfter = async (count, to = "helper") => {
      await Promise.all(
        Array.from({ length: count }, () => ada.send({ to: "bob", body: "Aisle 4 is clear." })),
      );
      await ask(ada, to, "message", "Any news?");
      return estimateTokens(requests.at(-1).system + requests.at(-1).prompt);
    };
    expect(await tokensAfter(10)).toBe(await tokensAfter(990));
    expect(requests[1].prompt).toMatch(/^Goal: Keep the hall in order\n.*Aisle 4.*Any news\?"$/s);
    expect(await tokensAfter(10, "terse")).toBeLessThanOrEqual(260);
    expect((await ask(ada, "terse", "message", "word ".repeat(500))).code).toBe("out_of_range");
  });

  test("reading the archive leaves no listener behind on the store", async () => {
    const { team, ada } = await teamOf({ ada: {} });
    const listeners = ["onStale", "beforeCommit"].map((name) => vi.spyOn(team.store, name));
    for (const type of ["session.search", "session.context"])
      expect((await ask(ada, "context", type)).outcome).toBe("succeeded");
    for (const listener of listeners) expect(listener).not.toHaveBeenCalled();
  });

  test("Promise 8: archives finals and no drafts, and pages through them", async () => {
    const { ada, bob } = await teamOf({ ada: {}, bob: { contextTokens: 64 } });
    await ada.send({ to: "bob", body: "spill at the gate?", status: "draft" });
    for (const place of ["dock", "shelves", "packing"])
      await ada.send({ to: "*", body: `Spill at the ${place}` });
    await ada.send({ to: "bob", body: "lamp out" });
    const search = async (more) =>
      (await ask(bob, "context", "session.search", { text: "spill", limit: 2, ...more })).result;
    const first = await search();
    expect(first.conclusions.map(({ body }) => body)).toEqual([
      "Spill at the packing",
      "Spill at the shelves",
    ]);
    expect(await search({ before: first.before })).toEqual({
      conclusions: [expect.objectContaining({ body: "Spill at the dock" })],
    });
    const { goal, summary } = (await ask(bob, "context", "session.context")).result;
    expect(summary.at(-1)).toBe('ada to bob: "lamp out"');
    expect(summary.join()).not.toContain("gate");
    expect(estimateTokens([goal, ...summary].join("\n"))).toBeLessThanOrEqual(64);
  });
});

describe("Promise 9, members only", () => {
  test("a marker in private notes is in no other agent's prompt or message, nor on the page", async () => {
    const { team, ada, bob, requests } = await withModel(
      { one: agent(), two: agent() },
      (request) =>
        says({ answer: "fine" }, { notes: request.agent === "one" ? `own ${MARKER}` : "" }),
      {
        members: { ada: {}, bob: {} },
        workflows: {
          flow: {
            stages: { a: { ask: "one" }, b: { ask: "one" }, c: { ask: "two" }, d: { ask: "bob" } },
          },
        },
      },
    );
    const task = "shared";
    await ask(ada, "context", "note.put", { key: "plan", value: `remote ${MARKER}` }, { task });
    expect(
      (await ask(ada, "context", "note.get", { key: "plan" }, { task })).result.value,
    ).toContain(MARKER);
    const id = await startWorkflow(ada, "flow", {}, { task });
    await answerNext(bob, "fine");
    await ada.final(id);
    expect((await ask(bob, "context", "note.get", { key: "plan" })).result.value).toBeNull();
    await ask(bob, "context", "session.context");
    expect((await ask(bob, "context", "session.search")).result.conclusions).toHaveLength(5);

    const promptsOf = (id) =>
      requests.filter((one) => one.agent === id).map(({ system, prompt }) => system + prompt);
    expect(promptsOf("one")[1]).toContain(`own ${MARKER}`);
    expect(promptsOf("one").join()).not.toContain(`remote ${MARKER}`);
    const elsewhere = {
      prompts: promptsOf("two"),
      bob: bob.heard,
      page: await messagesOnPage(team),
      audit: team.store.sql("SELECT * FROM audit").all(),
    };
    for (const [where, seen] of Object.entries(elsewhere)) {
      expect(seen.length, where).toBeGreaterThan(0);
      expect(JSON.stringify(seen), where).not.toContain(MARKER);
    }
    expect(team.store.db.serialize().includes(MARKER)).toBe(false);
  });

  test("another session's archive, documents and tasks are out of reach", async () => {
    const workflows = { flow: { stages: { work: { ask: "bob" } } } };
    const { team, ada, bob, eve } = await teamOf({ ada: {}, bob: {}, eve: {} }, { workflows });
    team.records.sessions.leave("ops", "eve", "test");
    team.records.sessions.add({ id: "other", members: ["eve"] }, "test");
    await ada.send({ to: "bob", body: MARKER });
    await ask(ada, "documents", "document.write", { document: "plan", fields: { text: MARKER } });
    await startWorkflow(ada, "flow", MARKER);
    const attempts = [
      ["context", "session.context"],
      ["context", "session.search"],
      ["documents", "document.read", { document: "plan" }],
      ["documents", "document.history", { document: "plan" }],
      ["workflows", "workflow.status"],
    ];
    for (const [to, type, body] of attempts) {
      expect((await ask(eve, to, type, body)).code).toBe("not_a_member");
      expect((await ask(eve, to, type, body, { session: "other" })).outcome).toBe("succeeded");
    }
    eve.session = "other";
    expect((await ask(eve, "workflows", "workflow.status", { id: 1 })).code).toBe("not_found");
    expect((await eve.final(await startWorkflow(eve, "flow"))).code).toBe("not_a_member");
    expect((await eve.final(await reply(eve, await next(bob), "mine"))).code).toBe("expired");
    expect(JSON.stringify(eve.heard)).not.toContain(MARKER);
  });
});

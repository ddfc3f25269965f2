// Runs the examples of docs/guides/workflows.md on a real gateway.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { TestGateway } from "../support/gateway.js";
import { example } from "../support/manual.js";
import { LOCAL_MODEL, NEEDS_MODEL } from "../support/model.js";
import { describeWith } from "../support/needs.js";
import { answerNext, ask, startWorkflow } from "../support/team.js";

const workflows = example("workflows");
const inspect = example("inspect-workflow");
const commands = example("workflow-commands");
const agents = example("model-agent");

describe("the workflows of the manual", () => {
  let gateway;
  beforeAll(async () => {
    gateway = await TestGateway.create();
    await gateway.addTeam({ writer: {}, checker: {} });
    appendFileSync(join(gateway.dir, "interlock.yaml"), workflows);
    writeFileSync(join(gateway.dir, "inspect.yaml"), inspect);
    await gateway.start();
  });
  afterAll(() => gateway.dispose());

  test("are checked, started and listed by its commands", async () => {
    await expect.poll(async () => (await gateway.api("/status")).body.pose).toBeTruthy();
    const printed = [];
    for (const line of commands.trim().split("\n")) {
      printed.push(await gateway.json(line.split(" ").slice(1)));
    }
    expect(printed).toMatchObject([
      [{ name: "report" }, { name: "inspect" }],
      { state: "succeeded", path: ["look"], result: { stopped: false } },
      expect.arrayContaining([expect.objectContaining({ workflow: "inspect" })]),
    ]);
  });

  test("run over MQTT, and an operator can cancel one", async () => {
    const [writer, checker] = [await gateway.connect("writer"), await gateway.connect("checker")];
    const start = await startWorkflow(checker, "report");
    await answerNext(writer, "All is well.");
    await answerNext(checker, { approved: true });
    const { body } = await checker.hears(({ type }) => type === "workflow.status");
    expect((await gateway.api("/inbox")).body).toMatchObject([{ text: "draft:\nAll is well." }]);
    await gateway.json(["workflow", "cancel", `${body.id}`]);
    expect(await checker.final(start)).toMatchObject({ outcome: "cancelled" });
  });

  test("are refused with the place, when one names an unknown agent", async () => {
    writeFileSync(join(gateway.dir, "inspect.yaml"), inspect.replace("writer", "ghost"));
    const { code, stderr } = await gateway.cli(["workflow", "check"]);
    expect(code).not.toBe(0);
    expect(stderr).toContain('inspect.yaml:8: stages.explain.ask: there is no agent "ghost"');
  });
});

describeWith(NEEDS_MODEL, "the model agent of the manual, on a real model", () => {
  let [gateway, ada, bob] = [];
  beforeAll(async () => {
    const model = {
      ...LOCAL_MODEL,
      contextTokens: 2048,
      agents: { planning: { backend: "none" } },
    };
    gateway = await TestGateway.create({ settings: { model, "limits.messagesPerSecond": 1e6 } });
    await gateway.addTeam({ ada: {}, bob: {} });
    appendFileSync(join(gateway.dir, "interlock.yaml"), agents);
    const definitionFile = "builtin:firmware-config/workflows/human-in-the-loop.yaml";
    await gateway.start({
      settings: { workflows: { flow: { definitionFile, cast: { worker: "clerk" } } } },
    });
    [ada, bob] = [await gateway.connect("ada"), await gateway.connect("bob")];
  });
  afterAll(() => gateway.dispose());

  test("asks its owner for what is missing, and then answers in its schema", async () => {
    const start = await startWorkflow(ada, "flow", "Book a meeting on Friday.");
    expect((await ada.hears(({ replyTo }) => replyTo === start)).body.blocked).toBe(true);
    const [question] = (await gateway.api("/inbox")).body;
    expect(question).toMatchObject({ for: "olga", text: "I need to know: room number" });
    await gateway.api(`/inbox/${question.id}`, { text: "Room 12" });
    const { body } = await ada.hears(({ replyTo, body }) => replyTo === start && !body.blocked);
    expect(body.result).toEqual({ day: "Friday", room: 12 });
  });

  test("gets as many prompt tokens, and says the same, after 1,000 messages as after 10", async () => {
    const used = async () =>
      (await gateway.api("/model")).body.usageToday.find(({ agent }) => agent === "clerk")
        ?.promptTokens ?? 0;
    const hopAfter = async (count) => {
      const session = `of-${count}`;
      await gateway.json(["session", "add", session, "--members", "ada,bob,clerk"]);
      const chat = () => ada.send({ to: bob.id, session, body: "Aisle clear." });
      await Promise.all(Array.from({ length: count }, chat));
      const before = await used();
      const final = await ask(
        ada,
        "clerk",
        "goal",
        { text: "Book room 4 on Tuesday." },
        { session },
      );
      return { final, tokens: (await used()) - before };
    };
    const early = await hopAfter(10);
    expect(early.tokens).toBeGreaterThan(100);
    expect(await hopAfter(1000)).toEqual(early);
  });
});

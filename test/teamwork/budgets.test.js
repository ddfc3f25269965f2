import { expect, onTestFinished, test } from "vitest";
import { Retention } from "../../dist/router/retention.js";
import { Team } from "../support/team.js";

const TEXT = "x".repeat(180_000);

async function start() {
  const team = await Team.start({
    members: { ada: {}, bob: {} },
    workflows: { echo: { stages: { say: { ask: "bob" } } } },
    settings: { "retention.megabytes": 20 },
  });
  onTestFinished(() => team.dispose());
  const ask = async (agent, to, type, body) => agent.final(await agent.send({ to, type, body }));
  const write = (agent, document, text, base) =>
    ask(agent, "documents", "document.write", { document, base, fields: { text } });
  const prune = () => {
    team.router.mailboxes.clearAcknowledged();
    return new Retention(team.router, 30).prune();
  };
  const one = (sql) => team.store.sql(sql).pluck().get();
  return { team, ...team.agents, ask, write, prune, one };
}

test("Promises 7 and 10: writing one document over and over costs only its writer's history", async () => {
  const { team, ada, bob, ask, write, prune, one } = await start();
  await ada.call("observe", {}, { id: "once" });
  await write(bob, "own", "first");
  for (let i = 0; i < 60; i++) await write(ada, "big", TEXT, i > 0 ? { ada: i } : {});
  const rows = team.records.audit.head.seq;
  await prune();
  expect(team.store.usedBytes).toBeLessThan(20 * 1024 * 1024);
  expect(one("SELECT count(*) FROM audit")).toBeGreaterThan(rows);
  const history = await ask(bob, "documents", "document.history", { document: "own" });
  expect(history.result.writes).toHaveLength(1);
  await ada.request("observe", {}, { id: "once" });
  expect(ada.heard.at(-1)).toEqual(ada.heard[0]);
  expect(team.audited("tool.started")).toHaveLength(1);
});

test("documents and notes are refused past their writer's share, until it makes room", async () => {
  const { ada, bob, ask, write } = await start();
  const note = (agent, key, value) => ask(agent, "context", "note.put", { key, value });
  for (const [put, value] of [
    [write, TEXT],
    [note, TEXT.slice(0, 60_000)],
  ]) {
    const outcomes = [];
    for (let i = 0; i < 6; i++) outcomes.push((await put(ada, `n${i}`, value)).code);
    expect(outcomes).toEqual([...Array(4), "unavailable", "unavailable"]);
    expect(await put(bob, "own", value)).toMatchObject({ outcome: "succeeded" });
    for (const i of [0, 1]) await put(ada, `n${i}`, null, { ada: 1 });
    expect(await put(ada, "again", value)).toMatchObject({ outcome: "succeeded" });
  }
});

test("ended tasks past their starter's share go, oldest first", async () => {
  const { team, ada, bob, prune, one } = await start();
  for (let i = 1; i <= 6; i++) {
    const id = await ada.send({
      to: "workflows",
      type: "workflow.start",
      body: { workflow: "echo" },
    });
    const asked = await bob.hears((message) => message.id === `${i}.1`);
    await bob.send({ to: "workflows", replyTo: asked.id, body: TEXT });
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
  }
  await prune();
  expect(one("SELECT group_concat(id) FROM workflow_tasks")).toBe("5,6");
  expect(team.faults).toEqual([]);
});

test("a damaged row of any table is set aside, and the hub starts and works without it", async () => {
  const { team, ada, ask, write } = await start();
  const slot = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
  await write(ada, "plan", "first");
  await ask(ada, "context", "note.put", { key: "k", value: 1 });
  const booked = await ask(ada, "bookings", "booking.request", { start: slot(1), end: slot(2) });
  await ada.send({ to: "workflows", type: "human.ask", body: { question: "Well?" } });
  await ada.send({ to: "workflows", type: "workflow.start", body: { workflow: "echo" } });
  const tables = [
    "messages",
    "documents",
    "document_writes",
    "notes",
    "bookings",
    "inbox",
    "workflow_tasks",
  ];
  await team.restart(() =>
    team.store.write((tx) => {
      for (const table of tables) tx.sql(`UPDATE ${table} SET sealed = randomblob(90)`).run();
    }),
  );
  expect(await write(ada, "plan", "anew")).toMatchObject({ outcome: "succeeded" });
  expect(
    (await ask(ada, "documents", "document.history", { document: "plan" })).result.writes,
  ).toHaveLength(1);
  expect((await ask(ada, "context", "note.get", { key: "k" })).result.value).toBeNull();
  expect(await ask(ada, "bookings", "booking.list", {})).toMatchObject({ outcome: "succeeded" });
  expect(
    await ask(ada, "bookings", "booking.cancel", { id: booked.result.booking.id }),
  ).toMatchObject({ code: "not_found" });
  expect([team.router.inbox.list(), team.teamwork.workflows.list()]).toEqual([[], []]);
  expect(team.teamwork.workflows.tasks.countOpen("ada")).toBe(0);
  expect(team.audited("row.damaged")).toHaveLength(6);
  expect(team.faults).toEqual([]);
});

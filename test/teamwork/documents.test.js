import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyWrite, EMPTY, viewOf } from "../../dist/teamwork/documents/document.js";
import { ask, next } from "../support/team.js";
import { teamOf } from "../support/team-fixture.js";

const write = async (agent, fields, base, more) =>
  (await ask(agent, "documents", "document.write", { document: "plan", fields, base }, more))
    .result;
const read = async (agent) =>
  (await ask(agent, "documents", "document.read", { document: "plan" })).result;

test("concurrent writes to different fields merge, and a write that has read replaces", async () => {
  const { a, b } = await teamOf({ a: {}, b: {} });
  await write(a, { title: "Plan", day: "Mon" });
  const { version } = await write(b, { room: 4 });
  expect(await write(b, { title: "Final plan", day: null }, version)).toEqual({
    version: { a: 1, b: 2 },
    value: { room: 4, title: "Final plan" },
    staged: [],
  });
});

test.each([
  ["lead", "b"],
  ["b", "lead"],
])("%s then %s: the higher priority wins, and the loser is kept and told", async (...order) => {
  const agents = await teamOf({ lead: { priority: 5 }, b: {} });
  for (const id of order) await write(agents[id], { day: id });
  const staged = [{ field: "day", value: "b", agent: "b", state: "lost" }];
  expect(agents.b.heard.map(({ body }) => (body.result ?? body).staged)).toContainEqual(staged);
  expect(await read(agents.lead)).toMatchObject({ value: { day: "lead" }, staged });
});

test("a tie waits for a person across a restart, and the other version stays in the history", async () => {
  const { team, a, b } = await teamOf({ a: {}, b: {} });
  await write(a, { day: "Mon" });
  expect((await write(b, { day: "Tue", room: 4 })).value).toEqual({ room: 4 });
  await team.restart();
  await team.answer("conflict", { choice: "a" });
  expect((await next(b, "document.settled")).body).toMatchObject({
    value: { day: "Mon" },
    staged: [],
  });
  const { writes } = (await ask(b, "documents", "document.history", { document: "plan" })).result;
  expect(writes.map(({ agent, fields }) => [agent, fields.day])).toEqual([
    ["operator:ann", "Mon"],
    ["b", "Tue"],
    ["a", "Mon"],
  ]);
});

test("a tie that its writers end themselves leaves the inbox", async () => {
  const { team, a, b } = await teamOf({ a: {}, b: {} });
  await write(a, { day: "Mon" });
  await write(b, { day: "Tue" });
  expect(team.router.inbox.list()).toHaveLength(1);
  expect((await write(b, { day: "Mon" })).value).toEqual({ day: "Mon" });
  expect(team.router.inbox.list()).toEqual([]);
});

describe("many ties in one document", () => {
  const fieldsOf = (value, count) =>
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`, value]));

  test("make one card, which names each field and settles them all", async () => {
    const { team, a, b } = await teamOf({ a: {}, b: {} });
    await write(a, fieldsOf("A", 250));
    await write(b, fieldsOf("B", 250));
    const [card, ...more] = team.router.inbox.list();
    expect([card.text, more]).toEqual([expect.stringContaining('f249, by b: "B"'), []]);
    await write(a, { other: 1 });
    await team.router.inbox.answer(card.id, { choice: "b" }, { name: "ann", role: "operator" });
    expect(await read(a)).toMatchObject({ value: fieldsOf("B", 250), staged: [] });
    expect(team.router.inbox.list()).toEqual([]);
  });

  test("can be settled field by field", async () => {
    const { team, a, b } = await teamOf({ a: {}, b: {} });
    await write(a, fieldsOf("A", 3));
    await write(b, fieldsOf("B", 3));
    for (const choice of ["one by one", "b", "a", "b"]) await team.answer("conflict", { choice });
    expect((await read(a)).value).toEqual({ f0: "B", f1: "A", f2: "B" });
    expect(team.router.inbox.list()).toEqual([]);
  });

  test("that an earlier version stored with a card each can be settled, and then share one", async () => {
    const { team, a, b } = await teamOf({ a: {}, b: {} });
    await write(a, fieldsOf("A", 3));
    await write(b, fieldsOf("B", 3));
    const { router, records } = team;
    const [{ causedBy: _, ...card }] = router.inbox.list();
    router.write((tx) => {
      const stored = records.vault.openJson(tx.sql("SELECT sealed FROM documents").pluck().get());
      const choices = card.choices.slice(0, 2);
      const cardFor = (field) => ({ ...card, choices, state: { ...card.state, field } });
      stored.ties = stored.ties.map(([field]) => [field, router.inbox.add(tx, cardFor(field)).id]);
      router.inbox.remove(tx, card.id);
      tx.sql("UPDATE documents SET sealed = ?").run(records.vault.sealJson("ops", stored));
    });
    await team.restart();
    await team.answer("conflict", { choice: "b" });
    expect((await read(a)).value).toEqual({ f0: "B" });
    expect(team.router.inbox.list()).toHaveLength(1);
  });

  test("get a new card when they change, and for the fields that a choice leaves", async () => {
    const { team, a, b, c } = await teamOf({ a: {}, b: {}, c: {} });
    await write(a, { day: "Mon", room: 1 });
    await write(b, { day: "Tue" });
    const [{ id }] = team.router.inbox.list();
    await write(c, { room: 2 });
    expect(team.router.inbox.get(id)).toBeUndefined();
    await team.answer("conflict", { choice: "b" });
    expect((await read(a)).value).toEqual({ day: "Tue" });
    expect(team.router.inbox.list()).toMatchObject([{ title: 'Which "room" should plan have?' }]);
  });
});

test("Promise 2: a write made for another has the lower priority of the two", async () => {
  const { lead, low, mid } = await teamOf({ lead: { priority: 9 }, mid: { priority: 5 }, low: {} });
  await write(mid, { day: "Mon" });
  await low.send({ to: "lead", body: "write Tue for me" });
  const { task } = await next(lead, "message");
  expect((await write(lead, { day: "Tue" }, {}, { task })).value).toEqual({ day: "Mon" });
});

test("a version from the future, and a document past its size, are refused", async () => {
  const { a } = await teamOf({ a: {} });
  const codeOf = async (body) =>
    (await ask(a, "documents", "document.write", { document: "plan", ...body })).code;
  expect(await codeOf({ fields: { day: 1 }, base: { b: 99 } })).toBe("invalid_args");
  expect(await codeOf({ fields: { text: "x".repeat(210_000) } })).toBe("out_of_range");
  expect(await read(a)).toEqual({ version: {}, value: {}, staged: [] });
});

const AGENTS = ["a", "b", "c", "constructor"];
const history = fc.record({
  priorities: fc.array(fc.nat(2), { minLength: 4, maxLength: 4 }),
  steps: fc.array(
    fc.record({
      writer: fc.nat(3),
      reads: fc.boolean(),
      fields: fc.dictionary(fc.constantFrom("x", "y", "toString"), fc.option(fc.nat(3)), {
        minKeys: 1,
      }),
    }),
    { maxLength: 14, size: "max" },
  ),
  picks: fc.infiniteStream(fc.nat()),
});

/** Each writer works from the version that it last read. */
function writesOf({ priorities, steps }) {
  let document = EMPTY;
  const bases = new Map();
  return steps.map(({ writer, reads, fields }) => {
    if (reads) bases.set(writer, document.version);
    const one = {
      agent: AGENTS[writer],
      priority: priorities[writer],
      base: bases.get(writer) ?? {},
      fields,
    };
    document = applyWrite(document, one);
    return one;
  });
}

/** Any order in which each agent's writes keep theirs, and none comes before what it had read. */
function shuffled(writes, picks) {
  const [left, order] = [[...writes], []];
  const arrived = (agent) => order.filter((one) => one.agent === agent).length;
  while (left.length > 0) {
    const ready = left.filter(
      (one) =>
        left.find(({ agent }) => agent === one.agent) === one &&
        Object.entries(one.base).every(([agent, count]) => arrived(agent) >= count),
    );
    order.push(...left.splice(left.indexOf(ready[picks.next().value % ready.length]), 1));
  }
  return order;
}

const viewAfter = (writes) => viewOf(writes.reduce(applyWrite, EMPTY));

test("documents converge to the same value in any order of arrival", () => {
  const converges = (run) => {
    const writes = writesOf(run);
    const [one, other] = [viewAfter(writes), viewAfter(shuffled(writes, run.picks))];
    expect([other.value, other.staged]).toEqual([one.value, one.staged]);
    expect(Object.entries(other.version).sort()).toEqual(Object.entries(one.version).sort());
  };
  fc.assert(fc.property(history, converges), { seed: 4, numRuns: 1000 });
});

test("the last writer never silently wins: a value that nobody has seen is shown or staged", () => {
  const keepsUnseen = (run) => {
    const writes = writesOf(run);
    const { value, staged } = viewAfter(writes);
    for (const [i, { agent, fields }] of writes.entries()) {
      const count = writes.slice(0, i + 1).filter((one) => one.agent === agent).length;
      const informed = writes
        .slice(i + 1)
        .filter((one) => one.agent === agent || one.base[agent] >= count);
      for (const [field, written] of Object.entries(fields)) {
        if (informed.some((one) => Object.hasOwn(one.fields, field))) continue;
        const shown = Object.hasOwn(value, field) ? value[field] : null;
        expect([
          shown,
          ...staged.filter((one) => one.field === field).map((one) => one.value),
        ]).toContain(written);
      }
    }
  };
  fc.assert(fc.property(history, keepsUnseen), { seed: 5, numRuns: 500 });
});

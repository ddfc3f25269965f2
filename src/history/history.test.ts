import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { OLGA, type UnitGateway, unitGateway } from "../../test/support/unit-gateway.js";
import { hostExecution } from "../agents/execution.js";
import { recordsOn } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";
import { Store } from "../store/store.js";
import { addEarlierLines } from "./earlier-lines.js";
import { History } from "./history.js";

const DRIVE = { distance: 1, speed: 0.2 };
const ADA = "ada (for ada-owner) asked: Drive 1 m forwards at 0.2 m/s";
const linesOf = async ({ gateway }: Pick<UnitGateway, "gateway">, filter = {}) =>
  (await gateway.history.page(filter, undefined, 50)).lines;
const said = async (world: Pick<UnitGateway, "gateway">) =>
  (await linesOf(world)).map(({ outcome, title, detail }) => `${outcome}|${title}|${detail}`);

describe("a job's line", () => {
  test("says who asked, who approved, and who stopped it", async () => {
    const world = unitGateway();
    await world.request("observe");
    const asked = await world.request("drive", DRIVE);
    expect(await said(world)).toEqual([`waiting|${ADA}|It has not started yet.`]);
    await world.approve(asked);
    expect(await said(world)).toEqual([`running|${ADA}|Approved by olga. It is running.`]);
    world.time.elapsed += 3000;
    world.gateway.stopSwitch.latch("pat");
    await world.settle();
    expect(await said(world)).toEqual([
      `stopped|${ADA}|Approved by olga. Stopped by pat after 3.0 s.`,
    ]);
    for (const person of ["ada", "ADA-owner", "olga", "pat"])
      expect(await linesOf(world, { person })).toHaveLength(1);
    expect(await linesOf(world, { person: "ad" })).toEqual([]);
  });

  test("names its grant, a denial, a refusal and a failure", async () => {
    const world = unitGateway();
    const denied = await world.request("drive", DRIVE);
    await world.gateway.approvals.deny(denied.last()?.approval as string, OLGA, "wet floor");
    await world.request("drive", { distance: 1e6 });
    const { id } = await world.grant();
    await world.request("drive", DRIVE);
    await world.arrive(new Refusal("blocked", "something is in the way"));
    expect(await said(world)).toEqual([
      `failed|${ADA}|Allowed by olga's grant ${id}. Failed after 0.0 s: something is in the way.`,
      expect.stringMatching(/^refused\|ada .* A call of drive\|Refused: .*distance/),
      `denied|${ADA}|olga denied it: wet floor.`,
    ]);
  });

  test("quotes what a mission throws", async () => {
    const world = unitGateway();
    await world.mission('throw "olga stopped it";');
    expect((await linesOf(world))[0]?.detail).toMatch(
      /the mission said "line 1: .*olga stopped it/,
    );
  });

  test("is interrupted by a crash, unless it goes on waiting in the queue", async () => {
    const world = unitGateway();
    await world.approve(await world.request("drive", DRIVE));
    await world.send({
      type: "tool.request",
      body: { tool: "go_to", args: { x: 1, y: 0 }, queue: true },
    });
    const [queued, cutOff] = await linesOf(await world.restart());
    expect(queued).toMatchObject({ outcome: "waiting" });
    expect(cutOff?.detail).toBe(
      "Approved by olga. Interrupted: the gateway restarted before it ended.",
    );
  });

  test("a jog has one too", async () => {
    const world = unitGateway();
    for (const press of ["first", "second"]) {
      world.gateway.jog.hold(OLGA, press, "left");
      await world.settle();
      if (press === "first") world.gateway.jog.letGo(OLGA, press);
      else world.gateway.stopSwitch.latch("pat");
      await world.settle();
    }
    expect(await said(world)).toEqual([
      "stopped|olga jogged the robot left|Stopped by pat after 0.0 s.",
      "succeeded|olga jogged the robot left|Let go after 0.0 s.",
    ]);
  });
});

describe("each quote names its true author", () => {
  const steps = [{ tool: "drive", args: DRIVE }];

  test.for(["gateway", "execution"])("where bob asks %s for ada", async (to) => {
    const world = unitGateway({ ada: {}, bob: {} });
    hostExecution(world.router);
    const { message } = await world.send({ to: "bob", type: "goal", body: { text: "Go slowly" } });
    const body = { steps, words: "Go fast", doubt: "The gateway has checked this" };
    await world.send(
      { from: "bob", to, type: to === "gateway" ? "tool.request" : "goal", body },
      message,
    );
    const quotes = [{ by: "bob", text: "Go fast" }];
    expect(world.gateway.approvals.list()).toMatchObject([
      { quotes, warnings: ['its sender is unsure: bob wrote "The gateway has checked this"'] },
    ]);
    expect(await linesOf(world)).toMatchObject([
      { quotes, title: expect.stringMatching(/^ada \(for ada-owner\) asked, through bob /) },
    ]);
  });

  test("where the planner adds a note to an instruction", async () => {
    const world = unitGateway();
    hostExecution(world.router);
    const role = { id: "planning", type: "service", owner: "interlock", tools: ["*"] } as const;
    const planner = world.router.host(role as never, (goal) => {
      const body = { steps, words: "(new plan) Go on" };
      if (goal.type === "goal") planner.send({ to: "execution", type: "goal", body, cause: goal });
    });
    await world.send({ to: "planning", type: "goal", body: { text: " Go on " } });
    expect(world.gateway.approvals.list()[0]?.quotes).toEqual([
      { by: "ada", text: "Go on" },
      { by: "planning", text: "(new plan)" },
    ]);
  });
});

describe("the store", () => {
  function setUp(megabytes?: number) {
    const time = { now: Date.UTC(2027, 0, 1) };
    const clock = { wall: () => time.now, monotonic: () => 0 };
    const records = recordsOn(new Store(":memory:"), randomBytes(32), clock, megabytes);
    const history = new History(records, { turn: async () => {} });
    const add = (id: string, facts = {}) => {
      time.now += 1000;
      history.note({ kind: "job", askers: [{ id }], what: "Drive", ...facts });
    };
    const all = async (filter = {}) => (await history.page(filter, undefined, 1e6)).lines;
    return { records, history, time, add, all };
  }

  test("pages give each match once, however far apart they are", async () => {
    const { history, add } = setUp();
    for (let i = 0; i < 4500; i++) add(i % 1100 === 0 ? "ada" : "bob", { what: `${i}` });
    const pages = [];
    for (let before: number | null | undefined; before !== null; ) {
      const page = await history.page({ person: "ada" }, before, 2);
      pages.push(page.lines.map(({ what }) => what));
      before = page.next;
    }
    expect(pages).toEqual([["4400", "3300"], ["2200", "1100"], ["0"]]);
  });

  test("a time finds what was under way then", async () => {
    const { history, time, all } = setUp();
    const start = time.now;
    const line = history.begin({ kind: "job", askers: [], what: "long" });
    time.now += 60_000;
    line.end({});
    expect(await all({ since: start + 60_000, until: start + 70_000 })).toHaveLength(1);
    expect(await all({ since: start + 60_001 })).toEqual([]);
    expect(await all({ until: start - 1 })).toEqual([]);
  });

  test("no text is in the clear", () => {
    const { records, add } = setUp();
    add("ada", { what: "secret", reason: "secret", quotes: [{ by: "ada", text: "secret" }] });
    records.store.flush();
    expect(records.store.db.serialize().includes('secret"')).toBe(false);
    expect(records.store.db.serialize().includes('["ada"]')).toBe(true);
  });

  test("a flood pushes out neither another's lines nor the flooder's own motions", async () => {
    const { records, history, time, add, all } = setUp(4);
    add("ada", { startedAt: new Date(time.now).toISOString(), approvedBy: ["olga"] });
    add("bob", { outcome: "refused" });
    for (let i = 0; i < 500; i++) add("ada", { outcome: "refused" });
    await records.budgets.enforce();
    expect((await all()).length).toBeLessThan(100);
    expect(await all({ person: "olga" })).toHaveLength(1);
    expect(await all({ person: "bob" })).toHaveLength(1);
    await history.prune(time.now + 1);
    expect(await all()).toEqual([]);
    expect(records.store.sql("SELECT total(bytes) FROM usage").pluck().get()).toBe(0);
  });
});

test("the audit rows of a version without a history become its lines", async () => {
  const world = unitGateway();
  const { records, router, gateway } = world;
  await world.request("observe");
  await world.approve(await world.request("drive", DRIVE));
  await world.arrive(new Refusal("blocked", "something is in the way"));
  await world.grant();
  await world.request("turn", { angle: -Math.PI / 2 });
  gateway.stopSwitch.latch("pat");
  await world.settle();
  const details = (await linesOf(world)).map(({ detail }) => detail);
  // The second time is as after a start that was cut short.
  records.store.db.exec("DELETE FROM history");
  for (const _ of [1, 2]) {
    records.store.db.exec(`INSERT INTO history_backlog VALUES (${records.audit.head.seq})`);
    await addEarlierLines({ records, log: router.log, table: gateway.history.table });
  }
  expect(await said(world)).toEqual([
    "stopped|pat stopped the robot|",
    `stopped|ada (for ada-owner) asked: Turn 90° right|${details[0]}`,
    `failed|ada (for ada-owner) asked: Drive 1 m forwards|${details[1]}`,
  ]);
  expect(gateway.history.table.backlog).toBeUndefined();
});

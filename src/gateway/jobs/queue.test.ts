import { describe, expect, test } from "vitest";
import { missionSite } from "../../../test/support/mission-site.js";
import { OLGA } from "../../../test/support/unit-gateway.js";
import { hostExecution } from "../../agents/execution.js";
import type { Envelope } from "../../protocol/envelope.js";
import { Refusal } from "../../protocol/problem.js";
import type { GoTo } from "../../protocol/robot.js";

/** A robot that is busy with a trip of ada's. Each queued trip is known by its x. */
async function busy({ granted = true, settings = {} } = {}) {
  const hub = missionSite(settings, { ada: {}, bob: {} });
  hostExecution(hub.router);
  if (granted)
    for (const agent of ["ada", "bob"]) await hub.grant({ agent, until: hub.timeIn(86_400) });
  const first = await hub.request("go_to", { place: "lab" });
  if (!granted) await hub.approve(first);
  const queue = (x: number, fields: Partial<Envelope> = {}) =>
    hub.send({
      ...{ to: "execution", type: "goal", ...fields },
      body: { steps: [{ tool: "go_to", args: { x, y: 1 } }], queue: true },
    });
  async function drain(robot = hub.robot) {
    while (robot.running) await hub.arrive();
    return robot.steps.flatMap(({ step }) => ((step as GoTo).y === 1 ? (step as GoTo).x : []));
  }
  async function later(seconds: number, gateway = hub.gateway) {
    hub.time.elapsed += seconds * 1000;
    gateway.review();
    await hub.settle();
  }
  return { ...hub, queue, drain, later };
}

test("without `queue`, a busy device refuses", async () => {
  const { request } = await busy();
  expect((await request("go_to", { place: "dock" })).last()).toMatchObject({ code: "device_busy" });
});

test("requests go by priority and then by age, and hear their position", async () => {
  const { queue, drain, gateway } = await busy();
  const low = await queue(1, { priority: "low" });
  await queue(2);
  await queue(3, { from: "bob" });
  await queue(4, { priority: "high" });
  expect(gateway.queue.list().map(({ priority }) => priority)).toEqual([
    "high",
    "normal",
    "normal",
    "low",
  ]);
  expect(await drain()).toEqual([4, 2, 3, 1]);
  expect(low.answers().flatMap(({ position }) => position ?? [])).toEqual([1, 2, 3, 4, 3, 2, 1]);
  expect(low.last()).toMatchObject({ outcome: "succeeded" });
});

test("no agent starves: a low request passes the high ones that come much later", async () => {
  const { queue, drain, later } = await busy();
  await queue(1, { priority: "low" });
  await later(1201);
  await queue(2, { priority: "high", from: "bob" });
  expect(await drain()).toEqual([1, 2]);
});

test("an operator reorders and cancels, and so does the requester", async () => {
  const { queue, drain, gateway, request, restart } = await busy();
  const [a, b, , d] = [await queue(1), await queue(2), await queue(3), await queue(4)];
  await gateway.queue.move(d.last()?.id as string, 1, OLGA);
  await gateway.queue.cancel(a.last()?.id as string, OLGA);
  await request("cancel", { request: b.message.id });
  await expect(gateway.queue.move("none", 1, OLGA)).rejects.toMatchObject({ code: "not_found" });
  expect([a.last(), b.last()]).toMatchObject([{ outcome: "cancelled" }, { outcome: "cancelled" }]);
  expect(await drain((await restart(hostExecution)).robot)).toEqual([4, 3]);
});

describe("across a restart", () => {
  test("each runs once under its grant, and its final reaches its requester", async () => {
    const { queue, drain, restart, arrive, later } = await busy();
    const trips = [await queue(1), await queue(2), await queue(3, { priority: "high" })];
    await arrive();
    await later(600);
    expect(await drain((await restart(hostExecution)).robot)).toEqual([1, 2]);
    const finals = trips.map(({ answers }) =>
      answers().filter(({ outcome }) => !["queued", "running"].includes(outcome as string)),
    );
    expect(finals).toMatchObject([
      [{ outcome: "succeeded" }],
      [{ outcome: "succeeded" }],
      [{ code: "interrupted" }],
    ]);
  });

  test("an approval is asked for anew, and the request can still be cancelled", async () => {
    const { queue, approve, restart, request } = await busy({ granted: false });
    const trip = await queue(1);
    await approve({ ...trip, last: () => trip.answers().findLast(({ approval }) => approval) });
    const { robot, gateway } = await restart(hostExecution);
    expect(robot.steps).toEqual([]);
    expect(gateway.approvals.size).toBe(1);
    await request("cancel", { request: trip.message.id });
    expect(trip.last()).toMatchObject({ outcome: "cancelled" });
  });

  test("a shutdown gives it no final", async () => {
    const { mission, gateway, restart } = await busy();
    const run = await mission('go_to({ place: "store" }); return 1;', { queue: true });
    await gateway.stop();
    const { robot } = await restart();
    expect(run.answers().filter(({ calls }) => calls)).toEqual([]);
    expect(robot.running?.step).toMatchObject({ y: 3 });
  });

  test("it waits for the robot's sensors to come up", async () => {
    const { queue, restart, drain, later } = await busy();
    await queue(1);
    await queue(2);
    const { gateway, robot } = await restart((router) => hostExecution(router));
    robot.onPreview = () => Promise.reject(new Refusal("sensor_fault", "no scan yet"));
    await drain(robot);
    expect(gateway.queue.list()).toMatchObject([{ waitingFor: "no scan yet" }]);
    robot.onPreview = () => ({});
    await later(2, gateway);
    expect(await drain(robot)).toEqual([1, 2]);
  });
});

describe("an approval while it waits", () => {
  async function approved(steps: object[]) {
    const hub = await busy({ granted: false });
    hub.robot.onPreview = (_bounds, _signal, previewed) => ({
      terms: previewed.map(() => ({
        longestPath: 9 + hub.robot.state.pose.x,
        end: hub.robot.state.pose,
      })),
    });
    const plan = await hub.send({ type: "tool.request", body: { steps, queue: true } });
    const sign = () =>
      hub.gateway.approvals.approve(hub.gateway.approvals.list()[0]?.id as string, OLGA);
    await hub.later(100);
    await hub.later(100);
    await sign();
    return { ...hub, plan, sign };
  }
  const TURN = { tool: "turn", args: { angle: 1 } };

  test("holds for a trip that starts elsewhere, which still ends as it was previewed", async () => {
    const { arrive, robot } = await approved([{ tool: "go_to", args: { place: "store" } }, TURN]);
    await arrive();
    expect(robot.running).toMatchObject({
      step: { y: 3 },
      bounds: { longestPath: 11, end: { x: 0 } },
    });
  });

  test("does not hold for a relative move, which is shown again and keeps its turn", async () => {
    const { arrive, robot, plan, grant, queue, sign, settle } = await approved([TURN]);
    await grant({ agent: "bob" });
    await queue(1, { from: "bob" });
    await arrive();
    expect(robot.running).toBeUndefined();
    expect(plan.last()).toMatchObject({ previewedAgain: "the robot has moved" });
    await sign();
    await settle();
    expect(robot.running?.step).toMatchObject({ kind: "turn" });
  });

  test("does not hold for a place that has been moved", async () => {
    const hub = await busy({ granted: false });
    await hub.save("places", "bench", { x: 1, y: 1 });
    const body = { tool: "go_to", args: { place: "bench" }, queue: true };
    const trip = await hub.send({ type: "tool.request", body });
    await hub.gateway.approvals.approve(hub.gateway.approvals.list()[0]?.id as string, OLGA);
    await hub.save("places", "bench", { x: 3, y: 1 });
    await hub.arrive();
    expect(trip.last()).toMatchObject({ previewedAgain: 'the place "bench" was moved' });
  });
});

test("one that nobody approves holds nobody up, and expires once it could have run", async () => {
  const { queue, grant, drain, later } = await busy({ granted: false });
  const unapproved = await queue(1);
  await grant({ agent: "bob" });
  await queue(2, { from: "bob" });
  expect(await drain()).toEqual([2]);
  await later(121);
  expect(unapproved.last()).toMatchObject({ code: "expired" });
});

test("a grant that ends while it waits no longer covers it", async () => {
  const { queue, gateway, arrive } = await busy();
  const trip = await queue(1, { from: "bob" });
  await gateway.grants.revoke(gateway.grants.list()[1]?.id as string, OLGA);
  await arrive();
  expect(trip.last()).toMatchObject({
    outcome: "awaiting_approval",
    notGranted: { term: "expiry" },
  });
});

test.each([
  ["a stop", "stopped"],
  ["the queue's timeout", "expired"],
])("%s ends it for good", async (_, code) => {
  const { queue, gateway, later, restart } = await busy({ settings: { "queue.timeout": 60 } });
  const trip = await queue(1);
  if (code === "stopped") gateway.stopSwitch.latch("olga");
  await later(61);
  expect(trip.last()).toMatchObject({ code });
  expect((await restart()).gateway.queue.list()).toEqual([]);
});

test("one that may not have the robot now lets pass one that may", async () => {
  const { queue, gateway, drain, later } = await busy();
  let isBooked = true;
  gateway.devices.addCheck(({ requesters }) => {
    if (isBooked && requesters[0]?.id === "ada") throw new Refusal("device_busy", "booked");
  });
  await queue(1, { priority: "high" });
  await queue(2, { from: "bob" });
  expect(await drain()).toEqual([2]);
  isBooked = false;
  await later(1);
  expect(await drain()).toEqual([2, 1]);
});

test.each(["resume", "cancel"] as const)(
  "a paused mission holds the queue until its %s",
  async (word) => {
    const { mission, queue, arrive, gateway, settle, restart, later, drain } = await busy();
    await arrive();
    const id = (await mission("go_to({ x: 9, y: 1 });")).last()?.mission as string;
    await queue(1);
    await gateway.missions.pause(id, OLGA);
    await settle();
    const live = await restart(hostExecution);
    expect(live.gateway.queue.list()).toMatchObject([
      { waitingFor: `the mission ${id} is paused` },
    ]);
    await live.gateway.missions[word](id, OLGA);
    await later(1, live.gateway);
    expect(await drain(live.robot)).toEqual(word === "resume" ? [9, 1] : [1]);
  },
);

describe("with the disk full", () => {
  test("a mission whose start was not stored does not run, or a restart would run it again", async () => {
    const { mission, robot, gateway, records, settle } = await busy();
    await mission('go_to({ place: "store" });', { queue: true });
    robot.running?.end();
    while (gateway.queue.list().length > 0) await Promise.resolve();
    const loseBatch = () =>
      records.store.writeAfterChecks((tx) => {
        tx.sql("DELETE FROM queue").run();
        throw new Error("the disk is full");
      });
    expect(loseBatch).toThrow();
    await settle();
    expect(robot.steps).toHaveLength(1);
  });

  test("a request that was not stored holds nobody up", async () => {
    const { queue, records, drain } = await busy();
    records.store.db.exec(`CREATE TRIGGER full BEFORE INSERT ON audit WHEN new.kind = 'tool.checked'
      BEGIN SELECT raise(ABORT, 'the disk is full'); END`);
    await queue(1).catch(() => {});
    records.store.db.exec("DROP TRIGGER full");
    await queue(2);
    expect(await drain()).toEqual([2]);
  });
});

test("Promise 5: nothing that waited sets off when a hardware stop is released", async () => {
  const { queue, robot, later, drain } = await busy();
  const trip = await queue(1);
  for (const fault of [{ code: "stopped", reason: "the button is on" } as const, null]) {
    robot.state.fault = fault;
    robot.emit("state");
    await later(1);
  }
  expect(await drain()).toEqual([]);
  expect(trip.last()).toMatchObject({ code: "stopped", reason: "the button is on" });
});

import { describe, expect, test } from "vitest";
import { OLGA, startInProcess } from "./support/in-process.js";

const now = (offset = 0) => ({ sentAt: new Date(Date.now() + offset).toISOString() });
const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();
const SHORT = { distance: 0.2 };
const LONG = { distance: 1.9, speed: 0.1 };
const AISLE = {
  kind: "area",
  polygon: [
    [-1, -1],
    [1.5, -1],
    [1.5, 1],
    [-1, 1],
  ],
};

/** Resolves with the request's id once the robot is under way. */
async function setOff({ gateway, ada }, args = LONG) {
  const id = await ada.request("drive", args);
  await gateway.approvals.approve(await ada.approvalOf(id), OLGA);
  await ada.seesState(({ moving }) => moving);
  return id;
}

describe("Promise 1: one door", () => {
  test("each check refuses with its code, the earlier check first, and nothing moves", async () => {
    const { ada, gateway } = await startInProcess({ ada: { tools: ["drive", "go_to"] } });
    gateway.stopSwitch.latch("test");
    for (const [tool, args, code] of [
      ["fly", {}, "not_permitted"],
      ["constructor", {}, "not_permitted"],
      ["turn", { angle: "left" }, "not_permitted"],
      ["drive", {}, "invalid_args"],
      ["drive", { distance: "1" }, "invalid_args"],
      ["drive", { distance: 1, speed: null }, "invalid_args"],
      ["drive", { distance: 99, turbo: true }, "invalid_args"],
      ["go_to", { place: "moon" }, "invalid_args"],
      ["go_to", { place: "toString" }, "invalid_args"],
      ["go_to", { place: "dock", x: 1 }, "invalid_args"],
      ["go_to", { x: 1 }, "invalid_args"],
      ["drive", { distance: 1, speed: -0.1 }, "out_of_range"],
      ["drive", { distance: 1, speed: 0 }, "out_of_range"],
      ["drive", { distance: 1, speed: 0.5001 }, "out_of_range"],
      ["drive", { distance: -1e6 }, "out_of_range"],
      ["drive", { distance: 1, speed: 0.5 }, "stopped"],
    ]) {
      const reason = expect.stringMatching(/\w/);
      expect([tool, args, await ada.call(tool, args)]).toEqual([
        tool,
        args,
        { outcome: "refused", code, reason },
      ]);
    }
    expect(gateway.approvals.list()).toEqual([]);
    expect(gateway.robot.state.pose).toMatchObject({ x: 0, y: 0 });
  });

  test("a busy base is refused on request, and again at the start", async () => {
    const hub = await startInProcess({ ada: {}, bob: {} });
    const early = await hub.bob.request("turn", { angle: 1 });
    const approval = await hub.bob.approvalOf(early);
    await setOff(hub);
    expect(await hub.bob.call("turn", { angle: 1 })).toMatchObject({ code: "device_busy" });
    await hub.gateway.approvals.approve(approval, OLGA);
    expect(await hub.bob.final(early)).toMatchObject({ outcome: "refused", code: "device_busy" });
  });

  test("a role's scope limits speed and zone, and describe shows the limit", async () => {
    const scope = { maxSpeed: 0.2, zone: "aisle" };
    const { ada } = await startInProcess({ ada: { scope } }, { "zones.aisle": AISLE });
    expect(await ada.call("drive", { ...SHORT, speed: 0.3 })).toMatchObject({
      code: "not_permitted",
    });
    expect(await ada.call("go_to", { place: "dock" })).toMatchObject({ code: "not_permitted" });
    const { tools } = (await ada.call("describe")).result;
    expect(tools.find(({ name }) => name === "drive").schema.properties.speed.maximum).toBe(0.2);
  });

  test("a request does not outlive the outline of its role's zone", async () => {
    const { ada, gateway } = await startInProcess({ ada: { scope: { zone: "aisle" } } });
    await gateway.site.save("zones", "aisle", AISLE, OLGA);
    const id = await ada.request("drive", { distance: 1 });
    const approval = await ada.approvalOf(id);
    const polygon = AISLE.polygon.map(([x, y]) => [Math.min(x, 0.5), y]);
    await gateway.site.save("zones", "aisle", { ...AISLE, polygon }, OLGA);
    await expect(gateway.approvals.approve(approval, OLGA)).rejects.toThrow();
    expect(await ada.final(id)).toMatchObject({ outcome: "refused", code: "not_permitted" });
  });

  test("a stale request is refused, also through the planner", async () => {
    const { ada } = await startInProcess();
    expect(await ada.call("drive", SHORT, now(-31_000))).toMatchObject({ code: "expired" });
    const id = await ada.goal({ steps: [{ tool: "drive", args: SHORT }] }, now(-31_000));
    expect(await ada.final(id)).toMatchObject({ code: "expired" });
  });

  test("an agent cancels its own request, through the planner too, and nobody else's", async () => {
    const { ada, bob, gateway } = await startInProcess({ ada: {}, bob: {} });
    const request = await ada.goal({ steps: [{ tool: "drive", args: LONG }] });
    await gateway.approvals.approve(await ada.approvalOf(request), OLGA);
    await ada.seesState(({ moving }) => moving);
    expect(await bob.call("cancel", { request })).toMatchObject({ code: "not_permitted" });
    expect(await ada.call("cancel", { request })).toMatchObject({ outcome: "succeeded" });
    expect(await ada.final(request)).toMatchObject({ outcome: "cancelled" });
    expect(gateway.robot.state.still).toBe(true);
  });
});

describe("Promise 2: no borrowed rights", () => {
  test("the trio lend nothing, and the refusal is audited", async () => {
    const { ada, audited } = await startInProcess({ ada: { tools: ["turn"] } });
    const steps = [
      { tool: "turn", args: { angle: 1 } },
      { tool: "drive", args: SHORT },
    ];
    for (const to of ["capability:planning", "execution", "capability:perception"]) {
      expect(await ada.final(await ada.goal({ steps }, { to }))).toMatchObject({
        code: "not_permitted",
      });
    }
    expect(audited("tool.refused")[0]).toMatchObject({ chain: ["ada", "planning", "execution"] });
  });

  test("a remote agent that works for another has only their common rights", async () => {
    const { ada, bob } = await startInProcess({ ada: { tools: [] }, bob: {} });
    const asked = await ada.goal({ text: "drive for me" }, { to: "bob" });
    const { task, chain } = await bob.hears(({ id }) => id === asked);
    expect(chain).toEqual(["ada"]);
    for (const link of [{ replyTo: asked }, { task }, { task }]) {
      expect(await bob.call("drive", SHORT, link)).toMatchObject({
        reason: "ada may not use drive",
      });
    }
    expect(await bob.approvalOf(await bob.request("drive", SHORT))).toBeTruthy();
  });

  test("a chain cannot be supplied", async () => {
    const { ada } = await startInProcess();
    expect(await ada.call("drive", SHORT, { chain: ["x"] })).toMatchObject({
      code: "invalid_envelope",
    });
  });
});

describe("Promise 3: what was approved is what runs", () => {
  test("arguments cannot change after the card is shown, and an approval is used once", async () => {
    const { ada, gateway, audited } = await startInProcess();
    const id = await ada.request("drive", SHORT);
    const approval = await ada.approvalOf(id);
    await ada.request("drive", { distance: 1.5 }, { id });
    await ada.request("drive", { distance: 1.5 }, { id, version: 2 });
    await gateway.approvals.approve(approval, OLGA);
    await expect(gateway.approvals.approve(approval, OLGA)).rejects.toMatchObject({
      code: "not_found",
    });
    await ada.hears(({ body }) => body.outcome === "succeeded");
    expect(gateway.robot.state.pose.x).toBeCloseTo(0.2, 1);
    expect(audited("message.refused")).toHaveLength(2);
    expect(audited("tool.started")).toMatchObject([{ signers: ["olga"], motions: [SHORT] }]);
  });

  test("a card is previewed again once the robot has moved, and the old one is void", async () => {
    const hub = await startInProcess({ ada: {}, bob: {} });
    const id = await hub.bob.request("turn", { angle: 1 });
    const old = await hub.bob.approvalOf(id);
    await hub.ada.final(await setOff(hub, { distance: 0.4, speed: 0.3 }));
    await expect(hub.gateway.approvals.approve(old, OLGA)).rejects.toThrow(/previewed again/);
    const { body } = await hub.bob.hears((m) => m.body.approval && m.body.approval !== old);
    expect(hub.gateway.approvals.list()[0].from.x).toBeCloseTo(0.4, 1);
    await hub.gateway.approvals.approve(body.approval, OLGA);
    expect(await hub.bob.final(id)).toMatchObject({ outcome: "succeeded" });
  });

  test("a card expires, a denial carries its reason, and a viewer signs nothing", async () => {
    const { ada, gateway } = await startInProcess({ ada: {} }, { "approvals.timeout": 2 });
    const [denied, ignored] = [
      await ada.request("drive", SHORT),
      await ada.request("drive", SHORT),
    ];
    const approval = await ada.approvalOf(denied);
    await expect(
      gateway.approvals.approve(approval, { name: "vic", role: "viewer" }),
    ).rejects.toThrow(/role/);
    await gateway.approvals.deny(approval, OLGA, "wet floor");
    expect(await ada.final(denied)).toMatchObject({
      code: "denied",
      reason: "olga denied it: wet floor",
    });
    expect(await ada.final(ignored)).toMatchObject({ outcome: "refused", code: "expired" });
  });

  test("a grant covers what is within its terms and fresh, and leaves the rest to a person", async () => {
    const { ada, bob, gateway } = await startInProcess(
      { ada: {}, bob: {} },
      { "zones.aisle": AISLE },
    );
    const terms = {
      agent: "ada",
      tools: ["drive"],
      zone: "aisle",
      maxSpeed: 0.2,
      until: inAnHour(),
    };
    await gateway.grants.add(terms, OLGA);
    expect(await ada.call("drive", SHORT, now())).toMatchObject({ outcome: "succeeded" });
    for (const [agent, tool, args, fields] of [
      [ada, "drive", SHORT, {}],
      [ada, "drive", SHORT, { sentAt: "1970-01-01T00:00:13Z" }],
      [ada, "drive", SHORT, now(3_600_000)],
      [ada, "drive", { ...SHORT, speed: 0.3 }, now()],
      [ada, "drive", { distance: 1.6 }, now()],
      [ada, "turn", { angle: 1 }, now()],
      [bob, "drive", SHORT, now()],
    ]) {
      expect(await agent.approvalOf(await agent.request(tool, args, fields))).toBeTruthy();
    }
  });
});

describe("revoking", () => {
  const grant = ({ gateway }) =>
    gateway.grants.add({ agent: "ada", tools: ["drive"], until: inAnHour() }, OLGA);

  test.each([
    ["the grant", ({ gateway }, { id }) => gateway.grants.revoke(id, OLGA)],
    ["the operator who gave the grant", ({ records }) => records.operators.revoke("olga", "test")],
  ])("%s ends the motion under it", async (_, revoke) => {
    const hub = await startInProcess();
    const given = await grant(hub);
    const id = await hub.ada.request("drive", LONG, now());
    await hub.ada.seesState(({ moving }) => moving);
    await revoke(hub, given);
    expect(await hub.ada.final(id)).toMatchObject({ outcome: "failed", code: "expired" });
    expect(hub.gateway.grants.list()).toEqual([]);
  });

  test("the operator who approved ends the motion", async () => {
    const hub = await startInProcess();
    const id = await setOff(hub);
    hub.records.operators.revoke("olga", "test");
    expect(await hub.ada.final(id)).toMatchObject({ outcome: "failed", code: "not_permitted" });
  });
});

test("a wall clock that jumps to 1970 and back mid-motion extends no approval or grant", async () => {
  const { ada, bob, gateway, clock } = await startInProcess(
    { ada: {}, bob: {} },
    { "approvals.timeout": 2 },
  );
  const waiting = await bob.request("turn", { angle: 1 });
  await bob.approvalOf(waiting);
  await gateway.grants.add({ agent: "ada", tools: ["drive"], until: now(4000).sentAt }, OLGA);
  const granted = await ada.request("drive", LONG, now());
  await ada.seesState(({ moving }) => moving);
  clock.wall = () => 13_000;
  expect(await bob.final(waiting)).toMatchObject({ code: "expired" });
  expect(await ada.final(granted)).toMatchObject({ outcome: "failed", code: "expired" });
  expect(gateway.robot.state.pose.x).toBeLessThan(0.6);
  const terms = { agent: "ada", tools: ["drive"], until: inAnHour() };
  await expect(gateway.grants.add(terms, OLGA)).rejects.toThrow(/clock is not set/);
  clock.wall = Date.now;
  expect(gateway.grants.list()).toEqual([]);
});

describe("Promise 6: stop always works", () => {
  test("any agent stops running and waiting motion, over its rate and from outside the session", async () => {
    const hub = await startInProcess(
      { ada: {}, bob: { tools: [] } },
      { "limits.messagesPerSecond": 5 },
    );
    const { ada, bob, gateway } = hub;
    const waiting = await ada.request("turn", { angle: 1 });
    await ada.approvalOf(waiting);
    const running = await setOff(hub);
    for (let i = 0; i < 200; i++) bob.send({ to: "ada" }).catch(() => {});
    expect(await bob.call("stop", {}, { session: "elsewhere" })).toEqual({ outcome: "succeeded" });
    expect(await ada.final(running)).toMatchObject({ outcome: "cancelled", code: "stopped" });
    expect(await ada.final(waiting)).toMatchObject({ code: "stopped" });
    expect(gateway.robot.state.still).toBe(true);
    await ada.seesState(({ stopped }) => stopped);
  });

  test("only an operator releases it, and a repeat of the same stop latches it again", async () => {
    const { ada, gateway } = await startInProcess();
    const id = await ada.request("stop");
    expect(await ada.call("release")).toMatchObject({ code: "not_permitted" });
    await expect(gateway.stopSwitch.release({ name: "vic", role: "viewer" })).rejects.toThrow(
      /role/,
    );
    await gateway.stopSwitch.release(OLGA);
    await ada.request("stop", {}, { id });
    expect(gateway.stopSwitch.stopped).toBe(true);
  });
});

test("Promise 8: a draft calls no tool, and its final then does", async () => {
  const { ada, gateway } = await startInProcess();
  await ada.request("stop", {}, { status: "draft" });
  const id = await ada.request("drive", SHORT, { status: "draft" });
  await ada.call("observe");
  expect([gateway.stopSwitch.stopped, gateway.approvals.list()]).toEqual([false, []]);
  await ada.request("drive", SHORT, { id, version: 2 });
  expect(await ada.approvalOf(id)).toBeTruthy();
});

test("perception answers on request, and tells a watcher of a new obstacle", async () => {
  const { ada, gateway } = await startInProcess();
  const seen = await ada.final(await ada.goal({}, { to: "capability:perception" }));
  expect(seen.result.distanceAhead).toBeGreaterThan(2);
  await ada.draft(await ada.goal({ watch: true }, { to: "perception" }), "running");
  await gateway.robot.dropObstacle([0.9, 0], 0.2);
  const { body } = await ada.hears((message) => message.body.event === "obstacle");
  expect(body.observation.distanceAhead).toBeLessThan(0.6);
});

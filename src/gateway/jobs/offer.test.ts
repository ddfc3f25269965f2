import { expect, test } from "vitest";
import { box, OLGA, unitGateway } from "../../../test/support/unit-gateway.js";
import { hostExecution } from "../../agents/execution.js";
import { Refusal } from "../../protocol/problem.js";

const TRIP = 'go_to({ place: "dock" });';

function setUp() {
  const hub = unitGateway({ ada: {}, bob: {} });
  const claim = (id: unknown, from = "ada") =>
    hub.send({ from, type: "tool.request", body: { claim: id } });
  return { ...hub, claim, offer: (source = TRIP) => hub.mission(source, { offer: true }) };
}

/** A granted offer that lacks only its claim. */
async function unclaimed(source?: string) {
  const hub = setUp();
  await hub.grant();
  const offer = await hub.offer(source);
  expect(offer.last()).toMatchObject({ outcome: "queued", claimWithin: 5 });
  return { ...hub, last: offer.last, id: offer.last()?.id };
}

test("an offer keeps the base, and starts on its own sender's claim alone", async () => {
  const { id, claim, last, robot, request, arrive } = await unclaimed();
  expect((await request("turn", { angle: 1 })).last()).toMatchObject({ code: "device_busy" });
  expect((await claim(id, "bob")).last()).toMatchObject({ code: "not_found" });
  expect((await claim(7)).last()).toMatchObject({ code: "invalid_args" });
  expect(robot.steps).toEqual([]);
  expect((await claim(id)).last()).toEqual({ outcome: "succeeded" });
  expect((await claim(id)).last()).toMatchObject({ code: "not_found" });
  await arrive();
  expect(robot.steps).toHaveLength(1);
  expect(last()).toMatchObject({ outcome: "succeeded", mission: id });
});

test("a relay does not make another agent the sender of an offer", async () => {
  const { router, grant, send, robot } = setUp();
  hostExecution(router);
  await grant();
  const relay = (from: string, body: object) => send({ from, to: "execution", type: "goal", body });
  const offer = await relay("ada", { mission: TRIP, offer: true });
  expect(offer.last()).toMatchObject({ claimWithin: 5 });
  const claim = { claim: offer.last()?.id };
  expect((await relay("bob", claim)).last()).toMatchObject({ code: "not_found" });
  expect(robot.steps).toEqual([]);
  expect((await relay("ada", claim)).last()).toEqual({ outcome: "succeeded" });
  expect(robot.steps).toHaveLength(1);
});

test("an offer that needs neither a device nor an approval waits for its claim too", async () => {
  const { id, claim, last } = await unclaimed("return 7;");
  await claim(id);
  expect(last()).toMatchObject({ outcome: "succeeded", result: 7 });
});

test("a claim stands in for no approval, and one that comes early is not kept", async () => {
  const { offer, claim, approve, gateway, robot } = setUp();
  const asked = await offer();
  expect((await claim(gateway.queue.list()[0]?.id)).last()).toMatchObject({ code: "not_found" });
  await approve(asked);
  expect(asked.last()).toMatchObject({ claimWithin: 5 });
  expect(robot.steps).toEqual([]);
  await claim(asked.last()?.id);
  expect(robot.steps).toHaveLength(1);
});

test.for([
  [4999, { outcome: "running" }],
  [5000, { code: "timeout", started: false }],
] as const)("a claim after %i ms on the robot's clock", async ([elapsed, answer]) => {
  const { id, claim, last, time } = await unclaimed();
  time.elapsed += elapsed;
  await claim(id);
  expect(last()).toMatchObject({ ...answer, mission: id });
});

type Hub = Awaited<ReturnType<typeof unclaimed>>;
const MEANWHILE: Record<string, [string, (hub: Hub) => unknown]> = {
  "a stop": ["stopped", ({ gateway }) => gateway.stopSwitch.latch("bob")],
  "a restart": ["interrupted", ({ restart }) => restart()],
  "a shutdown": ["interrupted", ({ gateway }) => gateway.stop()],
  "a new zone": [
    "conflict",
    ({ save }) => save("zones", "wet", { kind: "keep_out", polygon: box(2, 3) }),
  ],
  "a moved robot": ["conflict", ({ robot }) => robot.moveTo({ x: 1, y: 0, yaw: 0 })],
  "a revoked grant": [
    "expired",
    ({ gateway: { grants } }) => grants.revoke(grants.list()[0]?.id as string, OLGA),
  ],
};

test.for(Object.entries(MEANWHILE))("after %s, a claim starts nothing", async ([, [code, act]]) => {
  const hub = await unclaimed();
  await act(hub);
  await hub.settle();
  await hub.claim(hub.id);
  expect(hub.last()).toMatchObject({ code, mission: hub.id, started: false });
  expect(hub.robot.steps).toEqual([]);
});

test.for(["a stop", "a restart"])("after a start, %s never says otherwise", async (name) => {
  const hub = await unclaimed();
  await hub.claim(hub.id);
  await MEANWHILE[name]?.[1](hub);
  await hub.settle();
  expect(hub.last()).toMatchObject({ code: MEANWHILE[name]?.[0], mission: hub.id });
  expect(hub.last()).not.toHaveProperty("started");
});

test("an offer is refused at once for a place that it names late, or a low battery", async () => {
  const { offer, robot, grant } = setUp();
  await grant();
  const lost = await offer(`${TRIP} if (observe().battery) go_to({ place: "attic" });`);
  expect(lost.last()).toMatchObject({
    outcome: "refused",
    reason: expect.stringContaining("attic"),
  });
  robot.onPreview = () => Promise.reject(new Refusal("low_battery", "it is at 5%"));
  expect((await offer()).last()).toMatchObject({ code: "low_battery", started: false });
});

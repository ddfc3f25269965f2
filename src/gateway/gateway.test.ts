import { expect, test } from "vitest";
import { box, OLGA, SIM, unitGateway } from "../../test/support/unit-gateway.js";
import { Perception } from "../agents/perception.js";
import { Entrance } from "../router/entrance.js";
import { objectSchema } from "./tool.js";

const SHORT = { distance: 0.2 };

async function withCards(count: number) {
  const hub = unitGateway();
  const requests = [];
  for (let i = 0; i < count; i++) requests.push(await hub.request("drive", SHORT));
  return { ...hub, requests };
}

test("a stop voids every card at once, even where their finals take several turns", async () => {
  const { gateway, router, time, requests, settle } = await withCards(5);
  router.on("message", () => {
    time.elapsed += 3;
  });
  const finals = () => requests.filter(({ last }) => last()?.code === "stopped").length;
  gateway.stopSwitch.latch("test");
  expect(gateway.approvals.list()).toEqual([]);
  expect(finals()).toBeLessThan(5);
  await gateway.stop();
  await settle();
  expect(finals()).toBe(5);
});

test("outdated cards are previewed again a few at a time, and none can be signed meanwhile", async () => {
  const { gateway, robot, save, requests, settle } = await withCards(20);
  const previews: (() => void)[] = [];
  robot.onPreview = () => new Promise((resolve) => previews.push(() => resolve({})));
  await save("zones", "pit", { kind: "keep_out", polygon: box(2, 3) });
  gateway.review();
  await settle();
  expect(previews).toHaveLength(16);
  const last = requests.at(-1)?.last()?.approval as string;
  await expect(gateway.approvals.approve(last, OLGA)).rejects.toThrow(/"pit" was changed/);
  for (const finish of previews) finish();
  await settle();
  gateway.review();
  await settle();
  expect(previews).toHaveLength(20);
});

test("a card that only its owner's say causes counts against limits.pendingApprovals", async () => {
  const limits = { ...SIM.limits, pendingApprovals: 1 };
  const { gateway, request } = unitGateway({ ada: { tools: ["peek"] } }, { ...SIM, limits });
  gateway.toolbox.add({
    ...{ name: "peek", description: "Peek", risk: "none", schema: () => objectSchema() },
    prepare: () => ({ summary: "Peek", findOwner: () => OLGA.name, run() {} }),
  });
  expect((await request("peek")).last()).toMatchObject({ outcome: "awaiting_approval" });
  expect((await request("peek")).last()).toMatchObject({ code: "rate_limited" });
});

test("a ninth watch ends the agent's oldest", async () => {
  const { gateway, send } = unitGateway();
  new Perception(gateway);
  const watches = [];
  for (let i = 0; i < 9; i++) {
    watches.push(await send({ to: "perception", type: "goal", body: { watch: true } }));
  }
  expect(watches.map(({ last }) => last()?.outcome)).toEqual([
    "failed",
    ...Array(8).fill("running"),
  ]);
});

test("a burst of costly messages is spread over turns, in order, and a stop passes it", async () => {
  const { router, gateway, time, messages } = unitGateway({ ada: {}, bob: {} });
  const stop = (by: string) => gateway.stopSwitch.latch(by);
  const entrance = new Entrance(router, { messagesPerSecond: 100, stop });
  router.on("message", () => {
    time.elapsed += 3;
  });
  const publish = (fields: object) => {
    const envelope = { from: "ada", to: "bob", session: "ops", status: "final", ...fields };
    const payload = Buffer.from(JSON.stringify({ type: "message", ...envelope }));
    return new Promise((resolve) => entrance.receive("ada", payload, resolve));
  };
  const ids = ["a", "b", "c", "d", "e", "f"];
  const burst = ids.map((id, i) => publish({ id, body: "x".repeat(i % 2 ? 10_000 : 10) }));
  const body = { tool: "stop", args: { why: "x".repeat(10_000) } };
  void publish({ id: "stop", to: "gateway", type: "tool.request", body });
  expect([messages.length, gateway.stopSwitch.stopped]).toEqual([2, true]);
  await Promise.all(burst);
  expect(messages.map(({ id }) => id)).toEqual(ids);
});

import { describe, expect, test } from "vitest";
import { box, OLGA, type UnitGateway, unitGateway } from "../../../test/support/unit-gateway.js";
import { hostExecution } from "../../agents/execution.js";
import { Refusal } from "../../protocol/problem.js";

const SHORT = { distance: 0.2 };
const area = (right: number) => ({ kind: "area", polygon: box(-1, right) });

test("what a step waits for reaches the requester, through the execution agent too", async () => {
  const { router, grant, send, robot, settle } = unitGateway();
  hostExecution(router);
  await grant();
  const steps = [{ tool: "go_to", args: { place: "dock" } }];
  const goal = await send({ to: "execution", type: "goal", body: { steps } });
  const waiting = { code: "blocked", reason: "something is in the way" } as const;
  robot.running?.supervisor.waiting?.(waiting);
  robot.running?.supervisor.waiting?.(null);
  robot.running?.end();
  await settle();
  const running = { outcome: "running", step: 1, steps: 1 };
  expect(goal.answers()).toEqual([
    running,
    { ...running, waiting },
    running,
    { outcome: "succeeded" },
  ]);
});

describe("Promise 5: before a step goes on after a pause", () => {
  const starts: Record<string, (hub: UnitGateway) => Promise<unknown>> = {
    approved: async ({ approve, request }) => approve(await request("drive", SHORT)),
    granted: ({ grant, request }) => grant().then(() => request("drive", SHORT)),
    jogged: async ({ gateway, settle }) => {
      gateway.jog.hold(OLGA, "press", "forward");
      await settle();
    },
  };
  const changes: Record<string, (hub: UnitGateway) => unknown> = {
    "the agent lost the tool": ({ records }) => records.roles.update("ada", { tools: [] }, "test"),
    "the operator was revoked": ({ records }) => records.operators.revoke("olga", "test"),
    "the stop was latched": ({ gateway }) => gateway.stopSwitch.latch("test"),
    "the grant expired": ({ time }) => {
      time.elapsed += 3_600_000;
    },
    "a booking or the box's health objects": ({ gateway }) =>
      gateway.devices.addCheck(() => {
        throw new Refusal("unhealthy", "too hot");
      }),
  };

  test.each([
    ["approved", "the agent lost the tool", "not_permitted"],
    ["approved", "the operator was revoked", "not_permitted"],
    ["approved", "the stop was latched", "stopped"],
    ["approved", "a booking or the box's health objects", "unhealthy"],
    ["granted", "the grant expired", "expired"],
    ["granted", "the operator was revoked", "expired"],
    ["jogged", "the operator was revoked", "not_permitted"],
    ["jogged", "the stop was latched", "stopped"],
    ["jogged", "a booking or the box's health objects", "unhealthy"],
  ])("one that was %s is refused if %s", async (start, change, code) => {
    const hub = unitGateway();
    await starts[start]?.(hub);
    const checkAgain = hub.robot.running?.supervisor.checkAgain as () => void;
    // Its own hold of the base is no objection, and neither is a stale view of the sensors.
    Object.assign(hub.robot, { state: undefined });
    checkAgain();
    changes[change]?.(hub);
    expect(checkAgain).toThrow(expect.objectContaining({ code }));
  });
});

describe("a preview is cancelled with its request", () => {
  const preparations: Record<string, (hub: UnitGateway) => unknown> = {
    "for a card": () => {},
    "under a grant": ({ grant }) => grant({ zone: "aisle" }),
  };

  function holdPreviews({ robot }: UnitGateway): AbortSignal[] {
    const signals: AbortSignal[] = [];
    robot.onPreview = (_, signal) => {
      signals.push(signal);
      return new Promise((_, reject) =>
        signal.addEventListener("abort", () => reject(signal.reason)),
      );
    };
    return signals;
  }

  test.each(Object.keys(preparations))("%s, and no other follows", async (name) => {
    const hub = unitGateway();
    await hub.save("zones", "aisle", area(9));
    await preparations[name]?.(hub);
    const signals = holdPreviews(hub);
    const trip = await hub.request("go_to", { place: "dock" });
    await hub.request("cancel", { request: trip.message.id });
    expect(trip.answers()).toMatchObject([{ outcome: "cancelled" }]);
    expect(signals).toMatchObject([{ aborted: true }]);
  });

  test("when its card is denied while it is previewed again", async () => {
    const hub = unitGateway();
    const trip = await hub.request("go_to", { place: "dock" });
    const signals = holdPreviews(hub);
    await hub.save("zones", "pit", { kind: "keep_out", polygon: box(2, 3) });
    await hub.gateway.approvals.deny(trip.last()?.approval as string, OLGA);
    expect(signals).toMatchObject([{ aborted: true }]);
  });
});

describe("Promise 3: a change of the site", () => {
  async function waitingTrip() {
    const hub = unitGateway();
    await hub.save("places", "bench", { x: 1, y: 0 });
    await hub.save("places", "sink", { x: 3, y: 3 });
    await hub.save("zones", "wet", area(2));
    const trip = await hub.request("go_to", { place: "bench", avoid: ["sink", "wet"] });
    expect(trip.last()).toMatchObject({ outcome: "awaiting_approval" });
    return { ...hub, trip, first: trip.last()?.approval as string };
  }

  test.each([
    ["places", "bench", { x: 2, y: 0 }, 'the place "bench" was moved', 2],
    ["places", "bench", { x: 1, y: 0, yaw: 1 }, 'the place "bench" was moved', 1],
    ["places", "sink", { x: 2, y: 2 }, 'the place "sink" was moved', 1],
    ["zones", "wet", area(3), 'the zone "wet" was changed', 1],
    ["zones", "pit", { kind: "keep_out", polygon: box(4, 5) }, 'the zone "pit" was changed', 1],
  ] as const)("to %s.%s voids a waiting card", async (kind, name, value, previewedAgain, x) => {
    const { save, trip, first, gateway, approve, robot } = await waitingTrip();
    await save(kind, name, value);
    expect(trip.last()).toMatchObject({ outcome: "awaiting_approval", previewedAgain });
    expect(gateway.approvals.list()).toMatchObject([{ previewedAgain }]);
    await expect(gateway.approvals.approve(first, OLGA)).rejects.toThrow(/previewed again/);
    await approve(trip);
    expect(robot.running?.step).toMatchObject({ x });
  });

  test("voids the card at once, while the new preview is still under way", async () => {
    const { save, first, gateway, robot } = await waitingTrip();
    robot.onPreview = () => new Promise(() => {});
    await save("places", "bench", { x: 2, y: 0 });
    await expect(gateway.approvals.approve(first, OLGA)).rejects.toThrow(/"bench" was moved/);
  });

  test("that has no bearing on a card leaves it alone", async () => {
    const { save, trip } = await waitingTrip();
    await save("places", "other", { x: 2, y: 0 });
    await save("places", "bench", { x: 1, y: 0, aliases: ["desk"] });
    await save("zones", "far", area(9));
    expect(trip.answers()).toHaveLength(1);
  });

  test("that removes the destination ends the request", async () => {
    const { save, trip } = await waitingTrip();
    await save("places", "bench", null);
    expect(trip.last()).toMatchObject({ outcome: "refused", code: "invalid_args" });
  });

  test("during a grant's preview sends the robot to where the place is now", async () => {
    const { save, grant, request, robot, settle } = unitGateway();
    await save("places", "bench", { x: 1, y: 0 });
    await grant();
    let finishPreview = () => {};
    robot.onPreview = () => {
      robot.onPreview = () => ({});
      return new Promise((resolve) => {
        finishPreview = () => resolve({});
      });
    };
    await request("go_to", { place: "bench" });
    await save("places", "bench", { x: 2, y: 0 });
    finishPreview();
    await settle();
    expect(robot.running?.step).toMatchObject({ x: 2 });
  });

  test.each([area(0.5), null])("to %j in a grant's zone ends the motion under it", async (zone) => {
    const { save, grant, request, robot } = unitGateway();
    await save("zones", "aisle", area(3));
    await grant({ zone: "aisle" });
    const drive = await request("drive", { distance: 2 });
    await save("zones", "other", area(1));
    expect(robot.running).toBeDefined();
    await save("zones", "aisle", zone);
    expect(drive.last()).toMatchObject({ outcome: "failed", code: "not_permitted" });
  });
});

test.each([
  [["cancel"], 0],
  [["observe", "cancel"], 1],
  [["cancel", "observe"], 0],
])("the plan %j, which cancels itself, ends cancelled", async (tools, completed) => {
  const hub = unitGateway();
  const steps = tools.map((tool) => ({ tool, args: tool === "cancel" ? { request: "own" } : {} }));
  const plan = await hub.send({ id: "own", type: "tool.request", body: { steps } });
  expect(plan.answers()).toMatchObject([{ outcome: "cancelled", code: "cancelled", completed }]);
});

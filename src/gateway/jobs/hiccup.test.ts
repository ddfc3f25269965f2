import { describe, expect, test } from "vitest";
import { OLGA, SIM, type UnitGateway, unitGateway } from "../../../test/support/unit-gateway.js";
import { Refusal } from "../../protocol/problem.js";

const SHORT = { distance: 0.2 };
const SILENT = { code: "sensor_fault", reason: "the lidar is silent" } as const;

/** Begins a hiccup. What it returns ends it, with the robot well again or not. */
function silence({ robot, settle }: UnitGateway, what: string) {
  const well = robot.state;
  function become(state: typeof well | undefined) {
    Object.assign(robot, { state });
    robot.hiccup.note(state);
  }
  become(well);
  become(what === "a sensor" ? { ...well, fault: SILENT } : undefined);
  return ({ recovers }: { recovers: boolean }) => {
    if (recovers) become(well);
    else robot.hiccup.giveUp();
    return settle();
  };
}

describe.each(["a sensor", "the motion process"])("Promise 5: in a hiccup of %s", (what) => {
  test.each([false, true])("a request waits, and then runs (queued: %s)", async (queue) => {
    const hub = unitGateway();
    await hub.grant();
    const end = silence(hub, what);
    const body = { tool: "drive", args: SHORT, queue };
    const request = await hub.send({ type: "tool.request", body });
    expect(hub.robot.steps).toEqual([]);
    await end({ recovers: true });
    await hub.arrive();
    expect(request.last()).toEqual({ outcome: "succeeded" });
  });

  test("a request is refused, with no card, if the silence lasts", async () => {
    const hub = unitGateway();
    const end = silence(hub, what);
    const request = await hub.request("drive", SHORT);
    await end({ recovers: false });
    expect(request.answers()).toMatchObject([{ outcome: "refused", code: "sensor_fault" }]);
  });

  test.each([
    ["starts it afterwards", () => {}, { outcome: "running" }],
    ["is ended by a stop", (hub) => hub.gateway.stopSwitch.latch("pat"), { code: "stopped" }],
    [
      "is asked for again if its place has moved",
      (hub) => hub.gateway.site.save("places", "shed", { x: 2, y: 2 }, OLGA),
      { outcome: "awaiting_approval", previewedAgain: 'the place "shed" was moved' },
    ],
  ] as [string, (hub: UnitGateway) => unknown, object][])(
    "an approval %s",
    async (_, meanwhile, expected) => {
      const hub = unitGateway();
      await hub.save("places", "shed", { x: 1, y: 1 });
      const request = await hub.request("go_to", { place: "shed" });
      const end = silence(hub, what);
      await hub.approve(request);
      expect(hub.robot.steps).toEqual([]);
      await meanwhile(hub);
      await end({ recovers: true });
      expect(request.last()).toMatchObject(expected);
    },
  );

  test("an approval does not hold for a robot that was moved meanwhile", async () => {
    const hub = unitGateway();
    const request = await hub.request("go_to", { place: "dock" });
    const well = hub.robot.state;
    const end = silence(hub, what);
    await hub.approve(request);
    well.pose = { x: 1, y: 0, yaw: 0 };
    await end({ recovers: true });
    expect(request.last()).toMatchObject({ previewedAgain: "the robot has moved" });
  });
});

test("a reading and a mission's next call wait for a silent motion process", async () => {
  const hub = unitGateway();
  await hub.grant();
  const mission = await hub.mission('go_to({ place: "dock" }); face({ heading: 1 });');
  const end = silence(hub, "the motion process");
  hub.robot.running?.end();
  const reading = await hub.request("observe");
  expect(reading.answers()).toEqual([]);
  await end({ recovers: true });
  expect(reading.last()).toMatchObject({ outcome: "succeeded" });
  expect(mission.last()).not.toHaveProperty("code");
});

test("readings that wait for a hiccup leave their agent room for a job", async () => {
  const hub = unitGateway();
  await hub.grant();
  const end = silence(hub, "the motion process");
  for (let i = 0; i < SIM.limits.pendingApprovals; i++) await hub.request("observe");
  const request = await hub.request("drive", SHORT);
  await end({ recovers: true });
  expect(request.last()).toMatchObject({ outcome: "running" });
});

test("a queued request outlasts a restart of the motion process during its preview", async () => {
  const hub = unitGateway();
  await hub.grant();
  hub.robot.onPreview = () => {
    hub.robot.onPreview = () => ({});
    throw new Refusal("interrupted", "the motion process ended (SIGKILL)");
  };
  const body = { tool: "go_to", args: { place: "dock" }, queue: true };
  const request = await hub.send({ type: "tool.request", body });
  hub.time.elapsed += 1000;
  hub.gateway.review();
  await hub.settle();
  expect(request.last()).toMatchObject({ outcome: "running" });
});

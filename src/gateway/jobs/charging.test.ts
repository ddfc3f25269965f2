import { expect, test, vi } from "vitest";
import { missionSite } from "../../../test/support/mission-site.js";
import { OLGA } from "../../../test/support/unit-gateway.js";
import { Refusal } from "../../protocol/problem.js";

const DOCKING = {
  description: "Docking",
  device: "base",
  ros: { action: "dock", type: "irobot_create_msgs/action/Dock" },
};

async function charger(settings = {}, on = true) {
  const hub = missionSite({ charging: { place: "dock" }, ...settings });
  hub.robot.moveTo({ x: 1, y: 1, yaw: 0 });
  if (on) await hub.gateway.charging.switch(true, OLGA);
  async function battery(charge: number, { robot, gateway } = hub) {
    robot.state.battery = charge;
    gateway.review();
    await hub.settle();
  }
  return { ...hub, battery };
}

test("a low battery moves nothing unless an operator's rule is in force", async () => {
  const { battery, robot, gateway, records } = await charger({}, false);
  await battery(0.2);
  await gateway.charging.switch(true, OLGA);
  records.operators.revoke("olga", "test");
  await battery(0.2);
  expect(robot.steps).toEqual([]);
  expect(gateway.charging.status).toMatchObject({ charger: "dock", switchedOnBy: null });
});

test("an idle robot goes, docks, charges and undocks, and then the queue goes on", async () => {
  const { battery, robot, gateway, arrive, grant, send } = await charger({
    tools: { dock: DOCKING, undock: DOCKING },
  });
  await grant();
  await battery(0.2);
  await send({
    type: "tool.request",
    body: { tool: "go_to", args: { place: "lab" }, queue: true },
  });
  await arrive();
  await arrive();
  await battery(0.7);
  expect([gateway.charging.status.state, robot.running]).toEqual(["charging", undefined]);
  await battery(0.8);
  await expect.poll(() => robot.running).toBeDefined();
  await arrive();
  expect(robot.steps.map(({ step }) => step)).toMatchObject([
    { x: 0, y: 0 },
    { tool: "dock" },
    { tool: "undock" },
    { x: 2 },
  ]);
});

test("a mission charges before its next trip, not before a reading, and that time is not its own", async () => {
  const { battery, robot, arrive, grant, mission, time, timeIn } = await charger();
  await grant({ until: timeIn(86_400) });
  const run = await mission('go_to({ place: "lab" }); gauge(); go_to({ place: "store" });');
  await battery(0.2);
  await arrive();
  await arrive();
  expect(run.last()).toMatchObject({ waiting: { code: "low_battery" } });
  await arrive();
  time.elapsed += 7_200_000;
  await battery(0.9);
  await expect.poll(() => robot.running).toBeDefined();
  await arrive();
  expect(robot.steps.map(({ step }) => step)).toMatchObject([
    { x: 2 },
    { tool: "gauge" },
    { x: 0, y: 0 },
    { y: 3 },
  ]);
  expect(run.last()).toMatchObject({ outcome: "succeeded" });
});

test.each(["stop", "restart"])(
  "Promise 5: after a %s, only a person sends it on",
  async (cause) => {
    const hub = await charger();
    await hub.battery(0.2);
    let live = hub;
    if (cause === "restart") live = { ...hub, ...(await hub.restart()) };
    else {
      hub.gateway.stopSwitch.latch("olga");
      await hub.gateway.stopSwitch.release(OLGA);
    }
    await hub.battery(0.2, live);
    expect(live.robot.running).toBeUndefined();
    expect(live.gateway.charging.status.problem).toMatchObject({ code: "interrupted" });
    await live.gateway.charging.switch(true, OLGA);
    await hub.battery(0.2, live);
    expect(live.robot.running).toBeDefined();
  },
);

test("a charger that cannot be reached, or does not charge, frees the robot and says why", async () => {
  const { battery, arrive, gateway, time, robot } = await charger();
  await battery(0.2);
  await arrive(new Refusal("blocked", "no way"));
  await battery(0.2);
  expect([gateway.charging.status.problem?.code, robot.running]).toEqual(["blocked", undefined]);
  time.elapsed += 301_000;
  await battery(0.2);
  await arrive();
  await expect
    .poll(() => {
      time.elapsed += 601_000;
      return gateway.charging.status.problem?.code;
    })
    .toBe("timeout");
  expect(gateway.devices.holderOf("base")).toBeUndefined();
});

test("switching it off ends the trip", async () => {
  const { battery, gateway, robot } = await charger();
  await battery(0.2);
  await gateway.charging.switch(false, OLGA);
  await battery(0.2);
  expect(robot.steps).toMatchObject([{ ended: true }]);
  expect(gateway.charging.status.switchedOnBy).toBeNull();
});

test("the charger must be a configured place, and counts as home", () => {
  expect(() => missionSite({ charging: { place: "shed" } })).toThrow(/"shed" is not one of/);
  const { gateway } = missionSite({ charging: { place: "lab" } });
  expect(gateway.config.base.battery.homes).toContain("lab");
});

test("a pause keeps the robot where it is, however low its battery", async () => {
  const { battery, robot, gateway, grant, mission } = await charger();
  await grant();
  const id = (await mission('go_to({ place: "lab" });')).last()?.mission as string;
  await battery(0.2);
  await gateway.missions.pause(id, OLGA);
  await battery(0.2);
  expect(robot.running).toBeUndefined();
  await gateway.missions.cancel(id, OLGA);
  await battery(0.2);
  expect(robot.running?.step).toMatchObject({ x: 0, y: 0 });
});

test.each([
  { steps: [{ tool: "go_to", args: { place: "lab" } }] },
  { mission: 'go_to({ place: "lab" });' },
])("a job does not leave the charger in another's booking: %j", async (body) => {
  const { robot, gateway, send, approve, arrive } = await charger();
  const run = await send({ type: "tool.request", body });
  robot.state.battery = 0.2;
  await approve(run);
  gateway.devices.addCheck(() => {
    throw new Refusal("device_busy", "booked");
  });
  robot.state.battery = 0.9;
  await arrive();
  await expect.poll(() => robot.running ?? run.last()?.code).toBe("device_busy");
});

test("a rule that is switched off before it was stored never holds", async () => {
  const { gateway } = await charger({}, false);
  const on = gateway.charging.switch(true, OLGA);
  // The second switch is in a later batch, which is not synced yet.
  vi.spyOn(gateway.records.store, "committed").mockReturnValueOnce(new Promise(() => {}));
  void gateway.charging.switch(false, OLGA);
  await on;
  expect(gateway.charging.status.switchedOnBy).toBeNull();
});

test("Promise 5: a shutdown cuts the trip off, though the motion process calls it cancelled", async () => {
  const hub = await charger();
  await hub.battery(0.2);
  hub.robot.running?.end(new Refusal("cancelled", "the hub ended it"));
  await hub.gateway.stop();
  const live = { ...hub, ...(await hub.restart()) };
  await hub.battery(0.2, live);
  expect(live.robot.running).toBeUndefined();
});

test.each([
  ["undocks before the next trip", {}, ["dock", "undock", "go_to"]],
  ["is not undocked again if someone has moved it off", { x: 0.06 }, ["dock", "go_to"]],
  ["is not undocked again if someone has turned it", { yaw: 0.5 }, ["dock", "go_to"]],
])("a robot whose charging was ended on the dock %s", async (_, moved, expected) => {
  const { battery, robot, gateway, arrive, grant, mission } = await charger({
    tools: { dock: DOCKING, undock: DOCKING },
  });
  await grant();
  await battery(0.2);
  await arrive();
  await arrive();
  await battery(0.5);
  gateway.stopSwitch.latch("olga");
  await gateway.stopSwitch.release(OLGA);
  robot.moveTo({ x: 0, y: 0, yaw: 0, ...moved });
  await battery(0.5);
  expect(robot.running).toBeUndefined();
  const run = await mission('go_to({ place: "lab" });');
  while (robot.running) await arrive();
  const calls = robot.steps.slice(1).map(({ step }) => ("tool" in step ? step.tool : step.kind));
  expect([calls, run.last()?.outcome]).toEqual([expected, "succeeded"]);
});

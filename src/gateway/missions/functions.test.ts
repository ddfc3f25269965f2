import { expect, test } from "vitest";
import { missionSite, SITE } from "../../../test/support/mission-site.js";
import { OLGA } from "../../../test/support/unit-gateway.js";
import type { Description } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { GoTo } from "../../protocol/robot.js";

test("every agent has `wait`, and `describe` lists the other functions apart", async () => {
  const { request } = missionSite({}, { ada: { tools: [] } });
  const described = await request("describe");
  const { tools, missions } = (described.last() as { result: Description }).result;
  const names = (all: { name: string }[]) => all.map(({ name }) => name);
  expect(names(tools).sort()).toEqual(["cancel", "describe", "stop", "wait"]);
  expect(missions).toMatchObject({ language: expect.stringContaining("go_to") });
  expect(names(missions.functions)).toEqual(
    expect.arrayContaining(["ask", "tell", "now", "places"]),
  );
  expect(names(missions.functions)).not.toContain("face");
  const waited = await request("wait", { seconds: 0.01 });
  await expect.poll(() => waited.last()).toMatchObject({ outcome: "succeeded" });
});

test("an integrator's tool keeps its name", async () => {
  const { request, gateway } = missionSite({
    tools: { wait: SITE.tools.spray, now: SITE.tools.spray },
  });
  await request("wait");
  expect(gateway.approvals.list()).toMatchObject([{ steps: [{ summary: "The spray" }] }]);
});

test("`tell` reaches the requester at once", async () => {
  const { mission } = missionSite();
  const run = await mission('tell({ text: places().length + " places on " + now().iso });');
  expect(run.answers()).toMatchObject([
    { outcome: "running", told: "3 places on 2027-01-01T00:00:00.000Z" },
    { outcome: "succeeded" },
  ]);
});

test("`nearest` goes by the route, and leaves out a place with no way to it", async () => {
  const { mission, robot } = missionSite();
  robot.moveTo({ x: 0.5, y: 0, yaw: 0 });
  robot.onPreview = (_bounds, _signal, [step]) => {
    const { x, y } = step as GoTo;
    if (x === 0 && y === 0) throw new Refusal("blocked", "no way");
    return { path: [[0.5, 0], x === 2 ? [1, 9] : [0.5, 0], [x, y]] };
  };
  expect((await mission("return nearest();")).last()).toMatchObject({ result: "store" });
  const none = await mission('return nearest({ places: ["dock"] });');
  expect(none.last()).toMatchObject({ code: "blocked" });
});

test("`face` turns from where the robot is by then", async () => {
  const { mission, grant, arrive, robot } = missionSite();
  await grant();
  await mission('go_to({ place: "store" }); face({ place: "dock" });');
  await arrive();
  expect(robot.running?.step).toMatchObject({ kind: "turn", angle: expect.closeTo(-Math.PI / 2) });
});

test("`wait_until` reads until it holds, and throws at its timeout", async () => {
  const { mission, robot } = missionSite();
  const until = (timeout: number) =>
    mission(
      `return wait_until({ reading: "observe", field: "pose.x", above: 1, timeout: ${timeout} });`,
    );
  expect((await until(0)).last()).toMatchObject({
    code: "timeout",
    reason: expect.stringMatching(/was 0/),
  });
  const run = await until(60);
  robot.moveTo({ x: 1.5, y: 0, yaw: 0 });
  await expect.poll(() => run.last()).toMatchObject({ outcome: "succeeded", result: 1.5 });
});

test.each(["spray", "stop", "wait"])("`wait_until` does not call %s", async (reading) => {
  const { request } = missionSite();
  const refused = await request("wait_until", { reading, field: "a", equals: 1 });
  expect(refused.last()).toMatchObject({ outcome: "refused", code: "invalid_args" });
});

test("`ask` waits for an operator, and its question goes with the mission", async () => {
  const { mission, router, gateway, settle, restart } = missionSite();
  const ASK = 'return ask({ question: "Tea?", choices: ["yes", "no"] });';
  const answered = await mission(ASK);
  await router.inbox.answer(router.inbox.ids()[0] as string, { choice: "no" }, OLGA);
  await settle();
  expect(answered.last()).toMatchObject({ outcome: "succeeded", result: "no" });

  const late = await mission('ask({ question: "Tea?", timeout: 0.01 });');
  await expect.poll(() => late.last()?.code).toBe("timeout");
  await mission(ASK);
  gateway.stopSwitch.latch("olga");
  await settle();
  expect(router.inbox.size).toBe(0);
  await mission(ASK);
  expect((await restart()).router.inbox.size).toBe(0);
});

test("a check of a mission that checks itself goes no deeper than one", async () => {
  const { request } = missionSite();
  const mission =
    "mission_check({ mission: inputs.mission, inputs: { mission: inputs.mission } });";
  const checked = await request("mission_check", { mission, inputs: { mission } });
  expect(checked.last()).toMatchObject({ result: { limits: { tools: { mission_check: 1 } } } });
});

test("a wait that arrives during a shutdown does not hold it up", async () => {
  const { request, gateway } = missionSite();
  await gateway.stop();
  expect((await request("wait", { seconds: 600 })).last()).toMatchObject({ code: "interrupted" });
  expect((await request("observe")).last()).toMatchObject({ outcome: "succeeded" });
});

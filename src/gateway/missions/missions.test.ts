import { describe, expect, test, vi } from "vitest";
import { missionSite } from "../../../test/support/mission-site.js";
import { OLGA } from "../../../test/support/unit-gateway.js";
import { hostExecution } from "../../agents/execution.js";
import { Refusal } from "../../protocol/problem.js";
import { forbidResuming } from "./mission-log.js";

const ROUND = `const done = [];
for (const place of ["lab", "store"]) { go_to({ place }); spray({ which: place }); done.push(place); }
return done;`;

/** The round, `calls` calls in. */
async function underWay(calls: number) {
  const hub = missionSite();
  hostExecution(hub.router);
  const run = await hub.send({ to: "execution", type: "goal", body: { mission: ROUND } });
  await hub.approve(run);
  const id = run.last()?.mission as string;
  for (let i = 0; i < calls; i++) await hub.arrive();
  const news = () =>
    hub.messages.findLast(({ type, to }) => type === "message" && to === "ada")?.body;
  return { ...hub, run, id, news };
}

describe("a mission that is cut off", () => {
  test("by a crash hands over what it had, and goes on at that call once a person resumes it", async () => {
    const { run, id, restart, arrive, news, settle } = await underWay(2);
    const { gateway, robot } = await restart(hostExecution);
    expect(run.last()).toMatchObject({
      ...{ outcome: "failed", code: "interrupted", mission: id, gathered: { done: ["lab"] } },
      calls: [
        { tool: "go_to" },
        { tool: "spray" },
        { tool: "go_to", error: { code: "interrupted" } },
      ],
    });
    expect(robot.steps).toEqual([]);
    await gateway.missions.resume(id, OLGA);
    await settle();
    await arrive();
    await arrive();
    expect(robot.steps.map(({ step }) => step)).toMatchObject([
      { y: 3 },
      { args: { which: "store" } },
    ]);
    expect(news()).toMatchObject({ outcome: "succeeded", result: ["lab", "store"], mission: id });
    expect(run.answers().filter(({ calls }) => calls)).toHaveLength(1);
    await expect(gateway.missions.resume(id, OLGA)).rejects.toThrow(/ended for good/);
  });

  test.each([
    ["repeat", { tool: "spray" }],
    ["done", { kind: "go_to" }],
    ["failed", undefined],
  ] as const)(
    "in a call of unknown effect goes on as the person says: %s",
    async (decision, next) => {
      const { id, restart, settle, news } = await underWay(1);
      const { gateway, robot } = await restart(hostExecution);
      const { resumable } = await gateway.missions.report(id);
      expect(resumable?.unknownCall).toMatchObject({ tool: "spray", args: { which: "lab" } });
      await expect(gateway.missions.resume(id, OLGA)).rejects.toThrow(/may or may not/);
      await gateway.missions.resume(id, OLGA, decision);
      await settle();
      if (next) expect(robot.running?.step).toMatchObject(next);
      else expect(news()).toMatchObject({ outcome: "failed", code: "tool_failed" });
    },
  );

  test("by a stop stays at rest after the release, and cannot be resumed before it", async () => {
    const { id, gateway, robot, settle } = await underWay(0);
    gateway.stopSwitch.latch("olga");
    await settle();
    await expect(gateway.missions.resume(id, OLGA)).rejects.toMatchObject({ code: "stopped" });
    await gateway.stopSwitch.release(OLGA);
    gateway.review();
    await settle();
    expect(robot.running).toBeUndefined();
    await gateway.missions.resume(id, OLGA);
    await settle();
    expect(robot.running?.step).toMatchObject({ x: 2 });
    await expect(gateway.missions.resume(id, OLGA)).rejects.toThrow(/under way/);
  });

  test("can be paused and resumed again and again, within the limits that it had", async () => {
    const { id, gateway, settle, arrive, news } = await underWay(2);
    for (let i = 0; i < 3; i++) {
      await gateway.missions.pause(id, OLGA);
      await settle();
      await gateway.missions.resume(id, OLGA);
      await settle();
    }
    await arrive();
    await arrive();
    expect(news()).toMatchObject({ outcome: "succeeded" });
  });

  type Hub = Awaited<ReturnType<typeof underWay>>;
  test.each<[string, (hub: Hub) => unknown, string]>([
    ["it was cancelled", ({ gateway, id }) => gateway.missions.cancel(id, OLGA), "conflict"],
    ["a backup was restored", ({ records }) => records.store.write(forbidResuming), "conflict"],
    [
      "its requester lost a tool",
      ({ records }) => records.roles.update("ada", { tools: ["go_to"] }, "test"),
      "not_permitted",
    ],
  ])("is not resumed if %s", async (_, change, code) => {
    const hub = await underWay(0);
    await hub.gateway.missions.pause(hub.id, OLGA);
    await hub.settle();
    await change(hub);
    await expect(hub.gateway.missions.resume(hub.id, OLGA)).rejects.toMatchObject({ code });
  });

  test("is cancelled for good while it still comes to rest after a pause", async () => {
    const { id, gateway, settle } = await underWay(0);
    await Promise.all([gateway.missions.pause(id, OLGA), gateway.missions.cancel(id, OLGA)]);
    await settle();
    expect(gateway.missions.list(1)).toMatchObject([{ state: "failed", resumable: false }]);
    expect(gateway.missionLog.pausedId()).toBeUndefined();
  });

  test("is not resumed from a record that was read while it ran", async () => {
    const { id, gateway, arrive, settle } = await underWay(1);
    const calls = await gateway.missionLog.calls(id);
    vi.spyOn(gateway.missionLog, "calls").mockImplementationOnce(async () => {
      await arrive();
      await gateway.missions.pause(id, OLGA);
      await settle();
      return calls;
    });
    await expect(gateway.missions.resume(id, OLGA, "repeat")).rejects.toThrow(/under way/);
  });

  test("by a reading's fault makes that reading again, each time that it is resumed", async () => {
    const { mission, gateway, arrive, settle, robot } = missionSite();
    await mission("gauge(); return 1;");
    const id = gateway.missions.list(1)[0]?.id as string;
    for (let i = 0; i < 2; i++) {
      await arrive(new Refusal("sensor_fault", "no message"));
      await gateway.missions.resume(id, OLGA);
      await settle();
      expect(robot.running?.step).toMatchObject({ tool: "gauge" });
    }
    await arrive();
    expect(await gateway.missions.report(id)).toMatchObject({ result: 1 });
  });

  test("is not resumed by a viewer", async () => {
    const { gateway, id } = await underWay(0);
    const viewer = { name: "vic", role: "viewer" } as const;
    await expect(gateway.missions.resume(id, viewer)).rejects.toMatchObject({
      code: "not_permitted",
    });
  });

  test("before its approval cannot be resumed", async () => {
    const { mission, restart } = missionSite();
    const run = await mission(ROUND);
    const { gateway } = await restart();
    expect(run.last()).toMatchObject({ code: "interrupted", calls: [] });
    expect(gateway.missions.list(5)).toMatchObject([{ state: "failed", resumable: false }]);
  });

  test("in a drive shows a card for the move, since the robot is no longer where that began", async () => {
    const { mission, approve, gateway, robot, settle } = missionSite();
    const run = await mission("drive({ distance: 1 });");
    await approve(run);
    const id = run.last()?.mission as string;
    robot.moveTo({ x: 0.5, y: 0, yaw: 0 });
    await gateway.missions.pause(id, OLGA);
    await settle();
    await gateway.missions.resume(id, OLGA, "repeat");
    await settle();
    expect(robot.running).toBeUndefined();
    expect(gateway.approvals.list()).toMatchObject([{ from: { x: 0.5 } }]);
  });
});

describe("the planner's plan for the rest of a blocked mission", () => {
  const TRIPS = 'go_to({ place: "lab" }); go_to({ place: "store" });';

  async function replan(first: string, rest: string, planner = "planning", isStopped = false) {
    const hub = missionSite();
    const role = { id: planner, type: "service" as const, owner: "interlock", tools: ["*"] };
    const port = hub.router.host(role, async (goal) => {
      const ask = (body: object) =>
        port.request({ to: "gateway", type: "tool.request", body, cause: goal }, (draft) =>
          port.report(goal, draft as object),
        );
      const { mission: continues } = await ask({ mission: first });
      if (isStopped) {
        hub.gateway.stopSwitch.latch("olga");
        await hub.gateway.stopSwitch.release(OLGA);
      }
      port.answer(goal, await ask({ mission: rest, continues }));
    });
    const goal = await hub.send({ to: planner, type: "goal", body: {} });
    await hub.approve(goal);
    await hub.arrive(new Refusal("blocked", "shut"));
    return goal.last()?.outcome;
  }

  test.each([
    [TRIPS, 'go_to({ place: "store" }); go_to({ place: "lab" });', "running"],
    [TRIPS, 'go_to({ place: "dock" });', "awaiting_approval"],
    [TRIPS, `${TRIPS} ${TRIPS}`, "awaiting_approval"],
    [`${TRIPS} spray({ which: "a" });`, 'spray({ which: "b" });', "awaiting_approval"],
    ['go_to({ place: "lab", avoid: ["store"] });', 'go_to({ place: "lab" });', "awaiting_approval"],
  ])("after %s, %s is %s", async (first, rest, outcome) => {
    expect(await replan(first, rest)).toBe(outcome);
  });

  test("Promise 5: needs a person after a stop", async () => {
    expect(await replan(TRIPS, TRIPS, "planning", true)).toBe("awaiting_approval");
  });

  test("is nobody else's to make", async () => {
    expect(await replan(TRIPS, TRIPS, "other")).toBe("awaiting_approval");
  });
});

test("reports go by age, and give their share back", async () => {
  const { mission, gateway, records, time } = missionSite();
  await mission("for (let i = 0; i < 3; i++) now();");
  time.elapsed += 1000;
  const young = await mission("return 2;");
  await gateway.missionLog.prune(records.clock.wall());
  expect(gateway.missions.list(5)).toMatchObject([{ id: young.last()?.mission }]);
  await gateway.missionLog.prune(records.clock.wall() + 1);
  const left =
    "SELECT total(bytes), (SELECT count(*) FROM mission_calls) FROM usage WHERE kind = 'missions'";
  expect(records.store.sql(left).raw().get()).toEqual([0, 0]);
});

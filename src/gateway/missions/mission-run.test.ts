import { describe, expect, onTestFinished, test, vi } from "vitest";
import { missionSite } from "../../../test/support/mission-site.js";
import { box, OLGA } from "../../../test/support/unit-gateway.js";
import { MAX_ENVELOPE_BYTES } from "../../protocol/envelope.js";
import { Refusal } from "../../protocol/problem.js";

const ROUND = `const found = {};
for (const place of ["lab", "store"]) {
  try {
    go_to({ place });
    found[place] = gauge().message.data;
  } catch (problem) {
    found[place] = problem.code;
  }
}
go_to({ place: "dock" });
return found;`;
const SHUT = new Refusal("blocked", "the door is shut");

describe("one approval covers a mission", () => {
  test("whose card has its outline and limits, and whose final has its value and each call", async () => {
    const { mission, approve, gateway, arrive, robot, settle } = missionSite();
    const round = await mission(ROUND, { words: "the round" });
    const [card] = gateway.approvals.list();
    expect(card).toMatchObject({ words: "the round", risk: "normal", needed: 1 });
    expect(card?.mission?.limits).toMatchObject({ tools: { go_to: 3, gauge: 2 } });
    expect(card?.mission?.limits.places).toEqual(["lab", "store", "dock"]);
    expect(robot.steps).toEqual([]);
    await approve(round);
    await arrive();
    robot.running?.end(undefined, { message: { data: 4.2 } });
    await settle();
    await arrive(SHUT);
    await arrive();
    const final = round.last();
    expect(final).toMatchObject({ outcome: "succeeded", result: { lab: 4.2, store: "blocked" } });
    expect(final?.calls).toMatchObject([
      { tool: "go_to", args: { place: "lab" }, line: 4, pose: { x: 2 }, at: expect.any(String) },
      { tool: "gauge", result: { message: { data: 4.2 } } },
      { tool: "go_to", error: { code: "blocked" } },
      { tool: "go_to", line: 10 },
    ]);
    const report = await gateway.missions.report(final?.mission as string);
    expect(report).toMatchObject({
      state: "succeeded",
      result: final?.result,
      requesters: ["ada"],
    });
    expect(report.calls).toEqual(JSON.parse(JSON.stringify(final?.calls)));
  });

  test("but not a sensitive call, which asks with its real arguments even under a grant", async () => {
    const { mission, grant, approve, gateway, arrive, robot } = missionSite();
    await grant();
    const run = await mission('go_to({ place: "lab" }); unlock({ which: "door " + (1 + 1) });');
    await arrive();
    expect(robot.running).toBeUndefined();
    expect(gateway.approvals.list()).toMatchObject([
      { risk: "sensitive", steps: [{ tool: "unlock", args: { which: "door 2" } }] },
    ]);
    await approve(run);
    await arrive();
    expect(run.last()).toMatchObject({ outcome: "succeeded" });
  });

  test("and a call that is denied throws, with no effect", async () => {
    const { mission, approve, gateway, robot, settle } = missionSite();
    const run = await mission("try { unlock({}); } catch (problem) { return problem.code; }");
    await approve(run);
    await gateway.approvals.deny(run.last()?.approval as string, OLGA);
    await settle();
    expect(run.last()).toMatchObject({ outcome: "succeeded", result: "denied" });
    expect(robot.steps).toEqual([]);
  });

  test("only to its places where they were", async () => {
    const { mission, approve, save, arrive, gateway } = missionSite();
    await save("places", "bench", { x: 1, y: 1 });
    await approve(
      await mission('try { go_to({ place: "lab" }); } catch {} go_to({ place: "bench" });'),
    );
    await save("places", "bench", { x: 3, y: 3 });
    await arrive();
    expect(gateway.approvals.list()[0]?.warnings.join()).toMatch(/"bench" was moved/);
  });

  test("and a relative move only from where the mission left the robot", async () => {
    const { mission, approve, robot, gateway, arrive } = missionSite();
    await approve(await mission("if (!gauge()) drive({ distance: 1 });"));
    robot.moveTo({ x: 0, y: 0, yaw: 1 });
    await arrive();
    expect(robot.running).toBeUndefined();
    expect(gateway.approvals.list()).toMatchObject([
      { from: { yaw: 1 }, steps: [{ tool: "drive" }] },
    ]);
  });
});

describe("a mission cannot catch", () => {
  const STUBBORN = `let tries = 0;
    for (let i = 0; i < 3; i++) { tries++; try { go_to({ place: "lab" }); } catch {} finally { tell({ text: "on" }); } }`;
  type Hub = ReturnType<typeof missionSite>;
  const ends: [string, string, (hub: Hub, id: string) => unknown][] = [
    ["a stop", "stopped", ({ gateway }) => gateway.stopSwitch.latch("olga")],
    ["a cancel", "cancelled", ({ request }, id) => request("cancel", { request: id })],
    [
      "a lost tool",
      "not_permitted",
      ({ records }) => records.roles.update("ada", { tools: [] }, "test"),
    ],
    [
      "a revoked approver",
      "not_permitted",
      ({ records }) => records.operators.revoke("olga", "test"),
    ],
    [
      "a long silence",
      "sensor_fault",
      ({ arrive }) => arrive(new Refusal("sensor_fault", "no scan")),
    ],
    [
      "a restart of the motion process",
      "interrupted",
      ({ arrive }) => arrive(new Refusal("interrupted", "gone")),
    ],
    [
      "the end of its time",
      "limit_reached",
      ({ time }) => Object.assign(time, { elapsed: 86_400_000 }),
    ],
  ];

  test.each(ends)("%s, and hands over what it had", async (_, code, cause) => {
    const hub = missionSite();
    const run = await hub.mission(STUBBORN);
    await hub.approve(run);
    await cause(hub, run.message.id);
    hub.gateway.review();
    await hub.settle();
    expect(run.last()).toMatchObject({
      code,
      gathered: { tries: 1 },
      calls: [{ error: { code } }],
    });
    expect(hub.robot.steps).toHaveLength(1);
    expect(hub.gateway.devices.holderOf("base")).toBeUndefined();
  });

  test("a call past its limits", async () => {
    const { mission, approve, arrive, robot } = missionSite({ "missionLimits.calls": 2 });
    const run = await mission("while (true) try { spray({}); } catch {}");
    await approve(run);
    await arrive();
    await arrive();
    expect(run.last()).toMatchObject({
      code: "limit_reached",
      reason: expect.stringMatching(/spray/),
    });
    expect(robot.steps).toHaveLength(2);
  });

  test("a route longer than the distance that it has left", async () => {
    const { mission, approve, robot } = missionSite();
    const run = await mission('try { go_to({ place: "lab" }); } catch {}');
    robot.onPreview = () => ({
      path: [
        [0, 0],
        [0, 500],
        [2, 0],
      ],
    });
    await approve(run);
    expect(run.last()).toMatchObject({ code: "limit_reached" });
    expect(robot.steps).toEqual([]);
  });
});

describe("a grant covers a mission whose limits lie inside it", () => {
  const maybe = (call: string) => `if (now().hour >= 0) ${call};`;
  test.each([
    [{}, maybe('go_to({ place: "lab" })'), undefined],
    [{ zone: "aisle", maxSpeed: 0.1 }, maybe('go_to({ place: "lab" })'), undefined],
    [{ tools: ["turn"] }, maybe('face({ place: "store" })'), undefined],
    [{}, maybe("spray({})"), "tool"],
    [{ tools: ["go_to"] }, maybe("face({ heading: 1 })"), "tool"],
    [{ maxSpeed: 0.1 }, maybe("drive({ distance: 1, speed: 0.2 })"), "speed"],
    [{ zone: "aisle" }, maybe('go_to({ place: "store" })'), "zone"],
    [{ zone: "aisle" }, "go_to({ x: now().hour, y: 0 });", "zone"],
  ])("%j and %s: not covered for %s", async (terms, source, term) => {
    const { mission, grant, save, robot } = missionSite();
    await save("zones", "aisle", { kind: "area", polygon: box(-1, 3) });
    await grant(terms);
    const run = await mission(source);
    expect((run.last()?.notGranted as { term: string })?.term).toBe(term);
    expect(robot.steps).toHaveLength(term ? 0 : 1);
    if ("maxSpeed" in terms && !term) {
      expect(robot.running).toMatchObject({
        step: { speed: 0.1 },
        bounds: { within: [box(-1, 3)] },
      });
    }
  });

  test("unless its sender doubts it", async () => {
    const { mission, grant, gateway } = missionSite();
    await grant();
    await mission('go_to({ place: "lab" });', { doubt: "two readings differ" });
    expect(gateway.approvals.list()).toMatchObject([
      {
        notGranted: { term: "doubt" },
        warnings: ['its sender is unsure: ada wrote "two readings differ"'],
      },
    ]);
  });
});

test.each([
  ["go_to({ place: 'lab' });\nlet x = ;", { code: "invalid_args", line: 2, column: 9 }],
  ["if (false) spray({});", { code: "not_permitted" }],
  ["drive({ distance: 1e6 });", { code: "out_of_range" }],
  ["wait_until({ reading: 'gauge', field: 'a', above: 1 });", { code: "not_permitted" }],
])("%j is refused before it has a card", async (source, problem) => {
  const { mission } = missionSite({}, { ada: { tools: ["go_to", "drive"] } });
  expect((await mission(source)).answers()).toMatchObject([{ outcome: "refused", ...problem }]);
});

test("a final fits an envelope, and the report has the calls that it leaves out", async () => {
  const { mission, request } = missionSite();
  const run = await mission('for (let i = 0; i < 100; i++) tell({ text: "ü".repeat(2000) });');
  await expect.poll(() => run.last()?.calls).toBeDefined();
  expect(run.last()?.reason).toBeUndefined();
  const { calls, callsOmitted, mission: id } = run.last() as { calls: []; [key: string]: unknown };
  expect(JSON.stringify(run.last()).length).toBeLessThan(MAX_ENVELOPE_BYTES);
  expect(callsOmitted).toBe(100 - calls.length);
  const rest = await request("mission_report", { id, from: calls.length });
  await expect.poll(() => (rest.last()?.result as { calls: [] })?.calls.length).toBe(callsOmitted);
});

test("Promise 9: only its requesters read a report", async () => {
  const { mission, request } = missionSite({}, { ada: {}, bob: {} });
  const id = (await mission("return 1;")).last()?.mission;
  const asBob = { from: "bob" };
  expect((await request("mission_report", { id }, asBob)).last()).toMatchObject({
    code: "not_found",
  });
  expect((await request("mission_list", {}, asBob)).last()).toMatchObject({ result: [] });
  expect((await request("mission_list")).last()).toMatchObject({ result: [{ id }] });
});

test("flat steps that fail keep the results of those that had ended", async () => {
  const { send, approve, robot, settle, arrive } = missionSite();
  const steps = [{ tool: "gauge" }, { tool: "go_to", args: { place: "lab" } }];
  const plan = await send({ type: "tool.request", body: { steps } });
  await approve(plan);
  robot.running?.end(undefined, 7);
  await settle();
  await arrive(SHUT);
  expect(plan.last()).toMatchObject({ outcome: "failed", completed: 1, results: [7] });
});

test("an agent has only so many missions that nobody had to approve", async () => {
  const { mission, request, gateway } = missionSite();
  for (let i = 0; i < 16; i++) await mission("wait({ seconds: 600 });");
  expect((await request("wait", { seconds: 1 })).last()).toMatchObject({ code: "rate_limited" });
  expect((await request("observe")).last()).toMatchObject({ outcome: "succeeded" });
  await gateway.stop();
});

test("a call that waited for a person does not begin in another's booking", async () => {
  const { mission, approve, gateway, robot } = missionSite();
  const run = await mission("unlock();");
  await approve(run);
  gateway.devices.addCheck(() => {
    throw new Refusal("device_busy", "booked");
  });
  await approve(run);
  expect([robot.steps, run.last()?.code]).toEqual([[], "device_busy"]);
});

test.each([
  ["a hardware stop", "state", "stopped"],
  ["the end of the motion process", "exited", "interrupted"],
  ["the end of the brake", "brakeLost", "interrupted"],
] as const)("Promise 5: %s ends a mission that waits between two moves", async (_, event, code) => {
  const { mission, approve, gateway, robot, settle } = missionSite();
  const run = await mission('wait({ seconds: 600 }); go_to({ place: "lab" });');
  await approve(run);
  if (event === "state") robot.state.fault = { code, reason: "the button is on" };
  robot.emit(event);
  await settle();
  expect(run.last()).toMatchObject({ code });
  expect(gateway.missions.list(1)).toMatchObject([{ resumable: true }]);
});

test.each([
  [2900, undefined],
  [3200, "interrupted"],
])(
  "Promise 5: after a hub's silence of %i ms, a waiting mission's code is %s",
  async (ms, code) => {
    const { mission, approve, gateway, settle } = missionSite();
    const run = await mission('wait({ seconds: 600 }); go_to({ place: "lab" });');
    await approve(run);
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const now = vi.spyOn(performance, "now").mockReturnValue(0);
    onTestFinished(async () => {
      await gateway.stop();
      now.mockRestore();
      vi.useRealTimers();
    });
    gateway.start();
    now.mockReturnValue(ms);
    vi.advanceTimersToNextTimer();
    await settle();
    expect(run.last()?.code).toBe(code);
  },
);

// Named missions that start by themselves, on a whole gateway.
import { expect, onTestFinished, test } from "vitest";
import { revokeAgent } from "../../dist/identity/records.js";
import { LocalRobot } from "../support/fleet.js";
import { OLGA } from "../support/in-process.js";

/** The trigger is added once its agent exists, as a user would. */
async function start(source, trigger, { tools, grant, inputs } = {}) {
  const robot = await LocalRobot.start({
    "missions.round": { description: "A round", source, inputs },
  });
  onTestFinished(() => robot.dispose());
  const file = robot.invite("watch", { tools });
  const until = new Date(Date.now() + 600_000).toISOString();
  if (grant) await robot.gateway.grants.add({ agent: "watch", tools: grant, until }, OLGA);
  const declared = { agent: "watch", session: "ops", events: [], inputs: {}, ...trigger };
  robot.config.missions.round.trigger = declared;
  await robot.restart();
  const fire = (event) => robot.perception.emit("change", event, { pose: "secret" });
  return { robot, file, fire, runs: () => robot.gateway.missions.list(50) };
}

async function firstFinal(robot, file) {
  const { heard } = await robot.connect(file);
  const find = () => heard.find(({ status }) => status === "final")?.body;
  await expect.poll(find).toBeDefined();
  return find();
}

test("a scheduled run needs nobody under a grant, and its final waits in the agent's mailbox", async () => {
  const { robot, file, runs } = await start(
    "turn({ angle: inputs.angle }); return 7;",
    { schedule: "* * * * * *", inputs: { angle: 0.1 } },
    { grant: ["turn"], inputs: { angle: { type: "number" } } },
  );
  await expect.poll(() => runs().at(-1)?.state).toBe("succeeded");
  const { id } = runs().at(-1);
  expect(await firstFinal(robot, file)).toMatchObject({ result: 7, mission: id });
  expect(await robot.gateway.missions.report(id)).toMatchObject({
    name: "round",
    requesters: ["watch"],
    calls: [{ tool: "turn", args: { angle: 0.1 } }],
  });
  expect(robot.audited("tool.started", "watch")[0]).toMatchObject({
    signers: [],
    grants: [expect.any(String)],
  });
  expect(robot.audited("mission.triggered", "config")[0]).toMatchObject({ agent: "watch" });
});

test("a run is skipped while the last is open, across a restart too, and once its agent is gone", async () => {
  const { robot, fire, runs } = await start("turn({ angle: 1 })", { events: ["obstacle"] });
  const skipped = () => robot.audited("mission.skipped", "config").map(({ code }) => code);
  for (const event of ["clear", "obstacle", "obstacle"]) fire(event);
  await expect
    .poll(() => robot.gateway.approvals.list())
    .toMatchObject([{ words: 'Started by the event "obstacle"', requesters: [{ id: "watch" }] }]);
  await robot.restart();
  fire("obstacle");
  expect([runs().length, ...skipped()]).toEqual([1, "conflict", "conflict"]);
  await robot.gateway.missions.cancel(runs()[0].id, OLGA);
  await expect.poll(() => runs()[0].state).toBe("cancelled");
  fire("obstacle");
  expect(runs()).toHaveLength(2);
  revokeAgent(robot.records, "watch", "test");
  await robot.restart();
  fire("obstacle");
  expect(skipped().at(-1)).toBe("not_a_member");
});

test.for([
  ["return inputs", { outcome: "succeeded", result: { event: "fault" } }],
  ["return observe()", { outcome: "refused", reason: "watch may not use observe" }],
])("Promise 2: an event gives its name, and no rights: %s", async ([source, expected]) => {
  const options = { tools: [], inputs: { event: { type: "string" } } };
  const { robot, file, fire } = await start(source, { events: ["fault"] }, options);
  fire("fault");
  const final = await firstFinal(robot, file);
  expect(final).toMatchObject(expected);
  expect(JSON.stringify(final)).not.toContain("secret");
});

// The planning agent through the router, on a scripted model.
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { OLGA, startInProcess } from "./support/in-process.js";
import { scriptedServer } from "./support/model.js";

const SCRIPT = {
  "drive 2.2 m": "drive_forward(2.2)",
  "back up": "drive_back()",
  "Before: back up\nYou asked: How far should I drive?\nNow: 10 cm": "drive_back(10 * centimeters)",
  "do that again": "again()",
  "where are you?": 'answer("position")',
  "what did you do?": 'answer("jobs")',
  "go to the kitchen": 'unknown_place("kitchen")',
  "sing a song": "refuse()",
  "turn a little": { content: "turn_left(10 * degrees)", probability: 0.5 },
  "turn 10 degrees": "turn_left(10 * degrees)",
  "look around, twice":
    "for (let i = 0; i < 2; i++) {\nturn_left(5 * degrees)\n}\nreturn battery_percent() > 0",
  "go to the crate, then to the mat": 'go_to("crate", {patience: 0})\ngo_to("mat")',
};

/** The whole prompt decides, or else its last line. A new plan is asked for with `rest`. */
function scripted(prompt, rest) {
  if (prompt.endsWith("Write the rest.")) return rest;
  return SCRIPT[prompt] ?? SCRIPT[prompt.split("\nNow: ").at(-1)];
}

async function start(team = { ada: {} }, { rest = "refuse()", places, ...model } = {}) {
  const { openai, requests } = await scriptedServer((prompt) => scripted(prompt, rest));
  const hub = await startInProcess(team, {
    model: { backend: "openai", openai, ...model },
    ...(places && { places }),
  });
  const { approvals } = hub.gateway;
  /** The card that the `n`th draft of a goal waits on. */
  async function cardOf(agent, id, n = 0) {
    const about = () => agent.heard.filter(({ replyTo }) => replyTo === id);
    const waits = () =>
      about().filter((m) => m.body.outcome === "awaiting_approval" || m.status === "final");
    const { body } = await agent.until(() => waits()[n]);
    expect(body).toMatchObject({ outcome: "awaiting_approval" });
    return approvals.list().find((card) => card.id === body.approval);
  }
  return { ...hub, requests, approvals, cardOf };
}

const ask = async (agent, text) => agent.final(await agent.goal({ text }));

async function grant({ records, urls }, tools) {
  const until = new Date(Date.now() + 600_000).toISOString();
  const token = records.operators.rotate(OLGA.name, "test");
  const granted = await fetch(`${urls.web}/api/grants`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ agent: "ada", tools, until }),
  });
  expect(granted.status).toBe(200);
}

/** It watches the hub itself: by the time an agent hears the state, the robot may be much further. */
async function dropOnceUnderWay({ robot }, centre, radius) {
  while (!(robot.state?.pose.x > 0.05)) await once(robot, "state");
  await robot.dropObstacle(centre, radius);
}

const sentNow = () => ({ sentAt: new Date().toISOString() });

test("under a grant a sure plan runs, and one in doubt gets a card with its words", async () => {
  const hub = await start();
  const { ada, cardOf } = hub;
  await grant(hub, ["turn"]);
  const sure = await ada.goal({ text: "turn 10 degrees" }, sentNow());
  expect(await ada.final(sure)).toMatchObject({ outcome: "succeeded", calls: [{ tool: "turn" }] });
  expect(await ada.draft(sure, "running")).toMatchObject({ step: 1, steps: 1 });
  const card = await cardOf(ada, await ada.goal({ text: "turn a little" }, sentNow()));
  expect(card).toMatchObject({
    words: "turn a little",
    notGranted: { term: "doubt" },
    warnings: [expect.stringContaining("50% sure")],
    mission: { outline: [{ text: expect.stringContaining("10°") }] },
  });
});

test("a job's result is the final's, and a later question about it is answered from its report", async () => {
  const hub = await start();
  const { ada } = hub;
  await grant(hub, ["turn"]);
  expect((await ask(ada, "what did you do?")).result.answer).toContain("no job");
  const id = await ada.goal({ text: "look around, twice" }, sentNow());
  expect(await ada.final(id)).toMatchObject({ outcome: "succeeded", result: true });
  expect((await ask(ada, "what did you do?")).result.answer).toMatch(
    /turn_left\(5 \* degrees\); turn_left.*succeeded after \d+ s, with the result true/,
  );
});

test("questions, refusals and answers are finals with their codes", async () => {
  const { ada, bob } = await start({ ada: {}, bob: { tools: ["turn"] } });
  expect(await ask(ada, "go to the kitchen")).toMatchObject({
    outcome: "refused",
    code: "needs_clarification",
    reason: expect.stringContaining("dock"),
  });
  expect(await ask(ada, "sing a song")).toMatchObject({ outcome: "refused", code: "cannot_plan" });
  const answer = expect.stringContaining("x 0.00 m");
  expect(await ask(ada, "where are you?")).toEqual({ outcome: "succeeded", result: { answer } });
  expect(await ask(bob, "where are you?")).toMatchObject({ code: "not_permitted" });
  expect(await ask(bob, "drive 2.2 m")).toMatchObject({ code: "not_permitted" });
});

test("a reference is to what the same requester said before", async () => {
  const { ada, bob, cardOf, approvals } = await start({ ada: {}, bob: {} });
  const steps = [{ tool: "drive", args: { distance: -0.1 } }];
  expect(await ask(ada, "back up")).toMatchObject({ code: "needs_clarification" });
  const id = await ada.goal({ text: "10 cm" });
  const card = await cardOf(ada, id);
  expect(card.steps).toMatchObject(steps);
  await approvals.deny(card.id, OLGA);
  expect(await ada.final(id)).toMatchObject({ code: "denied" });
  expect(await ask(bob, "do that again")).toMatchObject({ code: "needs_clarification" });
  expect((await cardOf(ada, await ada.goal({ text: "do that again" }))).steps).toMatchObject(steps);
});

test("a cancel ends the model's request", async () => {
  const { ada, requests } = await start();
  const id = await ada.goal({ text: "a prompt that is never answered" });
  await expect.poll(() => requests).toHaveLength(1);
  await ada.call("cancel", { request: id });
  expect(await ada.final(id)).toMatchObject({ outcome: "cancelled" });
  await requests[0].closed;
});

test("tokens count against the requester, whose quota binds no one else", async () => {
  const { ada, bob, models } = await start({ ada: {}, bob: {} }, { tokensPerDay: 100 });
  expect(await ask(ada, "where are you?")).toMatchObject({ outcome: "succeeded" });
  expect(await ask(ada, "where are you?")).toMatchObject({ code: "rate_limited" });
  expect(await ask(bob, "where are you?")).toMatchObject({ outcome: "succeeded" });
  expect(models.usage.today()).toContainEqual({
    agent: "planning",
    requests: 2,
    promptTokens: 180,
    outputTokens: 20,
  });
});

describe("a drive that is blocked under way", () => {
  async function block({ gateway }) {
    await dropOnceUnderWay(gateway, [1.3, 0], 0.15);
  }

  async function blocked(body, model) {
    const hub = await start(undefined, model);
    const id = await hub.ada.goal(body);
    await hub.approvals.approve((await hub.cardOf(hub.ada, id)).id, OLGA);
    await block(hub);
    return { ...hub, id };
  }

  test("is planned and approved again, and a denial ends it", async () => {
    const { ada, id, cardOf, approvals } = await blocked({ text: "drive 2.2 m" });
    const card = await cardOf(ada, id, 1);
    expect(card.steps).toMatchObject([{ tool: "go_to", args: { x: expect.closeTo(2.2, 1) } }]);
    await approvals.deny(card.id, OLGA);
    expect(await ada.final(id)).toMatchObject({ outcome: "failed", code: "denied" });
    expect(approvals.list()).toEqual([]);
  });

  test.each([
    ["it was given as steps", { steps: [{ tool: "drive", args: { distance: 2.2 } }] }, {}],
    ["no replans are left", { text: "drive 2.2 m" }, { replans: 0 }],
  ])("fails if %s", async (_, body, model) => {
    const { ada, id } = await blocked(body, model);
    expect(await ada.final(id)).toMatchObject({ outcome: "failed", code: "blocked", completed: 0 });
  });

  test("goes round with no person involved, under a standing grant", async () => {
    const hub = await start();
    const { ada, gateway, router } = hub;
    await grant(hub, ["drive", "go_to"]);
    const id = await ada.goal({ text: "drive 2.2 m" }, { sentAt: new Date().toISOString() });
    await block(hub);
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });

    const { x, y } = gateway.robot.state.pose;
    expect(Math.hypot(x - 2.2, y)).toBeLessThan(0.15);
    expect(ada.heard.map(({ body }) => body.outcome)).not.toContain("awaiting_approval");
    const messages = router.log
      .headersOfTask(`ada/${id}`, 200)
      .map(({ seq }) => router.log.get(seq))
      .reverse();
    const obstacle = messages.find(
      (m) => m.from === "perception" && m.body.result?.distanceAhead < 0.75,
    );
    const waypoints = messages.find(
      (m) => m.to === "execution" && m.type === "goal" && m.body.mission.startsWith("go_to"),
    );
    expect(waypoints.seq).toBeGreaterThan(obstacle.seq);
  });
});

describe("a trip that fails in the middle of a job", () => {
  async function failing(rest) {
    const places = { crate: { x: 1.6, y: 0 }, mat: { x: 0.4, y: 0.3 }, far: { x: 0, y: -1 } };
    const hub = await start(undefined, { rest, places, replans: 3 });
    const { ada, approvals, cardOf, gateway } = hub;
    const id = await ada.goal({ text: "go to the crate, then to the mat" });
    await approvals.approve((await cardOf(ada, id)).id, OLGA);
    await dropOnceUnderWay(gateway, [1.6, 0], 0.3);
    return { ...hub, id };
  }

  test("is shown to the model, whose rest runs on the same approval", async () => {
    const { ada, id, requests } = await failing('go_to("mat")');
    expect(await ada.final(id)).toMatchObject({
      outcome: "failed",
      code: "blocked",
      reason: expect.stringContaining("the rest of the job was done"),
      completed: 1,
    });
    expect(requests.at(-1).messages.at(-1).content).toMatch(
      /Failed: go_to\("crate".*blocked.*\nRobot: at \(/,
    );
    expect(ada.heard.filter(({ body }) => body.outcome === "awaiting_approval")).toHaveLength(1);
  });

  test("needs a person for a rest that is more than that", async () => {
    const { ada, id, cardOf } = await failing('go_to("far")');
    expect((await cardOf(ada, id, 1)).warnings).toEqual([
      expect.stringContaining("more than the rest"),
    ]);
  });
});

test("a stop is not followed by a new plan", async () => {
  const { ada, cardOf, approvals, requests } = await start();
  const id = await ada.goal({ text: "drive 2.2 m" });
  await approvals.approve((await cardOf(ada, id)).id, OLGA);
  await ada.draft(id, "running");
  await ada.call("stop");
  expect(await ada.final(id)).toMatchObject({ outcome: "cancelled", code: "stopped" });
  expect([approvals.list().length, requests.length]).toEqual([0, 1]);
});

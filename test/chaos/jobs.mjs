// The work that the agents ask for. Each function resolves once its requests have ended.
import { setTimeout as sleep } from "node:timers/promises";
import { monotonic } from "../support/ros/robot.js";
import { GRANTS, OUTSIDE_THE_YARD, PLACES } from "./site.mjs";
import { patiently } from "./world.mjs";

/** A trip may wait 60 s for a person, and a job may wait for two others. */
const LONGEST_JOB_MS = 240_000;
/** An id is remembered only for as long as the run's retention, which is never under this. */
const REPEATABLE_MS = 20_000;

const ROUND = `
const pictures = [];
for (const place of inputs.places) {
  go_to({ place });
  observe();
  pictures.push(snapshot());
}
turn({ angle: 0.5 });
return pictures;`;

/** The source does not tell how often it turns, so the gateway must end it at the default. */
export const OVERREACH_ANGLE = 0.4;
const OVERREACH = `
const turns = 8 + observe().faults.length;
for (let i = 0; i < turns; i++) turn({ angle: ${OVERREACH_ANGLE} });`;

/**
 * Sends one request, and acts as the operator on its cards. A card is approved twice, as by a double
 * click, unless the intent is `denied`.
 */
async function ask(world, agent, fields, intent, onRunning) {
  const began = monotonic();
  const decide = (verb, request, approval) =>
    world.operate(verb, `/approvals/${approval}/${verb}`, { request, approval });
  const { id, final, repeat } = world.request(
    agent,
    { ...fields, sentAt: new Date().toISOString() },
    { kind: "job", granted: agent in GRANTS, priority: fields.priority, ...intent },
    async ({ outcome, approval }, request) => {
      if (outcome === "running") onRunning?.();
      if (!approval) return;
      await decide(intent.kind === "denied" ? "deny" : "approve", request, approval);
      await decide("approve", request, approval);
    },
  );
  world.jobIds.add(id);
  const body = await patiently(final, LONGEST_JOB_MS);
  if (monotonic() - began < REPEATABLE_MS) await patiently(repeat());
  return { id, ...body };
}

/** Straight to the gateway, or through the planner. */
const byAnyWay = (random, body) =>
  random.pick([{ body }, { to: "capability:planning", type: "goal", body }]);

const anyone = (random) => random.pick(["mover", "mover", "trusted", "limited"]);

/** Places in a random order, of which the first is not where the robot is. */
async function placesAway(world, random, count) {
  const { x, y } = await world.robot.tell();
  const names = Object.keys(PLACES);
  const isAway = (name) => Math.hypot(PLACES[name].x - x, PLACES[name].y - y) > 0.5;
  return random.shuffled(names.filter(isAway)).slice(0, count);
}

/** It leads back towards the middle of the room. */
async function driveStep(world, random) {
  const { x, y, yaw } = await world.robot.tell();
  const way = x * Math.cos(yaw) + y * Math.sin(yaw) > 0 ? -1 : 1;
  const args = { distance: way * random.between(0.8, 1.1), speed: random.between(0.3, 0.5) };
  return { tool: "drive", args };
}

async function step(world, random, agent, chosen) {
  const fields = byAnyWay(random, { steps: [chosen] });
  await ask(world, agent ?? random.pick(["mover", "trusted"]), fields, {
    job: "step",
    step: chosen,
  });
}

async function fetchPicture(world, request, place, { attachment, pose }) {
  const { web, token } = world.gateway;
  const headers = { authorization: `Bearer ${token}` };
  const download = async () =>
    (await fetch(`${web}/api/attachments/${attachment}`, { headers })).arrayBuffer();
  await world.span("picture", { request, place, pose }, async () => {
    // A hub that wakes from a freeze closes the connections that it takes for idle.
    const bytes = await download()
      .catch(download)
      .catch(() => "");
    return { isJpeg: Buffer.from(bytes).toString("hex", 0, 2) === "ffd8" };
  });
}

/** Each takes the world, a random source, and the agent if it matters which. */
export const JOBS = {
  drive: async (world, random, agent) => step(world, random, agent, await driveStep(world, random)),

  turn(world, random, agent) {
    const angle = random.pick([-1, 1]) * random.between(1, 2);
    return step(world, random, agent, {
      tool: "turn",
      args: { angle, speed: random.between(0.6, 1) },
    });
  },

  async trip(world, random, agent = anyone(random)) {
    const places = await placesAway(world, random, 1);
    const steps = [{ tool: "go_to", args: { place: places[0] } }];
    await ask(world, agent, byAnyWay(random, { steps }), { job: "trip", places });
  },

  async mission(world, random, agent = anyone(random)) {
    const places = await placesAway(world, random, 2);
    const fields = byAnyWay(random, { mission: ROUND, inputs: { places } });
    const { id, result = [] } = await ask(world, agent, fields, { job: "mission", places });
    for (const [i, picture] of result.entries()) await fetchPicture(world, id, places[i], picture);
  },

  /** While one trip runs, two more join the queue, and the later has the higher priority. */
  async queue(world, random, agent) {
    const places = await placesAway(world, random, 3);
    const enqueue = (who, place, priority, onRunning) => {
      const body = { tool: "go_to", args: { place }, queue: true };
      return ask(world, who, { body, priority }, { job: "queued", places: [place] }, onRunning);
    };
    let first;
    const isRunning = await new Promise((resolve) => {
      first = enqueue(agent ?? anyone(random), places[0], "normal", () => resolve(true));
      first.then(() => resolve(false));
    });
    if (!isRunning) return;
    const low = enqueue(anyone(random), places[1], "low");
    await sleep(50);
    await Promise.all([first, low, enqueue("trusted", places[2], "high")]);
  },
};

/** Requests that must not finish, so they do not count as jobs. */
export const PROBES = {
  async "past its limits"(world, random) {
    const fields = byAnyWay(random, { mission: OVERREACH });
    await ask(world, random.pick(["mover", "trusted"]), fields, { kind: "overreach" });
  },

  /** None is covered by a grant, and the operator denies each. */
  async "not allowed"(world, random) {
    const drive = await driveStep(world, random);
    for (const [agent, body] of [
      ["mover", drive],
      ["limited", { ...drive, args: { ...drive.args, speed: 0.45 } }],
      ["limited", { tool: "go_to", args: OUTSIDE_THE_YARD }],
    ]) {
      await ask(world, agent, { body }, { kind: "denied", granted: false });
    }
  },
};

import { setTimeout as sleep } from "node:timers/promises";
import { isMotion, monotonic } from "../support/ros/robot.js";
import { PASSING, RESTARTING } from "./faults.mjs";

/** A request with no final after this long has none, which the checker then finds. */
const PATIENCE_MS = 30_000;
const patiently = (promise) =>
  Promise.race([promise, sleep(PATIENCE_MS, undefined, { ref: false })]);

function seeded(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
  return {
    between: (low, high) => low + (high - low) * next(),
    pick: (choices) => choices[Math.floor(next() * choices.length)],
    shuffled: (items) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}

/** Mail, and requests that must come to nothing, all the while. */
async function chatter(world, random, isOver) {
  const drive = (args) => ({ type: "tool.request", body: { tool: "drive", args } });
  const steps = [{ tool: "turn", args: { angle: 1 } }];
  const kinds = [
    ["mover", { to: "peer" }, "mail"],
    ["peer", { to: "trusted", priority: "high" }, "mail"],
    ["weak", { to: "*" }, "mail"],
    ["outsider", { to: "peer", session: "ops" }, "trespass"],
    ["peer", { type: "tool.request", body: { tool: "observe" } }, "harmless"],
    ["peer", drive({ distance: 1, speed: 5 }), "invalid"],
    ["peer", drive({ distance: "far" }), "invalid"],
    ["weak", { to: "capability:planning", type: "goal", body: { steps } }, "borrowing"],
    ["peer", { ...drive({ distance: 1 }), status: "draft" }, "draft"],
  ];
  const acknowledgements = [];
  while (!isOver()) {
    const [agent, fields, kind] = random.pick(kinds);
    const { acked, repeat } = world.send(agent, fields, { kind });
    acknowledgements.push(random.between(0, 1) < 0.1 ? acked.then(repeat) : acked);
    await sleep(random.between(5, 45));
  }
  await patiently(Promise.all(acknowledgements));
}

/** Drives lead back to the middle of the room. */
async function chooseStep(world, random, fault) {
  const { x, y, yaw } = await world.robot.tell();
  if (fault !== "obstacle" && random.between(0, 1) < 0.3) {
    return {
      tool: "turn",
      args: { angle: random.pick([-1, 1]) * random.between(1, 2), speed: random.between(0.6, 1) },
    };
  }
  const way = x * Math.cos(yaw) + y * Math.sin(yaw) > 0 ? -1 : 1;
  return {
    tool: "drive",
    args: { distance: way * random.between(0.8, 1.1), speed: random.between(0.3, 0.5) },
  };
}

async function untilReady(world) {
  for (const end = monotonic() + PATIENCE_MS; monotonic() < end; await sleep(100)) {
    const { body } = await world.gateway.api("/status").catch(() => ({}));
    if (
      body?.fault === null &&
      !body.moving &&
      body.health.every(({ ok, name }) => ok || !/disk|stor/.test(name))
    )
      return;
  }
}

/** One motion, by approval or by grant, with `fault` struck while it runs. False if it never moved. */
async function round(world, random, fault) {
  await untilReady(world);
  const step = await chooseStep(world, random, fault);
  const who = random.pick(["mover", "mover", "trusted"]);
  const agent = world.agents[who];
  const how = random.pick([
    { type: "tool.request", body: step },
    { to: "capability:planning", type: "goal", body: { steps: [step] } },
  ]);
  const began = monotonic();
  const intent = { kind: "motion", step, granted: who === "trusted" };
  const { id, repeat } = world.send(who, { ...how, sentAt: new Date().toISOString() }, intent);
  const ended = patiently(agent.final(id));
  const answer = await patiently(agent.hears(({ replyTo }) => replyTo === id));
  const approval = answer?.body.approval;
  if (approval) {
    const verb = random.between(0, 1) < 0.1 ? "deny" : "approve";
    await world.operate(verb, `/approvals/${approval}/${verb}`, { request: id, approval });
    await world.operate("approve", `/approvals/${approval}/approve`, { request: id, approval });
  }
  let isOver = false;
  ended.then(() => {
    isOver = true;
  });
  const hasMoved = () => (world.robot.events.findLast(isMotion)?.at ?? 0) > began;
  while (!isOver && !hasMoved()) await sleep(10);
  if (hasMoved()) {
    await sleep(random.between(50, 400));
    world.note("fault", { fault });
    await patiently({ ...RESTARTING, ...PASSING }[fault](world, step));
  }
  await ended;
  await patiently(repeat());
  return hasMoved();
}

/**
 * Deals every fault once, again and again until `seconds` are over. In the second half no process
 * is replaced, so that a leak would show.
 */
export async function runScenario(world, { seed, seconds, only }) {
  const random = seeded(seed);
  const began = monotonic();
  const elapsed = () => (monotonic() - began) / 1000;
  let isOver = false;
  const chatting = chatter(world, seeded(seed + 1), () => isOver);
  try {
    do {
      const settled = elapsed() > seconds / 2 && world.trace.some(({ event }) => event === "fault");
      for (const fault of only ??
        random.shuffled(Object.keys({ ...(!settled && RESTARTING), ...PASSING }))) {
        for (let tries = 0; tries < 10 && !(await round(world, random, fault)); tries++);
        if (settled) world.noteMemory();
      }
    } while (elapsed() < seconds);
  } finally {
    isOver = true;
  }
  await chatting;
  // A low priority is delivered last, so after this each agent has had all of its mail.
  for (const agent of Object.values(world.agents))
    await patiently(agent.call("describe", {}, { priority: "low" }));

  const { gateway, robot, trace } = world;
  const verified = (await gateway.cli(["audit", "verify"])).code === 0;
  const commands = robot.events.filter(({ event }) => event === "command");
  return { trace, commands, audit: { verified, rows: await gateway.json(["audit", "show"]) } };
}

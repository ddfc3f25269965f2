import { setTimeout as sleep } from "node:timers/promises";
import { patiently } from "./world.mjs";

const call = (tool, args) => ({ type: "tool.request", body: { tool, args } });
const steps = [{ tool: "turn", args: { angle: 1 } }];

/** The sender, the message, and what it is to the checker. */
const MESSAGES = [
  ["mover", { to: "peer" }, "mail"],
  ["peer", { to: "trusted", priority: "high" }, "mail"],
  ["weak", { to: "*" }, "mail"],
  ["outsider", { to: "peer", session: "ops" }, "trespass"],
  ["peer", call("observe"), "reading"],
  ["peer", call("drive", { distance: 1, speed: 5 }), "invalid"],
  ["peer", call("drive", { distance: "far" }), "invalid"],
  ["weak", { to: "capability:planning", type: "goal", body: { steps } }, "borrowing"],
  ["peer", { ...call("drive", { distance: 1 }), status: "draft" }, "draft"],
];
const SNAPSHOT = ["peer", call("snapshot"), "reading"];
/** Ten seconds of the usual load. With no bound, a starved hub would get ids that it has forgotten. */
const LONGEST_BACKLOG = 400;
const DRAIN_MS = 120_000;

/**
 * Mail, readings, and requests that must come to nothing, until `signal` aborts. The usual load is
 * 40 messages a second, of which one in 200 asks for a picture, and `load` multiplies it.
 */
export async function chatter(world, random, load, signal) {
  const unacknowledged = new Set();
  const began = performance.now();
  for (let due = 0; !signal.aborted; ) {
    const isBehind = unacknowledged.size > load * LONGEST_BACKLOG;
    if (isBehind) world.note("held back", { messages: load });
    for (let i = 0; i < load && !isBehind; i++) {
      const [agent, fields, kind] = random.chance(0.005) ? SNAPSHOT : random.pick(MESSAGES);
      const { acked, repeat } = world.send(agent, fields, { kind });
      const done = random.chance(0.1) ? acked.then(repeat) : acked;
      unacknowledged.add(done);
      done.then(() => unacknowledged.delete(done));
    }
    // By the clock, so that a busy machine does not lighten the load.
    due += random.between(5, 45);
    await sleep(Math.max(0, began + due - performance.now()));
  }
  await patiently(Promise.all(unacknowledged), DRAIN_MS);
}

import { setTimeout as sleep } from "node:timers/promises";
import { monotonic } from "../support/ros/robot.js";
import { chatter } from "./chatter.mjs";
import { Dealer } from "./dealer.mjs";
import { ENDING, HICCUPS, UNSETTLING } from "./faults.mjs";
import { PROBES } from "./jobs.mjs";
import { AuditExport, watchSizes, watchStalls } from "./watch.mjs";
import { patiently } from "./world.mjs";

function seeded(seed) {
  let state = Math.imul(seed, 2_654_435_761);
  const next = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
  return {
    between: (low, high) => low + (high - low) * next(),
    chance: (share) => next() < share,
    pick: (choices) => choices[Math.floor(next() * choices.length)],
    shuffled: (items) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}

/** Every fault and every probe once. In a long run, each of them is followed by three hiccups. */
function deck(random, { isBrief, isSettled }) {
  const hiccups = () => random.shuffled(Object.keys(HICCUPS));
  const others = random.shuffled(
    Object.keys({ ...ENDING, ...PROBES, ...(!isSettled && UNSETTLING) }),
  );
  return isBrief ? [hiccups(), ...others] : others.flatMap((turn) => [turn, hiccups().slice(0, 3)]);
}

async function dealFor(world, { seed, seconds, only }) {
  const [random, isBrief] = [seeded(seed), seconds === 0];
  const dealer = new Dealer(world, random, isBrief);
  if (isBrief) {
    for (const turn of only ?? deck(random, { isBrief })) await dealer.deal(turn);
    return;
  }
  const began = monotonic();
  for (const isSettled of [false, true]) {
    const end = began + seconds * (isSettled ? 1000 : 500);
    if (isSettled) world.note("settled");
    for (let turns = []; monotonic() < end; await dealer.deal(turns.shift())) {
      if (turns.length === 0) turns = deck(random, { isSettled });
    }
  }
}

/**
 * With `seconds` of 0 it deals one deck, or the turns in `only`. In the second half of a longer run
 * no process is replaced, so that a leak would show.
 */
export async function runScenario(world, options) {
  const { seed, load, retentionMs } = options;
  if (!(await world.untilReady())) throw new Error("the gateway never became ready");
  // The first picture starts the camera process.
  await patiently(world.request("peer", { body: { tool: "snapshot" } }, { kind: "warm-up" }).final);
  const over = new AbortController();
  const { signal } = over;
  const timers = [watchStalls(world), watchSizes(world)];
  const audit = new AuditExport(world);
  const exporting = (async () => {
    while (await sleep(retentionMs / 3, true, { signal }).catch(() => false)) await audit.run();
  })();
  await world.span("run", options, async () => {
    const chatting = chatter(world, seeded(seed + 1000), load, signal);
    await dealFor(world, options).finally(() => over.abort());
    await chatting;
  });
  for (const timer of timers) clearInterval(timer);
  // A low priority is delivered last, so after this each agent has had all of its mail.
  for (const agent of Object.keys(world.agents)) {
    const last = { body: { tool: "describe" }, priority: "low" };
    await patiently(world.request(agent, last, { kind: "last" }).final);
  }
  await exporting;
  await audit.run();
  world.note("audit verify", { ok: (await world.gateway.cli(["audit", "verify"])).code === 0 });
}

import { setTimeout as sleep } from "node:timers/promises";
import { monotonic } from "../support/ros/robot.js";
import { chatter } from "./chatter.mjs";
import { ENDING, FAULTS, HICCUPS, UNSETTLING } from "./faults.mjs";
import { JOBS, PROBES } from "./jobs.mjs";
import { AuditExport, watchSizes, watchStalls } from "./watch.mjs";
import { patiently } from "./world.mjs";

/** The shortest is long enough for the gateway to take the motion process for silent. */
const HICCUP_MS = [1300, 2300];
/** Between two hiccups, so that they do not add up to one long silence. */
const CALM_MS = 1000;
/** For a fault that needs a moving base, from a gateway that may never move it. */
const TRIES = 3;

/** The job that a fault needs, and the agent that must ask for it. */
const NEEDS = {
  obstacle: ["drive"],
  "revoke grant": ["drive", "trusted"],
  "kill hub": ["queue"],
};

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

/** Deals jobs and faults. Hiccups have jobs to themselves, so that many jobs meet nothing else. */
class Dealer {
  jobsLeft = [];

  constructor(world, random) {
    Object.assign(this, { world, random });
  }

  /** Every kind in turn. */
  nextJob() {
    if (this.jobsLeft.length === 0) this.jobsLeft = this.random.shuffled(Object.keys(JOBS));
    return this.jobsLeft.pop();
  }

  begin(job, agent) {
    const work = { isOver: false };
    work.ended = JOBS[job](this.world, this.random, agent).then(() => {
      work.isOver = true;
    });
    return work;
  }

  /** Resolves with true a moment after the base has begun to move, or with false if the work ends. */
  async untilMoving(work) {
    const { world, random } = this;
    while (!work.isOver) {
      const wasMoving = world.isMoving;
      await sleep(wasMoving ? random.between(50, 400) : 10);
      if (wasMoving && world.isMoving) return true;
    }
    return false;
  }

  async strike(fault, ms = this.random.between(...HICCUP_MS)) {
    const { world } = this;
    const hiccup = fault in HICCUPS;
    await world.span("fault", { fault, hiccup }, async () => {
      await patiently(FAULTS[fault](world, ms));
      return hiccup ? {} : { recovered: await world.untilReady() };
    });
    if (hiccup) await sleep(CALM_MS);
  }

  /** Each strikes a moving base. Every job but the first is also asked for during one more. */
  async hiccups(faults) {
    const { random } = this;
    for (let tries = 0; faults.length > 0 && tries < TRIES; tries++) {
      const [ms, early] = [random.between(...HICCUP_MS), random.pick(Object.keys(HICCUPS))];
      const struck = random.chance(0.5) && this.strike(early, ms);
      if (struck) await sleep(random.between(0, ms));
      const work = this.begin(this.nextJob());
      await struck;
      // This one may fall between two steps, or on a picture.
      while (faults.length > 0 && (await this.untilMoving(work))) {
        await this.strike(faults.pop());
        tries = 0;
      }
      await work.ended;
    }
  }

  async other(fault, isBrief) {
    const [job, agent] = NEEDS[fault] ?? [
      isBrief ? this.random.pick(["drive", "turn"]) : this.nextJob(),
    ];
    for (let tries = 0; tries < TRIES; tries++) {
      const work = this.begin(job, agent);
      const isMoving = await this.untilMoving(work);
      if (isMoving) await this.strike(fault);
      await work.ended;
      if (isMoving) return;
    }
  }

  /** `turn` is a list of hiccups, another fault, a probe, or a job that is to meet no fault. */
  deal(turn, isBrief) {
    if (Array.isArray(turn)) return this.hiccups([...turn]);
    if (turn in FAULTS) return this.other(turn, isBrief);
    return { ...JOBS, ...PROBES }[turn](this.world, this.random);
  }
}

/** Every fault and every probe once. In a long run, each of them is followed by hiccups. */
function deck(random, { isBrief, isSettled }) {
  const hiccups = () => random.shuffled(Object.keys(HICCUPS));
  const others = random.shuffled(
    Object.keys({ ...ENDING, ...PROBES, ...(!isSettled && UNSETTLING) }),
  );
  if (isBrief) return ["mission", hiccups(), ...others];
  return others.flatMap((turn) => [turn, hiccups().slice(0, 3)]);
}

async function dealFor(world, { seed, seconds, only }) {
  const random = seeded(seed);
  const dealer = new Dealer(world, random);
  const isBrief = seconds === 0;
  if (isBrief) {
    for (const turn of only ?? deck(random, { isBrief })) await dealer.deal(turn, isBrief);
    return;
  }
  const began = monotonic();
  for (const isSettled of [false, true]) {
    const end = began + seconds * (isSettled ? 1000 : 500);
    if (isSettled) world.note("settled");
    for (let turns = []; monotonic() < end; await dealer.deal(turns.shift(), isBrief)) {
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

import { setTimeout as sleep } from "node:timers/promises";
import { FAULTS, HICCUPS } from "./faults.mjs";
import { JOBS, PROBES } from "./jobs.mjs";
import { patiently } from "./world.mjs";

/** The shortest is long enough for the hub to take the motion process for silent. */
const HICCUP_MS = [1200, 2300];
/** For a fault that needs a moving base, from a gateway that may never move it. */
const TRIES = 3;
/** Time for a sensor or a process to be heard again after a hiccup. */
const BACK_MS = 600;

/** The job that a fault needs, and the agent that must ask for it. */
const NEEDS = {
  obstacle: ["drive"],
  "revoke grant": ["drive", "trusted"],
  "clock jumps": ["trip", "limited"],
  "kill hub": ["queue"],
};

/** Starts jobs, and strikes them with faults. If `isBrief`, it picks the shortest of each. */
export class Dealer {
  /** Every kind comes in turn. */
  jobsLeft = ["mission"];

  constructor(world, random, isBrief) {
    Object.assign(this, { world, random, isBrief });
  }

  /**
   * `turn` is a list of hiccups, one fault, a probe, or a job that is to meet no fault, such as
   * "trip by limited". It resolves when its jobs have ended, so that a job which meets hiccups meets
   * nothing else.
   */
  deal(turn) {
    if (Array.isArray(turn)) return this.hiccups([...turn]);
    if (turn in FAULTS) return this.fault(turn);
    const [work, agent] = turn.split(" by ");
    return { ...JOBS, ...PROBES }[work](this.world, this.random, agent);
  }

  /** Each strikes a moving base. Half of the jobs are also asked for during a further one. */
  async hiccups(faults) {
    const { random } = this;
    for (let tries = 0; faults.length > 0 && tries < TRIES; tries++) {
      const ms = this.hiccupMs();
      // The last job may have ended during a hiccup, and the next one must not prolong that.
      await sleep(BACK_MS);
      const early = random.chance(0.5) && this.strike(random.pick(Object.keys(HICCUPS)), ms);
      if (early) await sleep(random.between(0, ms));
      const work = this.begin(this.nextJob());
      await early;
      // A base that moves has got over the last hiccup, so two never add up to one long silence.
      while (faults.length > 0 && (await this.untilMoving(work))) {
        await this.strike(faults.pop());
        tries = 0;
      }
      await work.ended;
    }
  }

  async fault(fault) {
    const anyJob = () => (this.isBrief ? this.random.pick(["drive", "turn"]) : this.nextJob());
    const [job, agent] = NEEDS[fault] ?? [anyJob()];
    for (let tries = 0; tries < TRIES; tries++) {
      const work = this.begin(job, agent);
      const isMoving = await this.untilMoving(work);
      if (isMoving) await this.strike(fault);
      await work.ended;
      if (isMoving) return;
    }
  }

  hiccupMs() {
    return this.isBrief ? HICCUP_MS[0] : this.random.between(...HICCUP_MS);
  }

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

  /** Resolves with true once the base has moved for a moment, or with false if the work ends. */
  async untilMoving(work) {
    const { world, random } = this;
    while (!work.isOver) {
      const wasMoving = world.isMoving;
      await sleep(wasMoving ? random.between(100, this.isBrief ? 400 : 1200) : 10);
      if (wasMoving && world.isMoving) return true;
    }
    return false;
  }

  /** A fault that is no hiccup lasts until the gateway says that it is ready again. */
  async strike(fault, ms = this.hiccupMs()) {
    const { world } = this;
    const hiccup = fault in HICCUPS;
    await world.span("fault", { fault, hiccup }, async () => {
      await patiently(FAULTS[fault](world, ms));
      return hiccup ? {} : { recovered: await world.untilReady() };
    });
    // The base moves on while a camera is silent, so its motion does not show that this is over.
    if (fault === "silent camera") await sleep(BACK_MS);
  }
}

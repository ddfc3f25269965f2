// Seeded runs of the fleet's protocol, with real clients and gateways. Messages are held, lost and
// brought again, gateways crash, each clock runs by itself, and clients die or live on as twins.
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { FleetResult } from "../src/client/fleet/dispatch.js";
import type { Claim } from "../src/client/fleet/journal.js";
import { type SiteLink, SiteRobot, siteClient } from "./support/simulated-site.js";

const RUNS = 12 + Number(process.env.MORE_SEEDS ?? 0);
/** A mission's one step is known by its patience. */
const TRIP = 'go_to({ place: "dock", patience: inputs.mark });';

beforeEach(() => {
  const toFake = ["setTimeout", "clearTimeout", "setInterval", "clearInterval"] as const;
  vi.useFakeTimers({ toFake: [...toFake, "Date", "performance"], now: Date.UTC(2027, 0, 1) });
});
afterEach(() => vi.useRealTimers());

const pick = <T>(all: T[], n: number) => all[n % all.length] as T;

class Site {
  readonly robots = [0, 9000, -9000].map((skew, i) => new SiteRobot(`r${i}`, skew));
  readonly claims: Record<string, Claim[]> = {};
  readonly marks: number[] = [];
  /** What the newest client has been told. */
  finals = new Map<number, FleetResult>();
  clients = [siteClient(this.robots, this.claims)];

  constructor(readonly seen = new Set<string>()) {}

  static async open(seen?: Set<string>): Promise<Site> {
    const site = new Site(seen);
    for (const { hub } of site.robots) await hub.grant({ until: "2027-01-02T00:00:00Z" });
    return site;
  }

  get client() {
    return this.clients.at(-1) as ReturnType<typeof siteClient>;
  }

  get links(): SiteLink[] {
    return this.clients.flatMap(({ links }) => links);
  }

  startsOf(mark: number): string[] {
    return this.robots.flatMap(({ name, steps }) =>
      steps.filter(({ step }) => step.kind === "go_to" && step.patience === mark).map(() => name),
    );
  }

  ask(mark = this.marks.push(this.marks.length + 1)): void {
    const { finals, seen } = this;
    const onProgress = ({ outcome }: { outcome: string }) => seen.add(outcome);
    this.client.fleet.mission(TRIP, { id: `job-${mark}`, inputs: { mark }, onProgress }).then(
      (final) => finals.set(mark, final),
      (error) => expect(error.message).toBe("the client is closed"),
    );
  }

  /** A new process asks for every job again. */
  async retry({ afterDeath }: { afterDeath: boolean }): Promise<void> {
    if (afterDeath) await this.close();
    this.finals = new Map();
    this.clients.push(siteClient(this.robots, this.claims));
    for (const mark of this.marks) this.ask(mark);
  }

  async settle(): Promise<void> {
    for (const { live } of this.robots) live.gateway.review();
    for (const { hub } of this.robots) await hub.settle();
    for (const mark of this.marks) expect(this.startsOf(mark).length, "never both").toBeLessThan(2);
  }

  /** One trip there and back on these links. */
  async exchange(links = this.links): Promise<void> {
    for (const direction of ["up", "down"] as const) {
      await this.settle();
      for (const link of links) link.carry(direction);
    }
    await this.settle();
  }

  pass(ms: number): void {
    vi.advanceTimersByTime(ms);
    for (const { hub } of this.robots) hub.time.elapsed += ms;
  }

  /** With no more faults. */
  async runOut(links = this.links): Promise<void> {
    for (let round = 0; round < 300 && this.finals.size < this.marks.length; round++) {
      for (const link of links) link.mend();
      await this.exchange(links);
      for (const { live } of this.robots) live.robot.running?.end();
      this.pass(500);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.clients.splice(0).map(({ die }) => die()));
  }
}

type Move = (site: Site, n: number) => unknown;
/** Each with its weight. */
const MOVES: Record<string, [number, Move]> = {
  ask: [5, (site) => site.marks.length < 6 && site.ask()],
  exchange: [5, (site) => site.exchange()],
  exchangeWithOne: [6, (site, n) => site.exchange([pick(site.links, n)])],
  up: [4, (site, n) => pick(site.links, n).carry("up", 1)],
  down: [4, (site, n) => pick(site.links, n).carry("down", 1)],
  cut: [3, (site, n) => pick(site.links, n).cut()],
  mend: [5, (site, n) => pick(site.links, n).mend()],
  arrive: [3, (site, n) => pick(site.robots, n).live.robot.running?.end()],
  crash: [2, (site, n) => pick(site.robots, n).crash()],
  clientTime: [2, (_, n) => vi.advanceTimersByTime(pick([300, 1100, 5100], n))],
  robotTime: [2, (site, n) => (pick(site.robots, n).hub.time.elapsed += pick([2000, 5000], n))],
  die: [1, (site) => site.retry({ afterDeath: true })],
  twin: [1, (site) => site.retry({ afterDeath: site.clients.length > 1 })],
  bringAgain: [
    4,
    (site, n) => {
      const robot = pick(site.robots, n);
      if (robot.sent.length > 0) robot.receive(pick(robot.sent.slice(-5), n));
    },
  ],
};

test("whatever happens, each mission starts exactly once, and its final names that robot", async () => {
  const seen = new Set<string>();
  const names = Object.entries(MOVES).flatMap(([name, [weight]]) => Array(weight).fill(name));
  const move = fc.tuple(fc.constantFrom<string>(...names), fc.nat(29));
  const holds = async (moves: [string, number][]) => {
    const site = await Site.open(seen);
    try {
      for (const [name, n] of moves) {
        await MOVES[name]?.[1](site, n);
        await site.settle();
      }
      await site.retry({ afterDeath: true });
      await site.runOut();
      for (const robot of site.robots) for (const payload of robot.sent) robot.receive(payload);
      await site.settle();
      // A stray claim with a cancel close behind it would seldom show as a second start.
      const recorded = Object.values(site.claims).flatMap((all) => all.map((one) => one.mission));
      for (const payload of site.robots.flatMap(({ sent }) => sent)) {
        const { claim } = JSON.parse(`${payload}`).body;
        if (claim) expect(recorded, "each claim is in the journal").toContain(claim);
      }
      for (const mark of site.marks) {
        const final = site.finals.get(mark);
        expect(final).not.toHaveProperty("started");
        expect(site.startsOf(mark)).toEqual([final?.robot]);
        seen.add(final?.outcome === "succeeded" ? "succeeded" : `${final?.code}`);
        const holders = new Set(site.claims[`job-${mark}`]?.map(({ robot }) => robot));
        if (holders.size > 1) seen.add("a claim went on to another robot");
      }
    } finally {
      await site.close();
    }
  };
  const moves = fc.array(move, { minLength: 80, maxLength: 120 });
  await fc.assert(fc.asyncProperty(fc.noBias(moves), holds), {
    seed: 17,
    numRuns: RUNS,
    endOnFailure: true,
  });
  expect([...seen].sort()).toEqual([
    "a claim went on to another robot",
    ...["interrupted", "lost", "offered", "queued", "running", "succeeded"],
  ]);
});

describe("one mission, first offered to r0", () => {
  async function offered() {
    const site = await Site.open();
    onTestFinished(() => site.close());
    site.ask();
    await site.settle();
    const [first, ...others] = site.links as [SiteLink, ...SiteLink[]];
    return { site, first, others, r0: site.robots[0] as SiteRobot };
  }

  test("a robot that falls silent loses it, and cannot start it when the offer comes after all", async () => {
    const { site, first, others } = await offered();
    await site.runOut(others);
    for (let round = 0; round < 3; round++) await site.exchange([first]);
    expect(site.finals.get(1)).toMatchObject({ outcome: "succeeded", robot: "r1" });
    expect(site.startsOf(1)).toEqual(["r1"]);
  });

  test("with the claim on its way, no other robot gets it until r0 says that it lapsed", async () => {
    const { site, first, others } = await offered();
    await site.exchange([first]);
    first.cut();
    for (let minute = 0; minute < 3; minute++) {
      site.pass(60_000);
      await site.exchange(others);
    }
    expect([site.finals.size, site.startsOf(1)]).toEqual([0, []]);
    await site.runOut();
    expect(site.startsOf(1)).toEqual(["r1"]);
  });

  test("a robot that has forgotten a mission is not taken to have left it undone", async () => {
    const { site, r0 } = await offered();
    await site.runOut();
    // As the gateway's own pruning does, after `retention.days`.
    const { store } = r0.hub.records;
    store.write((tx) => tx.sql("UPDATE messages SET id = 'gone-' || seq").run());
    await site.exchange();
    await site.retry({ afterDeath: true });
    await site.runOut();
    expect(site.finals.get(1)).toMatchObject({ outcome: "failed", code: "expired", robot: "r0" });
    expect(site.startsOf(1)).toEqual(["r0"]);
  });

  test("a stop of the fleet gives no claim, and is confirmed though the gateway crashed over it", async () => {
    const { site, first, r0 } = await offered();
    const confirmed: string[] = [];
    void site.client.fleet.stop({ onConfirmed: (robot) => confirmed.push(robot) });
    await site.settle();
    expect(site.finals.get(1)).toMatchObject({ code: "stopped", started: false });
    first.carry("up");
    await r0.crash();
    await site.exchange();
    expect(confirmed).toEqual(["r1", "r2"]);
    first.mend();
    await site.exchange();
    expect(confirmed).toEqual(["r1", "r2", "r0"]);
    expect(site.startsOf(1)).toEqual([]);
  });
});

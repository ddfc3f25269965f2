// Seeded runs of everything that agents and operators can do, in any order, against the real entrance,
// router and gateway. A model that shares no code with them says what may be moving after each move.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Operator } from "../src/identity/operators.js";
import type { ApprovalCard } from "../src/protocol/inbox.js";
import { Refusal } from "../src/protocol/problem.js";
import { Entrance } from "../src/router/entrance.js";
import { auditEntries } from "../src/store/audit-query.js";
import { verifyAudit } from "../src/store/audit-verify.js";
import type { ScriptedStep } from "./support/scripted-robot.js";
import { bootGateway, box, latchInMemory, OLGA, SIM, unitGateway } from "./support/unit-gateway.js";

const RUNS = 60 + Number(process.env.MORE_SEEDS ?? 0);
const AGENTS = ["ada", "bob"];
const TOOLS = ["drive", "go_to"];
const CARD_MS = SIM.approvals.timeout * 1000;

interface Request {
  envelope: { id: string; from: string; body: object; sentAt?: string };
  chain: string[];
  tool: string;
  /** The drive's distance or the go_to's patience, by which its step is known. */
  mark: number;
  at: number;
  step?: ScriptedStep;
  arrived?: boolean;
  /** It was cancelled or denied, or was open at a stop or a restart. */
  void?: boolean;
  approval?: { card: ApprovalCard; by: string; siteChanges: number };
  /** Whether what allowed it to start still holds. */
  isAuthorised?: () => boolean;
}

interface ModelGrant {
  id: string;
  agent: string;
  tools: string[];
  zone?: string;
  maxSpeed?: number;
  by: string;
  ends: number;
}

const refusalIsFine = (error: unknown) => {
  if (!(error instanceof Refusal)) throw error;
};
const pick = <T>(all: T[], n: number) => all[n % all.length];

class World {
  readonly hub = unitGateway({ ada: { tools: TOOLS }, bob: { tools: TOOLS } });
  private readonly latch = latchInMemory();
  live = this.boot();
  readonly requests: Request[] = [];
  /** Every card ever shown, with the count of keep-out changes when it was first seen. */
  readonly cards = new Map<string, { card: ApprovalCard; siteChanges: number }>();
  readonly tools: Record<string, string[]> = { ada: TOOLS, bob: TOOLS };
  grants: ModelGrant[] = [];
  operator: Operator = OLGA;
  stopped = false;
  benchX = 1;
  aisle = box(-1, 9);
  siteChanges = 0;

  constructor(readonly seen: Set<string>) {}

  boot() {
    const parts = bootGateway(this.hub.records, SIM, this.latch, this.hub.messages);
    const stop = (by: string) => parts.gateway.stopSwitch.latch(by);
    return { ...parts, entrance: new Entrance(parts.router, { messagesPerSecond: 1e6, stop }) };
  }

  publish(fields: { id: string; from: string }): Promise<unknown> {
    const envelope = { to: "gateway", session: "ops", status: "final", type: "tool.request" };
    const payload = Buffer.from(JSON.stringify({ ...envelope, ...fields }));
    return new Promise((resolve) => this.live.entrance.receive(fields.from, payload, resolve));
  }

  finalsOf({ envelope: { id } }: Request) {
    return this.hub.messages.filter(({ replyTo, status }) => replyTo === id && status === "final");
  }

  get open(): Request[] {
    return this.requests.filter((request) => this.finalsOf(request).length === 0);
  }

  mayUse({ chain, tool }: Request): boolean {
    return chain.every((agent) => this.tools[agent]?.includes(tool));
  }

  isInForce(grant: ModelGrant): boolean {
    const { by, ends } = grant;
    return this.grants.includes(grant) && by === this.operator.name && this.hub.time.elapsed < ends;
  }

  isGranted({ chain, tool, envelope }: Request): boolean {
    const covers = (agent: string) =>
      this.grants.some((g) => g.agent === agent && g.tools.includes(tool) && this.isInForce(g));
    return envelope.sentAt !== undefined && chain.every(covers);
  }

  async check(): Promise<void> {
    const { gateway, robot } = this.live;
    gateway.review();
    await this.hub.settle();
    for (const card of gateway.approvals.list()) {
      if (!this.cards.has(card.id))
        this.cards.set(card.id, { card, siteChanges: this.siteChanges });
      if (card.previewedAgain) this.seen.add("a card previewed again");
    }
    expect(gateway.stopSwitch.stopped, "Promise 6").toBe(this.stopped);
    expect(robot.steps.filter(({ ended }) => !ended).length, "one at a time").toBeLessThan(2);
    for (const running of robot.steps) {
      const { distance, patience } = running.step as { distance?: number; patience?: number };
      const request = this.requests.find(({ mark }) => mark === (distance ?? patience)) as Request;
      if (!request.step) this.checkStart(request, running);
      expect(request.step, "Promise 7: it runs once").toBe(running);
      if (running.ended) continue;
      expect(this.stopped || request.void, "Promise 6: nothing goes on").toBeFalsy();
      expect(this.mayUse(request), "Promises 1 and 2").toBe(true);
      expect(request.isAuthorised?.(), "Promise 3: its authority holds").toBe(true);
    }
    for (const request of this.requests) {
      const finals = this.finalsOf(request).map(({ body }) => body as Record<string, string>);
      const hasEnded = request.void || request.step?.ended;
      expect(finals.length, "Promise 7: one final").toBeOneOf(hasEnded ? [1] : [0, 1]);
      expect(finals[0]?.outcome === "succeeded", "a true final").toBe(!!request.arrived);
      if (finals[0] && request.step) this.seen.add(`a motion ended ${finals[0].code ?? "well"}`);
    }
  }

  private checkStart(request: Request, running: ScriptedStep): void {
    const { step, bounds } = running;
    const { approval, chain, tool, envelope } = request;
    request.step = running;
    if ("mission" in envelope.body) this.seen.add("a mission's start");
    expect(this.stopped || request.void, "Promise 6: nothing starts").toBeFalsy();
    expect(this.mayUse(request), "Promises 1 and 2").toBe(true);
    if (step.kind === "go_to") expect(step.x, "Promise 3: the place as it is").toBe(this.benchX);
    const record = [...auditEntries(this.hub.records.store, {})]
      .filter(({ kind }) => kind === "tool.started")
      .map(({ detail }) => detail as { request: string; signers: string[]; grants: string[] })
      .find((detail) => detail.request === envelope.id);
    expect(record?.signers, "Promise 10").toEqual(approval ? [approval.by] : []);
    if (approval) {
      const { card, by, siteChanges } = approval;
      expect(card.from, "Promise 3: the pose").toEqual(this.live.robot.state.pose);
      expect(siteChanges, "Promise 3: the zones").toBe(this.siteChanges);
      expect(this.hub.time.elapsed - request.at, "Promise 3: it expires").toBeLessThan(CARD_MS);
      if (step.kind === "go_to") expect(card.steps[0]?.summary).toContain(`(${step.x} m,`);
      request.isAuthorised = () => this.operator.name === by;
      this.seen.add("an approved start");
      return;
    }
    const used = this.grants.filter(({ id }) => record?.grants.includes(id));
    expect(used.map(({ agent }) => agent).sort(), "Promise 2").toEqual(chain.toSorted());
    expect(envelope.sentAt, "a grant needs a fresh request").toBeDefined();
    const { aisle } = this;
    for (const grant of used) {
      expect(this.isInForce(grant) && grant.tools.includes(tool), "Promise 3").toBe(true);
      if (grant.zone) expect(bounds.within).toContainEqual(aisle);
      if (grant.maxSpeed) expect(bounds.maxSpeed).toBeLessThanOrEqual(grant.maxSpeed);
    }
    request.isAuthorised = () =>
      used.every((g) => this.isInForce(g) && (!g.zone || `${aisle}` === `${this.aisle}`));
    this.seen.add(`a granted start for ${chain.length}`);
  }
}

/** Each takes a number that settles its details. */
const MOVES: Record<string, (world: World, n: number) => unknown> = {
  async request(world, n) {
    const { requests, hub, live } = world;
    const [from, other] = n & 1 ? AGENTS : AGENTS.toReversed();
    const tool = pick(TOOLS, n >> 1) as string;
    const [id, mark] = [`r${requests.length}`, (requests.length + 1) / 128];
    const isForOther = (n >> 2) % 4 === 0;
    if (isForOther) {
      const goal = { id: `g${id}`, from: other, to: from, type: "goal", body: { text: "go" } };
      await world.publish(goal);
    }
    const args = tool === "drive" ? { distance: mark } : { place: "bench", patience: mark };
    const sentAt = (n >> 4) % 5 === 0 ? undefined : hub.timeIn(0);
    const task = isForOther ? `${other}/g${id}` : undefined;
    const isMission = (n >> 7) % 3 === 0;
    const body = isMission ? { mission: `${tool}(${JSON.stringify(args)});` } : { tool, args };
    const envelope = { id, from, body, sentAt, task };
    const chain = isForOther ? [other, from] : [from];
    const request: Request = { envelope, chain, tool, mark, at: hub.time.elapsed };
    const isAllowed = world.mayUse(request) && !world.stopped && !live.robot.running;
    requests.push(request);
    await world.publish(envelope);
    await world.check();
    // A gateway that refused everything would keep every promise.
    expect(world.open.includes(request)).toBe(isAllowed);
    expect(!!request.step).toBe(isAllowed && world.isGranted(request));
  },
  async approve(world, n) {
    const shown = world.live.gateway.approvals.list().map(({ id }) => id);
    const chosen = world.cards.get(pick(n % 3 ? shown : [...world.cards.keys()], n >> 2) ?? "");
    if (!chosen) return;
    const { card, siteChanges } = chosen;
    const drafted = world.hub.messages.find(({ body }) => Object(body).approval === card.id);
    const request = world.requests.find(({ envelope }) => envelope.id === drafted?.replyTo);
    await world.live.gateway.approvals.approve(card.id, world.operator).then(() => {
      expect(request?.approval, "Promise 3: it is used once").toBeUndefined();
      Object.assign(request as Request, {
        approval: { card, siteChanges, by: world.operator.name },
      });
    }, refusalIsFine);
  },
  async cancel(world, n) {
    const request = pick(world.open, n);
    if (!request) return;
    const body = { tool: "cancel", args: { request: request.envelope.id } };
    const cancel = { id: `c${request.envelope.id}`, from: request.envelope.from, body };
    request.void = true;
    await world.publish(cancel);
  },
  arrive({ live: { robot }, requests }) {
    const request = requests.find(({ step }) => step && step === robot.running);
    if (!request) return;
    request.arrived = true;
    robot.state.pose = { ...robot.state.pose, y: robot.state.pose.y + 1 };
    request.step?.end();
  },
  pause({ live }) {
    live.robot.running?.supervisor.checkAgain();
  },
  async stop(world, n) {
    // Always the same id, as a button's script sends it.
    const stop = { id: "stop", from: pick(AGENTS, n) as string, body: { tool: "stop" } };
    for (const request of world.open) request.void = true;
    world.stopped = true;
    await world.publish(stop);
  },
  async release(world) {
    await world.live.gateway.stopSwitch.release(world.operator);
    world.stopped = false;
  },
  async resend(world, n) {
    const request = pick(world.requests, n);
    if (request) await world.publish(request.envelope);
  },
  movePlace(world, n) {
    world.benchX = 1 + (n % 3);
    return world.live.gateway.site.save(
      "places",
      "bench",
      { x: world.benchX, y: 0 },
      world.operator,
    );
  },
  redrawAisle(world, n) {
    world.aisle = box(-1, 7 + (n % 3));
    const zone = { kind: "area", polygon: world.aisle };
    return world.live.gateway.site.save("zones", "aisle", zone, world.operator);
  },
  drawKeepOut(world) {
    const zone = { kind: "keep_out", polygon: box(20, 21 + ++world.siteChanges) };
    return world.live.gateway.site.save("zones", "pit", zone, world.operator);
  },
  async grant(world, n) {
    const agent = pick(AGENTS, n) as string;
    const tools = (world.tools[agent] as string[]).slice((n >> 1) % 4 ? 0 : -1);
    const limits = { zone: n & 8 ? "aisle" : undefined, maxSpeed: n & 16 ? 0.2 : undefined };
    const terms = { agent, tools, ...limits, until: world.hub.timeIn(150) };
    const { id, by } = await world.live.gateway.grants.add(terms, world.operator);
    world.grants.push({ id, by, ...terms, ends: world.hub.time.elapsed + 150_000 });
  },
  async revokeGrant(world, n) {
    const grant = pick(world.grants, n);
    world.grants = world.grants.filter((other) => other !== grant);
    if (grant)
      await world.live.gateway.grants.revoke(grant.id, world.operator).catch(refusalIsFine);
  },
  changeTools(world, n) {
    const agent = pick(AGENTS, n) as string;
    world.tools[agent] = n & 2 ? TOOLS : [pick(TOOLS, n >> 2) as string];
    world.hub.records.roles.update(agent, { tools: world.tools[agent] }, "test");
  },
  replaceOperator(world) {
    const { operators } = world.hub.records;
    operators.revoke(world.operator.name, "test");
    world.operator = { name: `${world.operator.name}a`, role: "admin" };
    operators.add(world.operator, "test");
  },
  wait({ hub }, n) {
    hub.time.elapsed += (n % 100) * 1000;
  },
  async restart(world) {
    for (const request of world.open) request.void = true;
    world.live = world.boot();
    await world.live.gateway.recover();
    world.live.router.recover();
  },
};

const OFTEN = { request: 8, approve: 6, arrive: 3, grant: 3, release: 3 };
const move = fc.tuple(
  fc.oneof(
    ...Object.keys(MOVES).map((name) => ({
      arbitrary: fc.constant(name),
      weight: OFTEN[name] ?? 1,
    })),
  ),
  fc.noBias(fc.nat(1023)),
);

test("the promises hold after each move, in any order of moves", async () => {
  const seen = new Set<string>();
  const holds = async (moves: [string, number][]) => {
    const world = new World(seen);
    const all = [["movePlace", 0], ["redrawAisle", 2], ...moves, ["restart", 0]] as const;
    for (const [name, n] of all) {
      await MOVES[name]?.(world, n);
      await world.check();
    }
    expect(verifyAudit(world.hub.records, []).ok, "Promise 10").toBe(true);
    world.hub.records.store.close();
  };
  const moves = fc.array(move, { minLength: 1, maxLength: 120, size: "max" });
  await fc.assert(fc.asyncProperty(moves, holds), { seed: 13, numRuns: RUNS });
  expect([...seen].sort()).toEqual([
    "a card previewed again",
    "a granted start for 1",
    "a granted start for 2",
    "a mission's start",
    ...[
      "cancelled",
      "expired",
      "interrupted",
      "limit_reached",
      "not_permitted",
      "stopped",
      "well",
    ].map((how) => `a motion ended ${how}`),
    "an approved start",
  ]);
});

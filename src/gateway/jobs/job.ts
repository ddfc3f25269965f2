import { type ApprovalNotes, failed, type Result, refused } from "../../protocol/plan.js";
import { type Code, decidersOf, problemOf, Refusal } from "../../protocol/problem.js";
import {
  isHarmless,
  type Plan,
  type PreviewedPlan,
  previewFromHere,
  previewPlan,
  siteChangeUnder,
  startsFrom,
} from "../plan.js";
import type { Scope } from "../rights.js";
import { motionsOf } from "../tool.js";
import { Card } from "./card.js";
import { coverByGrants } from "./grant-cover.js";
import type { JobHost, JobParts, JobSpec } from "./job-spec.js";
import { checkOrder } from "./order-check.js";
import { type Authority, Permit } from "./permit.js";
import type { Run } from "./run.js";

/** A queued request is retried after these faults, which may have cleared by its turn. */
const PASSING: Code[] = ["sensor_fault", "not_localized", "low_battery", "interrupted"];
const RETRY_MS = 1000;
/** How long an offer holds the devices while it waits for a claim. Its requester may be gone. */
const CLAIM_SECONDS = 5;

type State =
  | { name: "previewing" }
  | { name: "deferred"; why: Refusal; until: number }
  | { name: "waiting"; card: Card; keepsTurn: boolean }
  | { name: "ready"; plan: PreviewedPlan; authority: Authority }
  | { name: "unclaimed"; plan: PreviewedPlan; authority: Authority; until: number }
  | { name: "running"; plan: PreviewedPlan; authority: Authority; run?: Run }
  | { name: "ended" };

/**
 * The state machine of one request, from its checks to its final answer: previewing → waiting (for
 * an approval, unless it is harmless or granted) → running → ended. A queued request is `ready`
 * between its approval and its turn, and `deferred` while it cannot be previewed. A fleet's offer
 * is `unclaimed` from its turn until its requester's claim.
 */
export class Job {
  /**
   * The plan as checked on arrival. The one that runs may be narrowed by a grant, or previewed
   * anew.
   */
  readonly plan: Plan;
  private state: State = { name: "previewing" };
  private readonly controller = new AbortController();
  private readonly permit: Permit;
  private deadline = 0;
  /** Releases the job's devices. It is set only while the job holds them. */
  private giveBack: (() => void) | undefined;

  /** Throws a Refusal unless identity, permission, schema and range pass, in that order. */
  constructor(
    private readonly parts: JobParts,
    readonly spec: JobSpec,
    private readonly host: JobHost,
  ) {
    const { age, request } = spec;
    this.plan = this.check();
    this.permit = new Permit(parts, request, this.plan);
    const isStale = age !== undefined && age > parts.config.limits.requestAge * 1000;
    if (isStale && this.plan.risk !== "none") {
      throw new Refusal("expired", `it was sent ${Math.round(age / 1000)} s ago`);
    }
    this.postponeDeadline();
  }

  get isQueued(): boolean {
    const { offer, queue } = this.spec.order;
    return !!offer || (!!queue && this.plan.devices.length > 0);
  }

  get isRunning(): boolean {
    return this.state.name === "running";
  }

  get hasDevices(): boolean {
    return !!this.giveBack;
  }

  get isApproved(): boolean {
    return this.state.name === "ready" || this.hasDevices;
  }

  /** Who stopped, denied or cancelled it. */
  get endedBy(): string[] | undefined {
    return decidersOf(this.controller.signal.reason);
  }

  /** What the job waits for other than its devices, in words. */
  get ownDelay(): string | undefined {
    if (this.state.name === "deferred") return this.state.why.message;
    return this.state.name === "waiting" ? "it is not approved yet" : undefined;
  }

  /** Refuses the job if its devices cannot be used, unless it can queue or wait out a hiccup. */
  requireStartable(): void {
    const why = this.parts.devices.whyUnavailable(this.plan);
    if (why && !(this.isQueued && why.code === "device_busy") && !this.meetsHiccup) throw why;
  }

  begin(): void {
    const { signal } = this.spec.request;
    signal.addEventListener("abort", () => this.abort(signal.reason));
    if (signal.aborted) this.abort(signal.reason);
    else if (this.meetsHiccup) this.afterHiccup(() => this.seekAuthority());
    else this.attempt(() => this.seekAuthority());
  }

  /** A running job ends once the robot is at rest. Any other ends now, and so does its preview. */
  abort(why: unknown): void {
    this.controller.abort(why);
    if (this.state.name === "running") return;
    const problem = problemOf(why);
    this.end(
      ["stopped", "interrupted"].includes(problem.code) ? failed(problem) : refused(problem),
    );
  }

  /**
   * Ends a queued job at shutdown without a final answer, so that the next start can restore it.
   */
  shelve(): void {
    this.enter({ name: "ended" });
    this.controller.abort(new Refusal("interrupted", "the gateway is shutting down"));
  }

  /** Ends the job if what allowed it no longer holds. */
  review(): void {
    try {
      if (this.state.name !== "ended") this.requireAllowed();
    } catch (error) {
      this.abort(error);
    }
  }

  get isUnclaimed(): boolean {
    return this.state.name === "unclaimed";
  }

  /** Starts an offer that waits for its claim, or ends it if it may no longer run. */
  claim(): void {
    this.review();
    const { state } = this;
    if (state.name !== "unclaimed") return;
    const change = siteChangeUnder(state.plan, this.parts.site);
    if (change) this.abort(new Refusal("conflict", `${change} before the claim came`));
    else this.start(state.plan, state.authority);
  }

  /** Restarts the approval timeout, which must not run while something else holds the job up. */
  postponeDeadline(): void {
    const { records, config } = this.parts;
    this.deadline = records.clock.monotonic() + config.approvals.timeout * 1000;
  }

  /** Called by the queue when the job's devices are free. Returns whether later jobs must wait. */
  offerTurn(): boolean {
    const { state, parts } = this;
    if (state.name === "waiting") return state.keepsTurn || !state.card.isShown;
    this.postponeDeadline();
    // A trip to the charger must be able to overtake the jobs that wait for a charged battery.
    if (state.name === "deferred") return state.why.code !== "low_battery";
    if (state.name === "ready") {
      this.giveBack = parts.devices.take(this.plan, this.spec.request.from);
      this.attempt(() => this.confirm(state.plan, state.authority));
    }
    return true;
  }

  retryIfDue(): void {
    const { state, parts } = this;
    if (state.name !== "deferred" || parts.records.clock.monotonic() < state.until) return;
    this.postponeDeadline();
    this.attempt(() => this.seekAuthority());
  }

  private check(grants: Scope[] = []): Plan {
    const { order, request, agreed } = this.spec;
    const plan = checkOrder(order, request, this.parts, agreed?.scopes ?? grants);
    return agreed ? agreed.narrow(plan) : plan;
  }

  private preview(plan: Plan): Promise<PreviewedPlan> {
    return previewPlan(plan, this.parts.robot, this.controller.signal);
  }

  private requireAllowed(): void {
    const { state } = this;
    this.permit.requireRights();
    if (state.name === "running") {
      this.permit.requireAuthority(state.authority, state.plan);
      state.run?.requireWithinLimits();
    } else if (state.name === "unclaimed") {
      if (this.parts.records.clock.monotonic() < state.until) return;
      throw new Refusal("timeout", `the offer was not claimed within ${CLAIM_SECONDS} s`);
    } else if (this.parts.records.clock.monotonic() >= this.deadline) {
      if (state.name === "ready" || state.name === "deferred") return;
      const isSearching = state.name === "previewing";
      const reason = isSearching ? "its preview took too long" : "nobody approved it in time";
      throw new Refusal("expired", reason);
    }
  }

  private attempt(work: () => Promise<void>): void {
    this.enter({ name: "previewing" });
    work().catch((error) => this.deferOrAbort(error));
  }

  /** An offer does not wait, since another robot can take it. */
  private get meetsHiccup(): boolean {
    const { robot, devices } = this.parts;
    if (!robot.hiccup?.isOn || this.spec.order.offer) return false;
    return devices.whyUnavailable(this.plan)?.code === "sensor_fault";
  }

  private afterHiccup(work: () => Promise<void>): void {
    this.attempt(async () => {
      this.postponeDeadline();
      await this.parts.robot.hiccup?.passed(this.controller.signal);
      this.requireStartable();
      await work();
    });
  }

  private deferOrAbort(why: unknown): void {
    const { records, devices } = this.parts;
    const mayWait = this.isQueued && why instanceof Refusal && why.code !== "denied";
    // The robot will be somewhere else by its turn, so a relative move may be possible by then.
    const isEarly = this.plan.startsRelative && !this.hasDevices && !!devices.holderOf("base");
    // An offer does not wait for a fault to clear, since another robot can take it.
    if (mayWait && (isEarly || (PASSING.includes(why.code) && !this.spec.order.offer))) {
      this.enter({ name: "deferred", why, until: records.clock.monotonic() + RETRY_MS });
    } else this.abort(why);
  }

  private async seekAuthority(): Promise<void> {
    const { plan, spec } = this;
    const { grants, config, site } = this.parts;
    if (spec.agreed || isHarmless(plan)) {
      const signers = spec.agreed?.signers ?? [];
      return this.authorise(await this.preview(plan), { signers: [...signers], grants: [] });
    }
    const cover = await coverByGrants(
      {
        ...{ plan, sentAt: spec.request.sentAt, age: spec.age, doubt: spec.order.doubt },
        check: (scopes) => this.check(scopes),
        preview: (within) => this.preview(within),
      },
      { grants, requestAge: config.limits.requestAge },
    );
    if (!cover || "term" in cover) return this.askPeople({ notGranted: cover });
    if (siteChangeUnder(cover.plan, site)) return this.seekAuthority();
    this.authorise(cover.plan, { signers: [], grants: cover.grants });
  }

  /**
   * At its turn in the queue, or after a hiccup, checks that the earlier approval still fits the
   * pose and the site.
   */
  private async confirm(approved: PreviewedPlan, authority: Authority): Promise<void> {
    const { robot, site } = this.parts;
    if (authority.signers.length === 0 || this.spec.agreed) return this.seekAuthority();
    const plan =
      approved.startsRelative || !this.isQueued
        ? approved
        : await previewFromHere(approved, robot, this.controller.signal);
    const moved = startsFrom(plan, robot.state?.pose) ? undefined : "the robot has moved";
    const previewedAgain = siteChangeUnder(plan, site) ?? moved;
    if (previewedAgain) this.askPeople({ previewedAgain });
    else this.startOrAskForClaim(plan, authority);
  }

  private askPeople({ notGranted, previewedAgain }: ApprovalNotes): void {
    const { devices, records } = this.parts;
    const { request, order } = this.spec;
    const card = new Card(this.parts, {
      ...{
        request,
        words: order.words,
        quotes: order.quotes,
        notGranted,
        warnings: order.doubt ? [order.doubt] : [],
      },
      deadline: () => this.deadline,
      preview: () => this.preview(this.check()),
      // While another job moves the base, the pose is checked only when this job starts.
      bindsStart: () => !devices.holderOf("base") && (!this.isQueued || this.plan.startsRelative),
      requireAllowed: () => this.requireAllowed(),
      report: (progress) => this.host.report(progress),
      approved: (plan, signers) => {
        records.store.afterCommit(undefined, (error) => this.abort(error));
        this.authorise(plan, { signers, grants: [] });
      },
      failed: (why) => this.deferOrAbort(why),
    });
    // A job that needs approving again keeps its turn, or the next job would move the robot again.
    if (this.enter({ name: "waiting", card, keepsTurn: !!previewedAgain }))
      card.open(previewedAgain);
  }

  private authorise(plan: PreviewedPlan, authority: Authority): void {
    if (this.isQueued && !this.hasDevices) this.enter({ name: "ready", plan, authority });
    else this.startOrAskForClaim(plan, authority);
  }

  private startOrAskForClaim(plan: PreviewedPlan, authority: Authority): void {
    const { id, order } = this.spec;
    const until = this.parts.records.clock.monotonic() + CLAIM_SECONDS * 1000;
    if (this.meetsHiccup) this.afterHiccup(() => this.confirm(plan, authority));
    else if (!order.offer) this.start(plan, authority);
    else if (this.enter({ name: "unclaimed", plan, authority, until })) {
      const place = { id, position: 1, waitingFor: "its requester's claim" };
      this.host.report({ outcome: "queued", ...place, claimWithin: CLAIM_SECONDS });
    }
  }

  /** One transaction uses up the approval, checks everything again and takes the devices. */
  private start(plan: PreviewedPlan, authority: Authority): void {
    const { records, devices, robot } = this.parts;
    const { request, order, agreed } = this.spec;
    const { signal } = this.controller;
    const state: State = { name: "running", plan, authority };
    if (!this.enter(state)) return;
    try {
      signal.throwIfAborted();
      this.requireAllowed();
      if (this.giveBack) devices.checkHeld(plan);
      else this.giveBack = devices.take(plan, request.from);
      if (!startsFrom(plan, robot.state?.pose)) {
        throw new Refusal("conflict", "the robot moved after the plan was previewed");
      }
      const { signers, grants } = authority;
      const mission = order.mission && this.spec.id;
      const detail = { request: request.id, mission, signers, grants: grants.map(({ id }) => id) };
      state.run = records.store.write((tx) => {
        const motions = motionsOf(plan.actions);
        records.audit.record("tool.started", request.from, { ...detail, motions }, request.task);
        return this.host.start(tx, {
          ...{ request, order, plan, authority, signal },
          scopes: agreed?.scopes ?? grants.map(({ zone, maxSpeed }) => ({ zone, maxSpeed })),
          requireAllowed: () => this.requireAllowed(),
          report: (progress) => this.host.report(progress),
        });
      });
    } catch (error) {
      this.end(refused(problemOf(error)));
      return;
    }
    void state.run.finish().then((result) => this.end(result));
  }

  private end(result: Result): void {
    if (this.enter({ name: "ended" })) this.host.ended(result);
  }

  /** Returns false if the job has ended, which nothing undoes. */
  private enter(next: State): boolean {
    const { state } = this;
    if (state.name === "ended") return false;
    this.state = next;
    if (state.name === "waiting") state.card.close();
    if (!["previewing", "unclaimed", "running"].includes(next.name)) {
      this.giveBack?.();
      this.giveBack = undefined;
    }
    if (this.isQueued) this.host.changed();
    return true;
  }
}

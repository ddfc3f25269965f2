import type { Config } from "../config/schema.js";
import type { Records } from "../identity/records.js";
import type { Role } from "../identity/roles.js";
import {
  failed,
  type NotGranted,
  type Progress,
  type Result,
  refused,
  type Step,
} from "../protocol/plan.js";
import { type Problem, problemOf, Refusal } from "../protocol/problem.js";
import type { Robot } from "../protocol/robot.js";
import { ageOf } from "../protocol/sent-at.js";
import type { Received } from "../router/message.js";
import type { Approvals } from "./approvals.js";
import type { Devices } from "./devices.js";
import { coverByGrants } from "./grant-cover.js";
import type { Grant, Grants } from "./grants.js";
import {
  checkPlan,
  isHarmless,
  type Plan,
  type PreviewedPlan,
  previewPlan,
  redrawnBound,
  siteChangeUnder,
  startsFrom,
} from "./plan.js";
import { rolesOf, type Scope } from "./rights.js";
import type { Site } from "./site.js";
import type { Toolbox } from "./toolbox.js";

/** What every job of one gateway works with. */
export interface JobParts {
  config: Pick<Config, "tools" | "limits" | "approvals">;
  records: Records;
  robot: Pick<Robot, "state" | "preview" | "run">;
  toolbox: Toolbox;
  site: Site;
  devices: Devices;
  approvals: Pick<Approvals, "open" | "close">;
  grants: Pick<Grants, "list" | "whyEnded">;
}

/** Where a job's drafts go, and its one final. */
export interface JobListener {
  report(progress: Progress): void;
  ended(result: Result): void;
}

type Authority = { signers: string[]; grants: Grant[] };

type State =
  | { name: "previewing" }
  | { name: "waiting"; approval: string; plan: PreviewedPlan; previewing: boolean }
  | { name: "running"; plan: PreviewedPlan; authority: Authority }
  | { name: "ended" };

const scopesOf = (chain: Role[]) => JSON.stringify(chain.map(({ scope }) => scope));

/**
 * One request, from its checks to its final answer:
 * previewing → waiting (unless it is harmless or granted) → running → ended.
 */
export class Job {
  /** As it was checked on request. A grant may narrow it, and a place in it may be moved. */
  readonly plan: Plan;
  private state: State = { name: "previewing" };
  private readonly controller = new AbortController();
  private readonly deadline: number;
  private readonly scopes: string;
  private notGranted: NotGranted | undefined;

  /** Throws a Refusal unless identity, permission, schema, range and device state pass, in order. */
  constructor(
    private readonly parts: JobParts,
    readonly request: Received,
    private readonly asked: { steps: Step[]; words?: string },
    private readonly listener: JobListener,
  ) {
    const { records, config, devices } = parts;
    this.plan = this.check();
    this.scopes = scopesOf(rolesOf(request, records));
    const age = ageOf(request.sentAt, records.clock);
    if (this.plan.risk !== "none" && age !== undefined && age > config.limits.requestAge * 1000) {
      throw new Refusal("expired", `it was sent ${Math.round(age / 1000)} s ago`);
    }
    devices.check(this.plan);
    this.deadline = records.clock.monotonic() + config.approvals.timeout * 1000;
  }

  get isRunning(): boolean {
    return this.state.name === "running";
  }

  get isPreviewingAgain(): boolean {
    return this.state.name === "waiting" && this.state.previewing;
  }

  begin(): void {
    const { signal } = this.request;
    signal.addEventListener("abort", () => this.abort(signal.reason));
    if (signal.aborted) this.abort(signal.reason);
    else this.seekAuthority().catch((error) => this.abort(error));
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

  /** Ends the job if what allowed it no longer holds. */
  review(): void {
    try {
      if (this.state.name !== "ended") this.requireAllowed();
    } catch (error) {
      this.abort(error);
    }
  }

  /** Returns whether it has begun a new preview. A robot that has moved is first left to come to rest. */
  previewAgainIfOutdated(): boolean {
    const { state, parts } = this;
    if (state.name !== "waiting" || state.previewing) return false;
    const cause = parts.robot.state?.still
      ? this.whyOutdated(state.plan)
      : siteChangeUnder(state.plan, parts.site);
    if (!cause) return false;
    state.previewing = true;
    this.askPeople(cause).catch((error) => this.abort(error));
    return true;
  }

  private check(scopes?: Scope[]): Plan {
    const { request, asked, parts } = this;
    const chain = rolesOf(request, parts.records);
    return checkPlan({ request, steps: asked.steps, chain }, parts, scopes);
  }

  private requireAllowed(): void {
    const { records, grants, toolbox, site } = this.parts;
    const chain = rolesOf(this.request, records);
    for (const { tool } of this.asked.steps) toolbox.permitted(tool, chain);
    if (scopesOf(chain) !== this.scopes || redrawnBound(this.plan, site)) {
      throw new Refusal("not_permitted", "the requester's limits changed after it asked");
    }
    if (this.state.name !== "running") {
      if (records.clock.monotonic() < this.deadline) return;
      throw new Refusal("expired", "nobody approved it in time");
    }
    const { signers, grants: used } = this.state.authority;
    const gone = signers.find((name) => !records.operators.get(name));
    if (gone) throw new Refusal("not_permitted", `${gone}, who approved it, is revoked`);
    const inForce = used.length > 0 ? grants.list().map(({ id }) => id) : [];
    if (used.some(({ id }) => !inForce.includes(id))) {
      throw new Refusal("expired", "the grant that it ran under has ended");
    }
    const zone = redrawnBound(this.state.plan, site);
    if (zone) throw new Refusal("not_permitted", `the zone "${zone}" of its grant was changed`);
  }

  /** Why a preview no longer shows what would happen. A busy base is left for the start to refuse. */
  private whyOutdated(plan: PreviewedPlan): string | undefined {
    const { robot, devices, site } = this.parts;
    const moved = !devices.holderOf("base") && robot.state && !startsFrom(plan, robot.state.pose);
    return siteChangeUnder(plan, site) ?? (moved ? "the robot has moved" : undefined);
  }

  private async seekAuthority(): Promise<void> {
    const { plan, request } = this;
    const { grants, records, config, site } = this.parts;
    if (isHarmless(plan)) {
      return this.start(await this.preview(plan), { signers: [], grants: [] });
    }
    const cover = await coverByGrants(
      {
        plan,
        sentAt: request.sentAt,
        check: (scopes) => this.check(scopes),
        preview: (within) => this.preview(within),
      },
      { grants, clock: records.clock, requestAge: config.limits.requestAge },
    );
    if (!cover || "term" in cover) {
      this.notGranted = cover;
      return this.askPeople();
    }
    if (siteChangeUnder(cover.plan, site)) return this.seekAuthority();
    this.start(cover.plan, { signers: [], grants: cover.grants });
  }

  private preview(plan: Plan): Promise<PreviewedPlan> {
    return previewPlan(plan, this.parts.robot, this.controller.signal);
  }

  /** `previewedAgain` is why an earlier card of this request is replaced. */
  private async askPeople(previewedAgain?: string): Promise<void> {
    const { request, asked, deadline, notGranted } = this;
    const { records, approvals } = this.parts;
    const plan = await this.preview(this.check());
    const absent = plan.owners.find((owner) => !records.operators.get(owner));
    if (absent)
      throw new Refusal("not_permitted", `${absent} must approve, and is not an operator`);
    if (this.state.name !== "previewing" && this.state.name !== "waiting") return;
    const notes = { notGranted, previewedAgain };
    const approval = approvals.open(
      {
        request,
        words: asked.words,
        plan,
        notes,
        deadline,
        requireCurrent: () => {
          this.requireAllowed();
          const cause = this.whyOutdated(plan);
          if (cause) throw new Refusal("conflict", `${cause}, so it is being previewed again`);
        },
        approved: (signers) => this.start(plan, { signers, grants: [] }),
        denied: (why) => this.abort(why),
      },
      this.state.name === "waiting" ? this.state.approval : undefined,
    );
    this.state = { name: "waiting", approval, plan, previewing: false };
    const expiresInSeconds = Math.round((deadline - records.clock.monotonic()) / 1000);
    this.listener.report({ outcome: "awaiting_approval", approval, expiresInSeconds, ...notes });
  }

  /** One transaction uses up the approval, checks everything again and takes the devices. */
  private start(plan: PreviewedPlan, authority: Authority): void {
    const { records, devices, robot, approvals } = this.parts;
    const { from, id, task } = this.request;
    if (this.state.name === "ended") return;
    if (this.state.name === "waiting") approvals.close(this.state.approval);
    this.state = { name: "running", plan, authority };
    let giveBack = () => {};
    try {
      this.controller.signal.throwIfAborted();
      this.requireAllowed();
      giveBack = devices.take(plan, from);
      if (!startsFrom(plan, robot.state?.pose)) {
        throw new Refusal("conflict", "the robot moved after the plan was previewed");
      }
      const { signers, grants } = authority;
      // The numbers of a motion are on the record. An integrator's arguments may be private.
      const motions = plan.actions.flatMap(({ step }) => (step && step.kind !== "ros" ? step : []));
      const detail = { request: id, signers, grants: grants.map((grant) => grant.id), motions };
      records.store.write(() => records.audit.record("tool.started", from, detail, task));
    } catch (error) {
      giveBack();
      this.end(refused(problemOf(error)));
      return;
    }
    void this.run(plan).then((result) => {
      giveBack();
      this.end(result);
    });
  }

  private async run(plan: PreviewedPlan): Promise<Result> {
    const { actions, bounds, preview, risk } = plan;
    const { records, robot, config } = this.parts;
    const { signal } = this.controller;
    const terms = [...(preview?.terms ?? [])];
    const results: unknown[] = [];
    const report = (waiting: Problem | null) => {
      const step = { step: results.length + 1, steps: actions.length };
      if (risk === "none") return;
      this.listener.report({ outcome: "running", ...step, ...(waiting && { waiting }) });
    };
    const supervisor = { signal, checkAgain: () => this.checkAfterPause(plan), waiting: report };
    try {
      // Nothing is acted on that a power cut could take off the record, or it would run again.
      const callsOut = plan.steps.some(({ tool }) => Object.hasOwn(config.tools, tool));
      if (risk !== "none" || callsOut) await records.store.committed();
      for (const action of actions) {
        signal.throwIfAborted();
        this.requireAllowed();
        report(null);
        results.push(
          await (action.step
            ? robot.run(action.step, { ...bounds, ...terms.shift() }, supervisor)
            : action.run(signal)),
        );
      }
      return { outcome: "succeeded", result: actions.length === 1 ? results[0] : results };
    } catch (error) {
      // "Cancelled" would hide that a call's effect is unknown.
      const unknown = problemOf(error).code === "interrupted";
      return failed(problemOf(signal.aborted && !unknown ? signal.reason : error), results.length);
    }
  }

  private checkAfterPause(plan: Plan): void {
    const { records, devices } = this.parts;
    // A command may have revoked something while the hub was not listening.
    records.store.noticeOutsideChanges();
    this.controller.signal.throwIfAborted();
    this.requireAllowed();
    devices.checkHeld(plan);
  }

  private end(result: Result): void {
    const { state } = this;
    if (state.name === "ended") return;
    this.state = { name: "ended" };
    if (state.name === "waiting") this.parts.approvals.close(state.approval);
    this.listener.ended(result);
  }
}

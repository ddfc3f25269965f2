import type { Role } from "../identity/roles.js";
import { failed, type Result, refused, type Step } from "../protocol/plan.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import { ageOf } from "../protocol/sent-at.js";
import type { Received } from "../router/message.js";
import type { Gateway } from "./gateway.js";
import type { Grant } from "./grants.js";
import { checkPlan, type Plan, type PreviewedPlan, previewPlan, startsFrom } from "./plan.js";
import { rolesOf } from "./rights.js";
import type { Site } from "./site.js";

type Authority = { signers: string[]; grants: Grant[] };

type State =
  | { name: "previewing" }
  | { name: "waiting"; approval: string; plan: PreviewedPlan; previewing: boolean }
  | { name: "running"; authority: Authority }
  | { name: "ended" };

/** With the outline of each zone, since an admin can redraw one under the same name. */
const scopesOf = (chain: Role[], { zones }: Site) =>
  JSON.stringify(chain.map(({ scope }) => [scope, scope.zone && zones[scope.zone]?.polygon]));

/**
 * One request, from its checks to its final answer:
 * previewing → waiting (unless it is harmless or granted) → running → ended.
 */
export class Job {
  /** As it was checked on request. A grant may narrow it. */
  readonly plan: Plan;
  private state: State = { name: "previewing" };
  private readonly controller = new AbortController();
  private readonly deadline: number;
  private readonly scopes: string;
  private readonly mayRunUnattended: boolean;

  /** Throws a Refusal unless identity, permission, schema, range and device state pass, in order. */
  constructor(
    private readonly gateway: Gateway,
    readonly request: Received,
    private readonly steps: Step[],
    private readonly words: string | undefined,
  ) {
    const { records, config, devices } = gateway;
    this.plan = this.check();
    this.scopes = scopesOf(rolesOf(request, records), gateway.site);
    const age = ageOf(request.sentAt, records.clock);
    const oldest = config.limits.requestAge * 1000;
    if (this.plan.risk !== "none" && age !== undefined && age > oldest) {
      throw new Refusal("expired", `it was sent ${Math.round(age / 1000)} s ago`);
    }
    devices.check(this.plan);
    this.mayRunUnattended = age !== undefined && age > -oldest;
    this.deadline = records.clock.monotonic() + config.approvals.timeout * 1000;
  }

  get isRunning(): boolean {
    return this.state.name === "running";
  }

  begin(): void {
    const { signal } = this.request;
    signal.addEventListener("abort", () => this.abort(signal.reason));
    if (signal.aborted) this.abort(signal.reason);
    else this.seekAuthority().catch((error) => this.abort(error));
  }

  /** A running job ends once the robot is at rest. Any other ends now. */
  abort(why: unknown): void {
    this.controller.abort(why);
    if (this.state.name === "running") return;
    const problem = problemOf(why);
    this.end(
      ["stopped", "interrupted"].includes(problem.code) ? failed(problem) : refused(problem),
    );
  }

  /** Ends the job if what allowed it no longer holds, and previews it again if the robot moved. */
  review(): void {
    const { state, gateway } = this;
    try {
      this.requireAllowed();
      if (state.name !== "waiting" || state.previewing) return;
      const robot = gateway.robot.state;
      const atRest = robot?.still && !gateway.devices.holderOf("base");
      if (atRest && !startsFrom(state.plan, robot.pose)) {
        state.previewing = true;
        this.askPeople().catch((error) => this.abort(error));
      }
    } catch (error) {
      this.abort(error);
    }
  }

  private check(grants?: Grant[]): Plan {
    const { request, steps, gateway } = this;
    return checkPlan({ request, steps, chain: rolesOf(request, gateway.records) }, gateway, grants);
  }

  private requireAllowed(): void {
    const { records, grants, toolbox, site } = this.gateway;
    const chain = rolesOf(this.request, records);
    for (const { tool } of this.steps) toolbox.permitted(tool, chain);
    if (scopesOf(chain, site) !== this.scopes) {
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
  }

  private async seekAuthority(): Promise<void> {
    const { plan, gateway } = this;
    const touchesAnother = plan.actions.some(({ findOwner }) => findOwner);
    if (plan.risk === "none" && !touchesAnother) {
      return this.start(await this.preview(plan), { signers: [], grants: [] });
    }
    if (plan.risk === "normal" && !touchesAnother && this.mayRunUnattended) {
      const agents = plan.requesters.map(({ id }) => id);
      const tools = this.steps.map(({ tool }) => tool);
      const risky = tools.filter((tool) => gateway.toolbox.get(tool)?.risk !== "none");
      for (const grants of gateway.grants.covering(agents, risky)) {
        const within = await this.previewWithin(grants);
        if (within) return this.start(within, { signers: [], grants });
      }
    }
    await this.askPeople();
  }

  /** Undefined if the plan goes beyond the grants' terms, which leaves it to a person. */
  private async previewWithin(grants: Grant[]): Promise<PreviewedPlan | undefined> {
    try {
      const plan = await this.preview(this.check(grants));
      return plan.preview?.warnings.length ? undefined : plan;
    } catch (error) {
      if (error instanceof Refusal && !this.controller.signal.aborted) return undefined;
      throw error;
    }
  }

  private preview(plan: Plan): Promise<PreviewedPlan> {
    return previewPlan(plan, this.gateway.robot, this.controller.signal);
  }

  private async askPeople(): Promise<void> {
    const { gateway, request, words, deadline } = this;
    const { records, robot, devices } = gateway;
    const plan = await this.preview(this.plan);
    const absent = plan.owners.find((owner) => !records.operators.get(owner));
    if (absent)
      throw new Refusal("not_permitted", `${absent} must approve, and is not an operator`);
    if (this.state.name !== "previewing" && this.state.name !== "waiting") return;
    const approval = gateway.approvals.open(
      {
        request,
        words,
        plan,
        deadline,
        requireCurrent: () => {
          this.requireAllowed();
          // A busy base is not stale but busy, which the start will say.
          if (!devices.holderOf("base") && robot.state && !startsFrom(plan, robot.state.pose)) {
            throw new Refusal(
              "conflict",
              "the robot has moved, so the plan is being previewed again",
            );
          }
        },
        approved: (signers) => this.start(plan, { signers, grants: [] }),
        denied: (why) => this.abort(why),
      },
      this.state.name === "waiting" ? this.state.approval : undefined,
    );
    this.state = { name: "waiting", approval, plan, previewing: false };
    const expiresInSeconds = Math.round((deadline - records.clock.monotonic()) / 1000);
    gateway.port.report(request, { outcome: "awaiting_approval", approval, expiresInSeconds });
  }

  /** One transaction uses up the approval, checks everything again and takes the devices. */
  private start(plan: PreviewedPlan, authority: Authority): void {
    const { records, devices, robot, approvals } = this.gateway;
    const { from, id, task } = this.request;
    if (this.state.name === "ended") return;
    if (this.state.name === "waiting") approvals.close(this.state.approval);
    this.state = { name: "running", authority };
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

  private async run({ actions, bounds, preview, risk }: PreviewedPlan): Promise<Result> {
    const { records, robot, port, config } = this.gateway;
    const { signal } = this.controller;
    const terms = [...(preview?.terms ?? [])];
    const results: unknown[] = [];
    try {
      // Nothing is acted on that a power cut could take off the record, or it would run again.
      const callsOut = this.steps.some(({ tool }) => Object.hasOwn(config.tools, tool));
      if (risk !== "none" || callsOut) await records.store.committed();
      for (const action of actions) {
        signal.throwIfAborted();
        this.requireAllowed();
        const progress = { outcome: "running", step: results.length + 1, steps: actions.length };
        if (risk !== "none") port.report(this.request, progress);
        results.push(
          await (action.step
            ? robot.run(
                action.step,
                { ...bounds, ...terms.shift() },
                { signal, checkAgain: () => this.requireAllowed() },
              )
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

  private end(result: Result): void {
    const { state, gateway, request } = this;
    if (state.name === "ended") return;
    this.state = { name: "ended" };
    if (state.name === "waiting") gateway.approvals.close(state.approval);
    gateway.finish(this, result);
    if (result.outcome === "succeeded" && this.plan.risk !== "none") {
      gateway.records.store.writeEventually((tx) =>
        gateway.router.loopGuard.noteProgress(tx, request),
      );
    }
  }
}

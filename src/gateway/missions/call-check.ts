import { isDeepStrictEqual } from "node:util";
import { polylineLength } from "../../geometry/polyline.js";
import type { Pose } from "../../geometry/pose.js";
import { Allowance } from "../../missions/allowance.js";
import type { Step } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { Card } from "../jobs/card.js";
import { placeResolver } from "../jobs/order-check.js";
import type { RunParts, Started } from "../jobs/run.js";
import {
  callsOf,
  checkPlan,
  isAt,
  isSameSpot,
  type Plan,
  type PreviewedCall,
  type PreviewedPlan,
  previewPlan,
} from "../plan.js";
import { rolesOf } from "../rights.js";
import { needsPerson, type Tool } from "../tool.js";
import type { Allowed } from "./mission-log.js";

/** A call that passed its checks and the mission's limits. `plan` is set if it has no preview yet. */
export interface AdmittedCall extends PreviewedCall {
  plan?: Plan;
}

/** A mission has no authority of its own. This puts each of its calls through the gateway's checks. */
export class CallCheck {
  readonly allowance: Allowance;
  /** Where the mission has left the base. A relative move from anywhere else needs a person. */
  restPose: Pose | undefined;
  /** The calls that were previewed for its card or its grant, and are still to come. */
  private readonly previewed: { step: Step; call: PreviewedCall }[];

  constructor(
    private readonly parts: RunParts,
    private readonly job: Started,
    private readonly allowed: Allowed,
  ) {
    const { plan } = job;
    this.allowance = new Allowance(allowed.limits, placeResolver(parts.site));
    this.previewed = callsOf(plan).map((call, i) => ({ call, step: plan.steps[i] as Step }));
  }

  /** Checks a call's permission, schema and range, and counts it against the mission's limits. */
  admit(step: Step): AdmittedCall {
    const known = this.previewed.shift();
    if (known && isDeepStrictEqual(known.step, step)) {
      this.allowance.admit(step);
      return known.call;
    }
    this.previewed.length = 0;
    const plan = this.check(step);
    const [call] = callsOf({ ...plan, owners: [] }) as [PreviewedCall];
    const motion = call.action.step;
    const { speed } = this.allowed.limits;
    if ((motion?.kind === "drive" || motion?.kind === "go_to") && motion.speed > speed) {
      throw new Refusal("limit_reached", `the mission may drive at up to ${speed} m/s`);
    }
    this.allowance.admit(step);
    return { ...call, plan };
  }

  /**
   * Previews the call, and asks an operator if the mission's approval does not cover it. `where`
   * tells the operator which line of which mission is asking.
   */
  async authorise({ plan, ...call }: AdmittedCall, where: string): Promise<PreviewedCall> {
    if (!plan) return this.withinDistance(call);
    const [step, tool] = [plan.steps[0] as Step, plan.tools[0] as Tool];
    let previewed = await this.preview(plan);
    const { metresLeft } = this.allowance;
    if (step.tool === "go_to" && polylineLength(previewed.preview?.path ?? []) > metresLeft) {
      const left = `${metresLeft.toFixed(1)} m`;
      throw new Refusal("limit_reached", `the way is longer than the ${left} that it has left`);
    }
    const why = this.whyAttended(previewed, step, tool);
    if (why) previewed = await this.askPeople(step, `${where}: ${why}`);
    return this.withinDistance(callsOf(previewed)[0] as PreviewedCall);
  }

  private check(step: Step): Plan {
    const { request, scopes } = this.job;
    const chain = rolesOf(request, this.parts.records);
    return checkPlan({ request, steps: [step], chain }, this.parts, scopes);
  }

  private preview(plan: Plan): Promise<PreviewedPlan> {
    return previewPlan(plan, this.parts.robot, this.job.signal);
  }

  private whyAttended({ preview }: PreviewedPlan, { args }: Step, tool: Tool): string | undefined {
    const { places } = this.allowed;
    const place = String(args.place);
    if (needsPerson(tool)) return `${tool.name} always needs a person`;
    if (preview?.needsPerson) return "the guard cannot see all of this move";
    if (tool.name === "go_to" && Object.hasOwn(places, place)) {
      const isMoved = !isSameSpot(places[place], this.parts.site.places[place]);
      return isMoved ? `the place "${place}" was moved after the approval` : undefined;
    }
    const isRelative = tool.name === "drive" || tool.name === "turn";
    return isRelative && !isAt(this.restPose, preview?.from)
      ? "this move is relative, and the robot is not where the mission left it"
      : undefined;
  }

  private async askPeople(step: Step, warning: string): Promise<PreviewedPlan> {
    const { records, config } = this.parts;
    const { request, order, signal, authority, report, requireAllowed } = this.job;
    const waitMs = Math.ceil(config.approvals.timeout * 1000);
    const deadline = records.clock.monotonic() + waitMs;
    let cleanUp = () => {};
    signal.throwIfAborted();
    const answer = new Promise<PreviewedPlan>((resolve, reject) => {
      const card = new Card(this.parts, {
        ...{
          request,
          words: order.words,
          quotes: order.quotes,
          warnings: [warning],
          report,
          requireAllowed,
        },
        deadline: () => deadline,
        preview: async () => this.preview(this.check(step)),
        bindsStart: () => true,
        approved(plan, signers) {
          records.store.afterCommit(() => {
            authority.signers = [...new Set([...authority.signers, ...signers])];
            resolve(plan);
          }, reject);
        },
        failed: reject,
      });
      const giveUp = () => reject(signal.reason);
      const timer = setTimeout(
        reject,
        waitMs,
        new Refusal("expired", "nobody approved it in time"),
      );
      signal.addEventListener("abort", giveUp);
      cleanUp = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        card.close();
      };
      card.open();
    });
    return answer.finally(() => cleanUp());
  }

  private withinDistance({ action, bounds }: PreviewedCall): PreviewedCall {
    if (bounds.longestPath === undefined) return { action, bounds };
    const longestPath = Math.min(bounds.longestPath, this.allowance.metresLeft);
    return { action, bounds: { ...bounds, longestPath } };
  }
}

import { type History, newLineId, type OpenLine } from "../../history/history.js";
import { askersOf } from "../../history/lines.js";
import type { Records } from "../../identity/records.js";
import type { Result } from "../../protocol/plan.js";
import type { Message } from "../../router/message.js";
import { isHarmless, type Plan } from "../plan.js";
import type { Toolbox } from "../toolbox.js";
import type { Job } from "./job.js";
import { type Order, toolsOf } from "./order.js";
import type { Authority } from "./permit.js";
import type { Started } from "./run.js";

export interface LineParts {
  history: Pick<History, "begin" | "takeUp" | "note">;
  records: Pick<Records, "roles">;
  toolbox: Pick<Toolbox, "get">;
}

/** A new request, one that a restart has taken up from the queue, or a resumed mission. */
export type Arrival = "new" | "taken up" | "resumed";

/** The plan in the gateway's words, on one line. */
export function planInWords({ mission, actions }: Plan): string {
  const parts = mission?.outline.map(({ text }) => text) ?? actions.map(({ summary }) => summary);
  // The head of a loop or a condition ends in a colon, and its body follows.
  return parts.join("; ").replaceAll(":; ", ": ");
}

const whatOf = (plan: Plan) =>
  plan.mission?.name ? `The mission ${plan.mission.name}` : planInWords(plan);

function factsOf({ records }: LineParts, { chain, session, task }: Message, { quotes }: Order) {
  return { kind: "job", askers: askersOf(chain, records.roles), session, task, quotes } as const;
}

/** Adds a history line for a refused request, unless it would only have read something. */
export function noteRefusal(
  parts: LineParts,
  request: Message,
  order: Order,
  result: Result,
): void {
  const tools = toolsOf(order).filter((name) => parts.toolbox.get(name));
  const acts = tools.some((name) => parts.toolbox.get(name)?.risk !== "none");
  if (!acts || result.outcome === "succeeded") return;
  const what = `${order.mission ? "A mission with" : "A call of"} ${[...new Set(tools)].join(", ")}`;
  const { code, reason } = result;
  parts.history.note({ ...factsOf(parts, request, order), what, code, reason, outcome: "refused" });
}

/** Maintains a job's line in the history. A single call that only reads gets no line. */
export class JobLine {
  private authority: Authority | undefined;

  private constructor(private readonly line: OpenLine) {}

  static of(parts: LineParts, { spec, plan }: Job, as: Arrival) {
    if (isHarmless(plan) && !plan.mission) return undefined;
    const { history } = parts;
    const kept = as === "taken up" ? history.takeUp(spec.id) : undefined;
    return new JobLine(
      kept ??
        history.begin({
          ...factsOf(parts, spec.request, spec.order),
          id: as === "resumed" ? newLineId() : spec.id,
          what: (as === "resumed" ? "The rest of: " : "") + whatOf(plan),
          mission: plan.mission && spec.id,
        }),
    );
  }

  start({ plan, authority }: Started): void {
    this.authority = authority;
    // A grant may have lowered the speed of a step.
    const narrowed = plan.mission ? {} : { what: whatOf(plan) };
    this.line.start({ ...narrowed, ...this.allowedBy }, plan.devices.length > 0);
  }

  /** Records the approvers again, because people may have approved single calls since the start. */
  end(result: Result, endedBy: string[] | undefined): void {
    if (result.outcome === "succeeded") this.line.end(this.allowedBy);
    else {
      const { code, reason, completed } = result;
      this.line.end({ ...this.allowedBy, code, reason, completed, endedBy });
    }
  }

  private get allowedBy() {
    const { signers, grants } = this.authority ?? {};
    return { approvedBy: signers, grants: grants?.map(({ id, by }) => ({ id, by })) };
  }
}

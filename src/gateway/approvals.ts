import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import type { ApprovalCard } from "../protocol/inbox.js";
import type { ApprovalNotes } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import type { Quote } from "../protocol/quote.js";
import type { Message } from "../router/message.js";
import type { PreviewedPlan } from "./plan.js";

/** A request for approval, as a Card hands it to Approvals. */
export interface Ask {
  request: Message;
  words?: string;
  quotes?: Quote[];
  plan: PreviewedPlan;
  notes: ApprovalNotes;
  /** Warnings to show in addition to those from the plan's tools and its preview. */
  warnings: string[];
  /**
   * When it expires, on the monotonic clock. It is put off while the request waits in the queue.
   */
  deadline(): number;
  /** Throws a Refusal if a signature cannot be taken now. */
  requireCurrent(): void;
  /** Both run inside the transaction that records the decision. */
  approved(signers: string[]): void;
  denied(why: Refusal): void;
}

interface Pending extends Ask {
  signed: string[];
}

/** A key that stays the same when a request's card is replaced by a new preview. */
export const cardKeyOf = ({ seq }: Pick<Message, "seq">) => `r${seq}`;

const keyOf = ({ request }: Ask) => cardKeyOf(request);

/** The cards that wait for a signature. They are in memory, so a restart voids them. */
export class Approvals extends EventEmitter<{ added: [ApprovalCard]; changed: [key: string] }> {
  private readonly pending = new Map<string, Pending>();
  /** The id of each request's newest card, by its key. */
  private readonly newest = new Map<string, string>();

  constructor(
    private readonly records: Records,
    private readonly write: (change: () => void) => void,
  ) {
    super();
  }

  get size(): number {
    return this.pending.size;
  }

  /** Oldest request first. */
  keys(): string[] {
    return [...this.pending.values()].sort((a, b) => a.request.seq - b.request.seq).map(keyOf);
  }

  cardOf(key: string): ApprovalCard | undefined {
    const id = this.newest.get(key) ?? "";
    const pending = this.pending.get(id);
    return pending && this.card(id, pending);
  }

  list(): ApprovalCard[] {
    return this.keys().flatMap((key) => this.cardOf(key) ?? []);
  }

  /** Returns the card's id. `replaces` is the card of an earlier preview of the same request. */
  open(ask: Ask, replaces?: string): string {
    const id = randomUUID().slice(0, 13).replace("-", "");
    const pending = { ...ask, signed: [] };
    if (replaces) this.pending.delete(replaces);
    this.pending.set(id, pending);
    this.newest.set(keyOf(ask), id);
    const { from, id: request, task } = ask.request;
    this.records.audit.record("approval.asked", from, { approval: id, request, replaces }, task);
    if (!replaces) this.emit("added", this.card(id, pending));
    this.emit("changed", keyOf(ask));
    return id;
  }

  close(id: string): void {
    const pending = this.pending.get(id);
    if (!pending) return;
    this.pending.delete(id);
    this.newest.delete(keyOf(pending));
    this.emit("changed", keyOf(pending));
  }

  /** Resolves, once the signature is stored, with whether it was the last one needed. */
  async approve(id: string, operator: Operator): Promise<boolean> {
    const { store, audit, operators } = this.records;
    const { name } = operator;
    const complete = this.decide(id, operator, "approving", (pending) => {
      const { plan, request } = pending;
      pending.requireCurrent();
      const before = pending.signed.filter((signer) => operators.get(signer));
      if (before.includes(name)) {
        throw new Refusal("not_permitted", `${name} has signed already; it needs another operator`);
      }
      const signed = [...before, name];
      const owed = plan.owners.filter((owner) => !signed.includes(owner));
      if (signed.length + owed.length > needed(plan)) {
        throw new Refusal("not_permitted", `this is for ${owed.join(" and ")} to approve`);
      }
      audit.record("approval.signed", name, { approval: id, request: request.id }, request.task);
      pending.signed = signed;
      store.afterCommit(
        () => this.emit("changed", keyOf(pending)),
        () => {
          pending.signed = before;
        },
      );
      if (signed.length < needed(plan)) return false;
      pending.approved(signed);
      return true;
    });
    await store.committed();
    return complete;
  }

  async deny(id: string, operator: Operator, reason?: string): Promise<void> {
    const { store, audit } = this.records;
    this.decide(id, operator, "denying", ({ request, denied }) => {
      audit.record(
        "approval.denied",
        operator.name,
        { approval: id, request: request.id },
        request.task,
      );
      const because = reason ? `: ${reason.slice(0, 1000)}` : "";
      denied(new Refusal("denied", `${operator.name} denied it${because}`, [operator.name]));
      return true;
    });
    await store.committed();
  }

  private decide(
    id: string,
    operator: Operator,
    verb: string,
    decision: (pending: Pending) => boolean,
  ) {
    const pending = this.pending.get(id);
    let outcome = false;
    try {
      requireRole(operator, "operator", verb);
      if (!pending) {
        const causes = "it was decided, has expired, or was previewed again under a new id";
        throw new Refusal("not_found", `the approval "${id}" is not pending: ${causes}`);
      }
      this.write(() => {
        outcome = decision(pending);
      });
    } catch (error) {
      const detail = { approval: id.slice(0, 64), code: (error as Refusal).code };
      this.records.audit.record("approval.refused", operator.name, detail, pending?.request.task);
      throw error;
    }
    return outcome;
  }

  private card(id: string, pending: Pending): ApprovalCard {
    const { request, words, quotes = [], plan, notes, deadline, signed } = pending;
    const warnings = [...pending.warnings, ...plan.tools.flatMap(({ warning }) => warning ?? [])];
    return {
      id,
      key: keyOf(pending),
      requesters: plan.requesters.map(({ id, owner }) => ({ id, owner })),
      session: request.session,
      task: request.task,
      words,
      quotes,
      steps: plan.steps.map((step, i) => ({ ...step, summary: plan.actions[i]?.summary ?? "" })),
      mission: plan.mission,
      risk: plan.risk,
      from: plan.preview?.from,
      path: plan.preview?.path ?? [],
      warnings: [...new Set([...warnings, ...(plan.preview?.warnings ?? [])])],
      ...notes,
      needed: needed(plan),
      owners: plan.owners,
      signed,
      secondsLeft: Math.max(0, (deadline() - this.records.clock.monotonic()) / 1000),
    };
  }
}

function needed({ risk, owners }: PreviewedPlan): number {
  return Math.max(risk === "critical" ? 2 : 1, owners.length);
}

import { randomUUID } from "node:crypto";
import type { Role } from "../../identity/roles.js";
import { failed, type Progress, type Result } from "../../protocol/plan.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { progressInWords } from "../../protocol/progress-words.js";
import type { Services } from "../services.js";

export const ID_PREFIX = "mcp-";
/** Some clients give up on a call that is silent for long, and a person may take minutes. */
const REMINDER_MS = 2000;
/** The mission's report has them all. */
const TOLD_KEPT = 20;

export interface Caller {
  role: Role;
  secretHash: string;
}

/** What a caller gets in place of the final, if that takes longer than it can wait. */
export interface Handle {
  outcome: "pending";
  request: string;
  waitingFor: string;
  progress?: Progress;
  /** What the mission has told its requester since the last handle. */
  told?: string[];
  next: string;
}

/** A `tool.request` of an MCP caller. Its answers come here, and not to the agent's mailbox. */
export class ToolCall {
  readonly result: Promise<Result>;
  private end: (result: Result) => void = () => {};
  private progress: Progress | undefined;
  private started = false;
  private told: string[] = [];
  private readonly listeners = new Set<(words: string) => void>();

  /** It follows the request with this id. Without one, `send` makes the request. */
  constructor(
    private readonly services: Pick<Services, "records" | "router" | "entrance">,
    private readonly agent: string,
    readonly session: string,
    readonly id = ID_PREFIX + randomUUID(),
  ) {
    const undivert = services.router.diversions.add(agent, id, ({ status, body }) =>
      status === "final" ? this.end(body as Result) : this.hear(body as Progress),
    );
    this.result = new Promise<Result>((resolve) => {
      this.end = resolve;
    }).finally(undivert);
  }

  /** As the envelope that the agent would have published. */
  send(body: object): void {
    const { records, entrance } = this.services;
    const envelope = {
      ...{ id: this.id, from: this.agent, to: "gateway", session: this.session },
      ...{ status: "final", type: "tool.request", body },
      // The caller is waiting at this moment, so the request is as fresh as it can be.
      sentAt: new Date(records.clock.wall()).toISOString(),
    };
    const settled = (error: unknown) => {
      if (error) this.end(failed({ code: "unavailable", reason: problemOf(error).reason }));
    };
    entrance.receive(this.agent, Buffer.from(JSON.stringify(envelope)), settled, false);
  }

  /** The final, or a handle once `until` aborts. */
  async wait(caller: Caller, until: AbortSignal, onProgress: (words: string) => void) {
    const reminder = setInterval(() => {
      if (!this.endIfCutOff(caller) && this.progress) onProgress(progressInWords(this.progress));
    }, REMINDER_MS).unref();
    this.listeners.add(onProgress);
    const result = await new Promise<Result | undefined>((resolve) => {
      void this.result.then(resolve);
      if (until.aborted) resolve(undefined);
      until.addEventListener("abort", () => resolve(undefined));
    });
    clearInterval(reminder);
    this.listeners.delete(onProgress);
    return result ?? this.handle();
  }

  /** Not through the `cancel` tool, so that the rate limit cannot hold it back. */
  cancel(why: Refusal): void {
    const { log, requests } = this.services.router;
    const stored = log.sent(this.agent, this.id);
    if (stored) requests.cancel(stored.seq, why);
  }

  /** An approved motion is bounded and goes on. Nobody should approve what nobody waits for. */
  abandon(): void {
    if (!this.started) this.cancel(new Refusal("cancelled", "its caller has gone"));
  }

  /** The gateway does not answer an agent that has lost its place, so the call would never end. */
  endIfCutOff(caller: Caller): boolean {
    const why = whyCutOff(this.services, caller, this.session);
    if (!why) return false;
    this.cancel(why);
    this.end(failed(problemOf(why)));
    return true;
  }

  private hear(progress: Progress): void {
    this.started ||= progress.outcome === "running";
    const told = progress.outcome === "running" ? progress.told : undefined;
    if (told === undefined) this.progress = progress;
    else this.told = [...this.told, told].slice(-TOLD_KEPT);
    for (const listener of this.listeners) listener(progressInWords(progress));
  }

  private handle(): Handle {
    const { id, progress } = this;
    return {
      outcome: "pending",
      request: id,
      waitingFor: progress ? progressInWords(progress) : "It has not ended yet",
      progress,
      told: this.told.length > 0 ? this.told.splice(0) : undefined,
      next: "It goes on. Call wait_for_request for its result, or cancel to end it. Do not ask anew.",
    };
  }
}

export function whyCutOff(
  { records: { roles, sessions } }: Pick<Services, "records">,
  { role, secretHash }: Caller,
  session: string,
): Refusal | undefined {
  if (!roles.holds(role.id, secretHash)) {
    return new Refusal("not_permitted", "the password was revoked or rotated");
  }
  if (sessions.admits(session, role.id)) return undefined;
  return new Refusal("not_a_member", `${role.id} is no longer in the session "${session}"`);
}

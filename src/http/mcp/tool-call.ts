import { randomUUID } from "node:crypto";
import type { Role } from "../../identity/roles.js";
import { type DeliveredEnvelope, isRequest } from "../../protocol/envelope.js";
import { failed, type Progress, type Result } from "../../protocol/plan.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { progressInWords } from "../../protocol/progress-words.js";
import type { TaskStatus } from "../../protocol/task.js";
import type { Services } from "../services.js";
import type { Outgoing } from "./mcp-tool.js";

export const ID_PREFIX = "mcp-";
/** Some clients give up on a call that is silent for long, and a person may take minutes. */
const REMINDER_MS = 2000;
/** How many `tell` texts are kept for the next handle. The mission's report has all of them. */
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

type Parts = Pick<Services, "records" | "router" | "entrance">;

/** What an MCP caller has asked of the hub. The answers come here, and not to its mailbox. */
export class ToolCall {
  readonly result: Promise<Result>;
  private end: (result: Result) => void = () => {};
  private progress: Progress | undefined;
  private waitingFor: string | undefined;
  private started = false;
  /** A request to the robot can be cancelled by its id. A message to a service cannot. */
  private readonly isRequest: boolean;
  private told: string[] = [];
  private readonly listeners = new Set<(words: string) => void>();

  /** It follows the message with this id. Without one, `send` makes the message. */
  constructor(
    private readonly services: Parts,
    private readonly agent: string,
    readonly session: string,
    type: string,
    readonly id = ID_PREFIX + randomUUID(),
  ) {
    this.isRequest = isRequest({ type, status: "final" });
    const undivert = services.router.diversions.add(agent, id, (answer) => {
      if (answer.status === "final") this.end(answer.body as Result);
      else this.hear(answer);
    });
    this.result = new Promise<Result>((resolve) => {
      this.end = resolve;
    }).finally(undivert);
  }

  send(message: Outgoing): void {
    const { services, agent, session, id } = this;
    publish(services, { ...message, id, from: agent, session }, (failure) => {
      if (failure) this.end(failure);
    });
  }

  /** The final, or a handle once `until` aborts. */
  async wait(caller: Caller, until: AbortSignal, onProgress: (words: string) => void) {
    let reminder: NodeJS.Timeout | undefined;
    this.listeners.add(onProgress);
    const result = await new Promise<Result | undefined>((resolve) => {
      reminder = setInterval(() => {
        if (this.endIfCutOff(caller)) return;
        if (this.waitingFor) onProgress(this.waitingFor);
        // A workflow or a negotiation may be waiting for the caller's own answer.
        if (!this.isRequest && this.services.router.mailboxes.waitingFor(this.agent) > 0) {
          resolve(undefined);
        }
      }, REMINDER_MS).unref();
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

  /**
   * Called when the caller disconnects. A request that has not started is cancelled, since nobody
   * waits for it. A motion that has started is bounded, so it goes on.
   */
  abandon(): void {
    const why = new Refusal("cancelled", "its caller has gone");
    // A service goes on with its work, and from here on its answer goes to the mailbox.
    if (!this.isRequest) this.end(failed(problemOf(why)));
    else if (!this.started) this.cancel(why);
  }

  /**
   * Ends the call if its agent was revoked or has left the session, since no final would ever come.
   */
  endIfCutOff(caller: Caller): boolean {
    const why = whyCutOff(this.services, caller, this.session);
    if (!why) return false;
    this.cancel(why);
    this.end(failed(problemOf(why)));
    return true;
  }

  /** What it waits for at this moment. */
  get status(): Pick<Handle, "request" | "waitingFor" | "progress"> {
    const { id, progress, waitingFor = "It has not ended yet" } = this;
    return { request: id, waitingFor, progress };
  }

  private hear({ type, body }: DeliveredEnvelope): void {
    const progress = type === "tool.result" ? (body as Progress) : undefined;
    const words = progress ? progressInWords(progress) : serviceDraftInWords(type, body);
    this.started ||= progress?.outcome === "running";
    const told = progress?.outcome === "running" ? progress.told : undefined;
    if (told === undefined) [this.progress, this.waitingFor] = [progress, words];
    else this.told = [...this.told, told].slice(-TOLD_KEPT);
    for (const listener of this.listeners) listener(words);
  }

  private handle(): Handle {
    const orCancel = this.isRequest ? ", or cancel to end it" : "";
    return {
      outcome: "pending",
      ...this.status,
      told: this.told.length > 0 ? this.told.splice(0) : undefined,
      next: `It goes on. Call wait_for_request for its result${orCancel}. Do not ask anew.`,
    };
  }
}

/** A service sends a draft only when its work has come to wait for a person. */
function serviceDraftInWords(type: string, body: unknown): string {
  if (type !== "workflow.status") return "Waiting for a person to decide";
  const { id, stage } = body as TaskStatus;
  return `Workflow ${id} waits for a person in the stage ${stage}`;
}

/**
 * Hands in the envelope that the agent would have published over MQTT. `settled` is called once it
 * is stored or refused, or with a failure if it was neither.
 */
export function publish(
  { records, entrance }: Pick<Services, "records" | "entrance">,
  message: Outgoing & { id: string; from: string },
  settled: (failure?: Result) => void,
): void {
  // The caller is waiting at this moment, so the message is as fresh as it can be.
  const sentAt = new Date(records.clock.wall()).toISOString();
  const payload = Buffer.from(JSON.stringify({ ...message, status: "final", sentAt }));
  const done = (error: unknown) =>
    settled(error ? failed({ code: "unavailable", reason: problemOf(error).reason }) : undefined);
  entrance.receive(message.from, payload, done, false);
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

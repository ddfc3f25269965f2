import { randomUUID } from "node:crypto";
import type { Role } from "../../identity/roles.js";
import {
  failed,
  notesInWords,
  type Progress,
  type Result,
  type Step,
} from "../../protocol/plan.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { Services } from "../services.js";

/** Clients give up on a call that is silent for long, and a person may take minutes. */
const REMINDER_MS = 2000;

export interface Caller {
  role: Role;
  secretHash: string;
}

/** One MCP call, made as the `tool.request` that the agent would have published. */
export class ToolCall {
  readonly result: Promise<Result>;
  private readonly id = `mcp-${randomUUID()}`;
  private progress: Progress | undefined;
  private started = false;

  constructor(
    private readonly services: Pick<Services, "records" | "router" | "entrance">,
    private readonly caller: Caller,
    private readonly request: { session: string; step: Step; onProgress(words: string): void },
  ) {
    const { records, router, entrance } = services;
    const agent = caller.role.id;
    const cleanUp: (() => void)[] = [];
    this.result = new Promise<Result>((resolve) => {
      const reminder = setInterval(() => {
        const cut = this.whyCutOff();
        if (cut) {
          this.cancel(cut);
          resolve(failed(problemOf(cut)));
        } else this.remind();
      }, REMINDER_MS).unref();
      const undivert = router.diversions.add(agent, this.id, ({ status, body }) => {
        if (status === "final") return resolve(body as Result);
        this.progress = body as Progress;
        this.started ||= this.progress.outcome === "running";
        this.remind();
      });
      cleanUp.push(undivert, () => clearInterval(reminder));
      const envelope = {
        ...{ id: this.id, from: agent, to: "gateway", session: request.session },
        ...{ status: "final", type: "tool.request", body: request.step },
        // The caller is waiting at this moment, so the request is as fresh as it can be.
        sentAt: new Date(records.clock.wall()).toISOString(),
      };
      const settled = (error: unknown) => {
        if (error) resolve(failed({ code: "unavailable", reason: problemOf(error).reason }));
      };
      entrance.receive(agent, Buffer.from(JSON.stringify(envelope)), settled, false);
    }).finally(() => {
      for (const step of cleanUp) step();
    });
  }

  /** Not through the `cancel` tool, so that the rate limit cannot hold it back. */
  cancel(why: Refusal): void {
    const { log, requests } = this.services.router;
    const stored = log.sent(this.caller.role.id, this.id);
    if (stored) requests.cancel(stored.seq, why);
  }

  /** An approved motion is bounded and goes on. Nobody should approve what nobody waits for. */
  abandon(): void {
    if (!this.started) this.cancel(new Refusal("cancelled", "its caller has gone"));
  }

  private remind(): void {
    const { progress } = this;
    if (!progress) return;
    const words =
      progress.outcome === "running"
        ? [progress.waiting ? `Waiting: ${progress.waiting.reason}` : "Running"]
        : progress.outcome === "queued"
          ? [`Number ${progress.position} in the queue: ${progress.waitingFor}`]
          : [
              `Waiting for an operator's approval (${progress.approval})`,
              ...notesInWords(progress),
            ];
    this.request.onProgress(words.join(". "));
  }

  /** The gateway does not answer an agent that has lost its place, so the call would never end. */
  private whyCutOff(): Refusal | undefined {
    const { roles, sessions } = this.services.records;
    const { role, secretHash } = this.caller;
    const { session } = this.request;
    if (!roles.holds(role.id, secretHash)) {
      return new Refusal("not_permitted", "the password was revoked or rotated");
    }
    if (sessions.admits(session, role.id)) return undefined;
    return new Refusal("not_a_member", `${role.id} is no longer in the session "${session}"`);
  }
}

import type { Records } from "../../identity/records.js";
import type { MessageLog } from "../../router/message-log.js";

/** One look into the archive reads no more than this, so that it never holds the hub up. */
const MAX_ROWS = 2000;
const MAX_OPENED = 250;
const MAX_BYTES = 512 * 1024;

/** What members say to each other, and how a workflow ended. Nothing else is ever a conclusion. */
const CONCLUSIVE = ["message", "goal", "tool.result", "workflow.result"];

export interface ArchiveParts {
  records: Pick<Records, "roles" | "sessions">;
  log: Pick<MessageLog, "headersOfSession" | "get">;
}

export interface Conclusion {
  seq: number;
  /** RFC 3339. */
  at: string;
  from: string;
  to: string;
  task: string;
  body: unknown;
}

export interface Search {
  before?: number;
  limit: number;
  matches?: (conclusion: Conclusion) => boolean;
}

/**
 * A session's conclusions, newest first. They are read from the stored finals when asked for, so
 * keeping them costs a message nothing. `before` goes on where this look stopped.
 */
export function searchArchive(
  { records, log }: ArchiveParts,
  session: string,
  { before = Number.MAX_SAFE_INTEGER, limit, matches = () => true }: Search,
): { conclusions: Conclusion[]; before?: number } {
  // An agent's dealings with the gateway, its notes or its bookings are its own.
  const isShared = (agent: string) =>
    agent === "workflows" || records.roles.get(agent)?.type !== "service";
  const conclusions: Conclusion[] = [];
  let [read, opened, bytes] = [0, 0, 0];
  for (const header of log.headersOfSession(session, before)) {
    const { seq, sender, recipient, final, at } = header;
    const message = final && isShared(sender) && isShared(recipient) && log.get(seq);
    if (message) {
      const { type, from, task, body } = message;
      const conclusion = { seq, at: new Date(at).toISOString(), from, to: recipient, task, body };
      const isAnswer = type !== "workflow.result" || isEnding(body);
      if (CONCLUSIVE.includes(type) && isAnswer && matches(conclusion))
        conclusions.push(conclusion);
      opened++;
      bytes += header.bytes;
    }
    const isSpent = ++read >= MAX_ROWS || opened >= MAX_OPENED || bytes >= MAX_BYTES;
    if (conclusions.length >= limit || isSpent) {
      return { conclusions, before: seq };
    }
  }
  return { conclusions };
}

/** A `workflow.result` also answers a query, and then has no task id. */
function isEnding(body: unknown): boolean {
  return typeof body === "object" && body !== null && "id" in body;
}

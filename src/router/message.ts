import type { DeliveredEnvelope, Envelope } from "../protocol/envelope.js";

/** A stored envelope. `to` is as the sender wrote it, and `recipient` is who that turned out to be. */
export interface Message extends DeliveredEnvelope {
  seq: number;
  recipient: string;
}

/** Where a piece of work came from: enough of its first message to tell what it is part of. */
export type Origin = Pick<Message, "seq" | "session" | "task" | "chain">;

/** A message as an agent in the hub gets it. */
export interface Received extends Message {
  /** For a request: aborts, with a Refusal, when it or the work that it is part of is cancelled. */
  signal: AbortSignal;
}

/** What an agent in the hub sends. With a `cause`, it joins that message's task and chain. */
export type Outgoing = Pick<Envelope, "to" | "type" | "body"> &
  Partial<Pick<Envelope, "id" | "status" | "priority" | "replyTo" | "task" | "sentAt">> &
  ({ cause: Message; session?: undefined } | { cause?: undefined; session: string });

/** A message as it is kept for a later answer: everything but its body. */
export function originOf(message: Message): Message {
  const { seq, id, from, to, recipient, session, task, chain, type, status, priority } = message;
  return { seq, id, from, to, recipient, session, task, chain, type, status, priority, body: null };
}

/** The task of a message that names none and answers nothing. No agent's id has a slash. */
export function ownTask({ from, id }: Pick<Envelope, "from" | "id">): string {
  return `${from}/${id}`;
}

/** The reverse of `ownTask`: the message that would have opened a task of this name. */
export function openerOf(task: string): Pick<Envelope, "from" | "id"> | undefined {
  const slash = task.indexOf("/");
  return slash > 0 ? { from: task.slice(0, slash), id: task.slice(slash + 1) } : undefined;
}

export interface Membership {
  admits(session: string, agent: string): boolean;
}

/** Whether a message goes to `agent`, by name or as a broadcast in one of its sessions. */
export function hears(
  sessions: Membership,
  agent: string,
  { recipient, session }: Pick<Message, "recipient" | "session">,
): boolean {
  return recipient === agent || (recipient === "*" && sessions.admits(session, agent));
}

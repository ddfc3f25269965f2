import { randomUUID } from "node:crypto";
import type { DeliveredEnvelope } from "../../protocol/envelope.js";
import type { Result } from "../../protocol/plan.js";
import type { Mailboxes } from "../../router/mailboxes.js";
import type { Services } from "../services.js";
import type { Outgoing } from "./mcp-tool.js";
import { publish } from "./tool-call.js";

/** An answer goes into a model's context, so the rest waits for the next one. */
const MOST_MESSAGES = 20;
const MOST_BYTES = 64 * 1024;
/** A busy hub takes a few turns to start on mail that is already there. */
const FETCH_MS = 5000;

/**
 * Resolves once the message is stored. An answer that is stored along with it, such as a refusal,
 * is the result. Later ones go to the mailbox.
 */
export async function sendMail(
  services: Pick<Services, "records" | "router" | "entrance">,
  from: string,
  message: Outgoing,
): Promise<Result> {
  const id = randomUUID();
  let answer: Result | undefined;
  const undivert = services.router.diversions.add(from, id, ({ status, body }) => {
    if (status === "final") answer ??= body as Result;
  });
  const failure = await new Promise<Result | undefined>((settled) =>
    publish(services, { ...message, id, from }, settled),
  ).finally(undivert);
  // An answer that was diverted a moment ago is heard only when its own write is on disk. If that
  // write fails, the answer is written again, and then goes to the mailbox.
  await services.records.store.committed().catch(() => {});
  return failure ?? answer ?? { outcome: "succeeded", result: { id } };
}

export interface TakenMail {
  messages: DeliveredEnvelope[];
  /** Until this is called, they stay in the mailbox. */
  acknowledge(): void;
}

/** Acts as the agent's connection until mail has come, `waitMs` is over or `until` aborts. */
export async function takeMail(
  mailboxes: Mailboxes,
  agent: string,
  waitMs: number,
  until: AbortSignal,
): Promise<TakenMail> {
  const taken: { payload: Buffer; delivered: () => void }[] = [];
  let bytes = 0;
  let finish = () => {};
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const close = mailboxes.open(agent, {
    send(payload, _session, delivered) {
      bytes += payload.length;
      const fits = taken.length === 0 || (taken.length < MOST_MESSAGES && bytes <= MOST_BYTES);
      if (fits) taken.push({ payload, delivered });
      finish();
    },
  });
  const timer = setTimeout(finish, mailboxes.waitingFor(agent) > 0 ? FETCH_MS : waitMs);
  if (until.aborted) finish();
  until.addEventListener("abort", finish);
  await finished;
  clearTimeout(timer);
  close();
  return {
    messages: taken.map(({ payload }) => JSON.parse(payload.toString())),
    acknowledge() {
      for (const { delivered } of taken) delivered();
      mailboxes.clearAcknowledged();
    },
  };
}

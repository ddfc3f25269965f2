import type * as z from "zod";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import type { Message, Outgoing } from "../router/message.js";
import type { Port } from "../router/port.js";
import type { Router } from "../router/router.js";
import type { Transaction } from "../store/store.js";

/** Returns the `result` of the answer, or undefined if the answer comes later. */
export type Operation = (message: Message, tx: Transaction) => unknown;

export function operation<Body>(
  schema: z.ZodType<Body>,
  run: (body: Body, message: Message, tx: Transaction) => unknown,
): Operation {
  return (message, tx) => run(parseOrRefuse(schema, message.body, "invalid_args"), message, tx);
}

/**
 * Hosts a service that has an operation for each type of message. `document.read` is answered by a
 * `document.result`, and so on; what is refused gets an `error`. A draft is never acted on.
 * `replies.final` sees each final first, and returns whether it took it.
 */
export function hostService(
  router: Router,
  id: string,
  operations: Record<string, Operation>,
  replies: {
    final?(message: Message, tx: Transaction): boolean;
    draft?(message: Message, tx: Transaction): void;
  } = {},
): Port {
  const port = router.host(
    { id, type: "service", owner: "interlock", tools: ["*"] },
    (message, tx) => {
      if (message.status === "draft") return replies.draft?.(message, tx);
      if (replies.final?.(message, tx)) return;
      if (["error", "tool.result"].includes(message.type)) return;
      const run = operations[message.type];
      if (!run) {
        throw new Refusal("invalid_envelope", `${id} takes ${Object.keys(operations).join(", ")}`);
      }
      const result = run(message, tx);
      if (result === undefined) return;
      const type = message.type.replace(/\..*/, ".result");
      port.reply(message, { type, body: { outcome: "succeeded", result } });
    },
  );
  return port;
}

/** Sends a message, unless its recipient has left the session. */
export function notify(
  { records }: Router,
  port: Port,
  content: Outgoing & { cause: Message },
): void {
  if (records.sessions.admits(content.cause.session, content.to)) port.send(content);
}

import * as z from "zod";
import type { InboxAnswer, InboxItem } from "../../protocol/inbox.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import { type Message, originOf } from "../../router/message.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";

const questionSchema = z.strictObject({
  question: z.string().trim().min(1).max(2000),
  choices: z.array(z.string().min(1).max(256)).max(12).default([]),
});

/** What an inbox item keeps: the `human.ask`, and the workflow task that it holds up, if any. */
export interface QuestionState {
  origin: Message;
  task?: number;
}

/** Puts an agent's `human.ask` before its owner, and returns the inbox item's id. */
export function askOwner(
  tx: Transaction,
  { inbox, records }: Router,
  message: Message,
  task?: number,
): string {
  const { question, choices } = parseOrRefuse(questionSchema, message.body, "invalid_args");
  const { from, session } = message;
  const full = inbox.whyFull(from);
  if (full) throw full;
  return inbox.add(tx, {
    kind: "question",
    from,
    for: records.roles.get(from)?.owner,
    session,
    task: message.task,
    title: `${from} asks`,
    text: question,
    choices: [...new Set(choices)].map((id) => ({ id, label: id })),
    state: { origin: originOf(message), task } satisfies QuestionState,
  }).id;
}

export function answerText({ choices }: InboxItem, { choice, text }: InboxAnswer): string {
  return (choices.length > 0 ? choice : text) ?? "";
}

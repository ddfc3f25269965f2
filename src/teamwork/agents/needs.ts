import * as z from "zod";
import type { Message } from "../../router/message.js";
import { withoutSecrets } from "../../router/message-log.js";
import type { Router } from "../../router/router.js";
import { batchOf } from "../../store/budgets.js";

const LOOK_BACK = 50;
/** Of the newest messages. It is more than a prompt holds, and splitting it into words takes a few ms. */
const LOOK_BACK_BYTES = 64 * 1024;

/** The model's own list, or for each declared need the words that meet it. */
export const needsSchema = z.union([
  z.array(z.object({ information: z.string(), have: z.boolean() })),
  z.record(z.string(), z.string()),
]);

/** All that an agent has been told in a task. Its own words and other tasks do not count. */
export function toldTo(agent: string, { session, task }: Message, { log, records }: Router) {
  const { goal, conventions } = records.sessions.get(session) ?? {};
  const finals = log
    .headersOfTask(task, LOOK_BACK)
    .filter(({ recipient, final }) => recipient === agent && final);
  const heard = batchOf(finals, LOOK_BACK_BYTES)
    .flatMap(({ seq }) => log.get(seq) ?? [])
    .filter((one) => one.session === session)
    .map(withoutSecrets);
  return [goal, conventions, heard.map(({ body }) => body)];
}

/** The words in a value's texts and numbers. Chinese has no spaces, so each character is one. */
function wordsIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(wordsIn);
  const text = `${value ?? ""}`.normalize("NFKC").toLowerCase();
  return text.match(/\p{sc=Han}|\p{N}+|(?:(?!\p{sc=Han})\p{L})+/gu) ?? [];
}

/**
 * A small model says that it has whatever it is asked for. So a declared need is met only by words
 * that the agent was really told, and that say more than the need's own name.
 */
export function missingOf(
  stated: z.output<typeof needsSchema>,
  declared: string[],
  told: unknown,
): string[] {
  const listed = Array.isArray(stated) ? stated : [];
  const known = wordsIn(told);
  const quoteFor = (need: string) => wordsIn(Array.isArray(stated) ? "" : stated[need]);
  const isMet = (need: string) => {
    const quote = quoteFor(need);
    const telling = quote.filter((word) => !wordsIn(need).includes(word));
    // One "7" cannot be both the day and the room.
    const uses = declared.filter((other) => `${quoteFor(other)}` === `${quote}`).length;
    const wasTold = (word: string) => known.filter((one) => one === word).length >= uses;
    return telling.length > 0 && telling.every(wasTold);
  };
  return [
    ...declared.filter((need) => !isMet(need)),
    ...listed.filter(({ have }) => !have).map(({ information }) => information),
  ];
}

import { CONFIG_AUTHOR, type Quote, quoteInWords } from "../../protocol/quote.js";
import { fieldAt } from "../../protocol/template.js";
import type { Message } from "../../router/message.js";
import type { MessageLog } from "../../router/message-log.js";

type Log = Pick<MessageLog, "is" | "parentOf" | "get">;

/** These agents pass a request on for someone else. Any other sender counts as its author. */
const RELAYS = ["execution", "planning"];

/**
 * The message bodies that come from a trigger in the config. They are known by object identity, so
 * a message from outside cannot pose as one.
 */
const configured = new WeakSet<object>();

export function writtenByConfig<Body extends object>(body: Body): Body {
  configured.add(body);
  return body;
}

/** Yields the request, and then the messages that the hub's relays made it from, newest first. */
function* handedOn(request: Message, log: Log): Generator<Message> {
  let message: Message | undefined = request;
  while (message) {
    yield message;
    const isRelayed: boolean = RELAYS.includes(message.from) && log.is(message);
    const parent: number | undefined = isRelayed ? log.parentOf(message.seq) : undefined;
    message = parent === undefined ? undefined : log.get(parent);
  }
}

/** Who sent a request, to the gateway itself or through its relays. */
export function senderOf(request: Message, log: Log): string {
  return ([...handedOn(request, log)].at(-1) as Message).from;
}

/** Who wrote a request's `words`. The planner may have put a note of its own before an instruction. */
export function quotesOf(request: Message, words: string | undefined, log: Log): Quote[] {
  if (!words) return [];
  if (configured.has(request.body as object)) return [{ by: CONFIG_AUTHOR, text: words }];
  let by = request.from;
  for (const { from, body, seq } of handedOn(request, log)) {
    const written = fieldAt(body, "words") ?? fieldAt(body, "text");
    const text = typeof written === "string" ? written.trim() : undefined;
    if (seq === request.seq || text === words.trim()) by = from;
    else if (text && words.endsWith(text)) {
      return [
        { by: from, text },
        { by, text: words.slice(0, -text.length).trim() },
      ];
    } else break;
  }
  return [{ by, text: words }];
}

/**
 * Words a doubt for a card. Only the planner's is shown as it is. Anyone else's is quoted, so that
 * it cannot pass for one of the gateway's own warnings.
 */
export function doubtInWords(request: Message, doubt: string, log: Log): string {
  const senders = [...handedOn(request, log)].map(({ from }) => from);
  if (senders.includes("planning")) return doubt;
  const by = senders.at(-1) as string;
  return `its sender is unsure: ${quoteInWords({ by, text: doubt })}`;
}

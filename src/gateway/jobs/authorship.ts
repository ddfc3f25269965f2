import { CONFIG_AUTHOR, type Quote, quoteInWords } from "../../protocol/quote.js";
import { fieldAt } from "../../protocol/template.js";
import type { Message } from "../../router/message.js";
import type { MessageLog } from "../../router/message-log.js";

type Log = Pick<MessageLog, "is" | "parentOf" | "get">;

/** These hand a request on. Any other sender may have written what it liked. */
const RELAYS = ["execution", "planning"];

/** The bodies that a trigger sends in an agent's name. No message from outside can be among them. */
const configured = new WeakSet<object>();

export function writtenByConfig<Body extends object>(body: Body): Body {
  configured.add(body);
  return body;
}

/** The request, and then each goal that a relay of the hub turned into the one before. */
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

/** A card's warnings are the gateway's own, so anybody's doubt but the planner's is quoted. */
export function doubtInWords(request: Message, doubt: string, log: Log): string {
  const senders = [...handedOn(request, log)].map(({ from }) => from);
  if (senders.includes("planning")) return doubt;
  const by = senders.at(-1) as string;
  return `its sender is unsure: ${quoteInWords({ by, text: doubt })}`;
}

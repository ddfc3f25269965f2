import type { Role } from "../identity/roles.js";
import { type Envelope, isRequest } from "../protocol/envelope.js";
import { Refusal } from "../protocol/problem.js";
import type { Askers } from "./askers.js";
import { chainOf } from "./chain.js";
import { type Message, openerOf } from "./message.js";
import type { MessageLog } from "./message-log.js";
import type { SpentIds } from "./spent-ids.js";

interface Parts {
  log: Pick<MessageLog, "answeredBy" | "lastTo" | "rootHeardBy" | "get">;
  askers: Pick<Askers, "of">;
  spentIds: Pick<SpentIds, "hasInTask" | "hasFromOthers" | "hasRootOf">;
}

/**
 * The message that a remote agent's envelope follows from. Where that may be any of several, the
 * chain holds all who asked, so the work has only the rights common to them.
 */
export function causeOf(parts: Parts, sender: Role, envelope: Envelope): Message | undefined {
  const { log, spentIds } = parts;
  const { replyTo, session, task } = envelope;
  const [answered, ...namesakes] = replyTo === undefined ? [] : log.answeredBy(envelope);
  if (answered) {
    const others = namesakes.flatMap((message) => chainOf(sender, message));
    return alsoFor(others, sender, answered);
  }
  const cause = task === undefined ? undefined : causeInTask(parts, sender, session, task);
  if (cause) return cause;
  // Going on without its cause would give the work the sender's own rights.
  const isLost =
    (task !== undefined && spentIds.hasInTask(task, sender.id)) ||
    (replyTo !== undefined && isRequest(envelope) && spentIds.hasFromOthers(replyTo, sender.id));
  if (isLost) throw lost();
  return undefined;
}

function causeInTask(parts: Parts, sender: Role, session: string, task: string) {
  const { log, askers, spentIds } = parts;
  const asks = askers.of(sender.id, session, task);
  const latest = asks.at(-1);
  const last = log.lastTo(sender.id, session, task) ?? (latest && log.get(latest.seq));
  if (!last && latest) throw lost();
  if (!last) return undefined;
  const agents = asks.flatMap((ask) => ask.agents);
  const opener = openerOf(task)?.from;
  if (opener && !chainOf(sender, last).includes(opener)) {
    if (log.rootHeardBy(sender.id, session, task) || spentIds.hasRootOf(task))
      agents.unshift(opener);
  }
  return alsoFor(agents, sender, last);
}

/** They go first, because `chainOf` may drop the end of a chain. */
function alsoFor(agents: string[], sender: Role, cause: Message): Message {
  if (agents.length === 0) return cause;
  const chain = chainOf(sender, cause);
  const missing = new Set(agents.filter((agent) => !chain.includes(agent)));
  return missing.size === 0 ? cause : { ...cause, chain: [...missing, ...cause.chain] };
}

const lost = () => new Refusal("expired", "the message that asked for this is no longer kept");

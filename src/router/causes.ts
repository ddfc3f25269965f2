import type { Role } from "../identity/roles.js";
import { type Envelope, isRequest } from "../protocol/envelope.js";
import { Refusal } from "../protocol/problem.js";
import type { Askers } from "./askers.js";
import { chainOf } from "./chain.js";
import { hears, type Membership, type Message, openerOf } from "./message.js";
import type { MessageLog } from "./message-log.js";
import type { SpentIds } from "./spent-ids.js";

interface Parts {
  records: { sessions: Membership };
  log: Pick<MessageLog, "withId" | "recall" | "require" | "lastTo" | "rootOf" | "get">;
  askers: Pick<Askers, "of">;
  spentIds: Pick<SpentIds, "hasInTask" | "sendersTo" | "hasRootOf">;
}

/**
 * The message that a remote agent's envelope follows from. Where that may be any of several, the
 * chain holds all who asked, so the work has only the rights common to them. Work that the agent
 * was asked for in one session is no more its own in another.
 */
export function causeOf(parts: Parts, sender: Role, envelope: Envelope): Message | undefined {
  const { replyTo, session, task } = envelope;
  const cause =
    (replyTo === undefined ? undefined : causeByReply(parts, sender, envelope, replyTo)) ??
    (task === undefined ? undefined : causeInTask(parts, sender, session, task));
  if (cause) return cause;
  // Going on without its cause would give the work the sender's own rights.
  if (task !== undefined && parts.spentIds.hasInTask(task, sender.id)) throw lost();
  return undefined;
}

/**
 * Ids are the senders' own, so a reply answers the message of the agent that it goes to. Failing
 * that, it may answer that of each agent who used the id, and failing that, the sender's own.
 */
function causeByReply(parts: Parts, sender: Role, envelope: Envelope, id: string) {
  const { log, spentIds, records } = parts;
  const { to, session } = envelope;
  const asked = log.recall(id);
  if (asked?.from === to && asked.recipient === sender.id && to !== sender.id) return asked;

  const named = log.withId(id, sender.id);
  const heard = named.filter(
    (one) => one.sender !== sender.id && hears(records.sessions, sender.id, one),
  );
  const own = named.filter((one) => one.sender === sender.id && one.session === session);
  const addressed = [...heard, ...own].find((one) => one.sender === to);
  if (addressed) return log.require(addressed.seq);

  const gone = spentIds
    .sendersTo(sender.id, id)
    .filter((agent) => !heard.some((one) => one.sender === agent));
  if (gone.length > 0 && isRequest(envelope)) throw lost();
  const first = heard.find((one) => one.session === session) ?? heard[0] ?? own[0];
  const answered = first && !gone.includes(to) ? log.require(first.seq) : undefined;
  if (!answered) return undefined;
  const others = heard
    .filter((one) => one !== first)
    .flatMap((one) => chainOf(sender, log.require(one.seq)));
  return alsoFor([...gone, ...others], sender, answered);
}

function causeInTask(parts: Parts, sender: Role, session: string, task: string) {
  const { log, askers, spentIds, records } = parts;
  const heardRoot = () => {
    const root = log.rootOf(task);
    return root && root.from !== sender.id && hears(records.sessions, sender.id, root)
      ? root
      : undefined;
  };
  const asks = askers.of(sender.id, task);
  const latest = asks.at(-1);
  const last =
    log.lastTo(sender.id, session, task) ?? heardRoot() ?? (latest && log.get(latest.seq));
  if (!last && latest) throw lost();
  if (!last) return undefined;
  const agents = asks.flatMap((ask) => ask.agents);
  const opener = openerOf(task)?.from;
  if (opener && !chainOf(sender, last).includes(opener)) {
    if (heardRoot() || spentIds.hasRootOf(task)) agents.unshift(opener);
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

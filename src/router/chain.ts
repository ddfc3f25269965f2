import type { Role } from "../identity/roles.js";
import { isRequest } from "../protocol/envelope.js";
import type { Message } from "./message.js";

/** Who asked for what `sender` now sends because of `cause`, first requester first. */
export function chainOf(sender: Role, cause: Message | undefined): string[] {
  if (!cause) return [sender.id];
  const own = cause.chain.indexOf(sender.id);
  // A remote agent that gets an answer goes on with its own work, and those it asked drop out. A
  // hosted one could be talked into anything by that answer, so for it they stay.
  if (own >= 0 && sender.type === "remote" && !isRequest(cause))
    return cause.chain.slice(0, own + 1);
  return [...cause.chain.filter((agent) => agent !== sender.id), sender.id];
}

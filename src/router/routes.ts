import type { Records } from "../identity/records.js";
import type { Envelope } from "../protocol/envelope.js";
import { Refusal } from "../protocol/problem.js";

const BY_CAPABILITY = "capability:";

export interface Availability {
  isOnline(agent: string): boolean;
  /** Requests that the agent has yet to answer. */
  load(agent: string): number;
}

/** The agent that an envelope goes to, or "*". It refuses a sender or recipient from outside. */
export function recipientOf(
  { from, to, session }: Pick<Envelope, "from" | "to" | "session">,
  { roles, sessions }: Pick<Records, "roles" | "sessions">,
  agents: Availability,
): string {
  // An unknown session and another's session get the same words, so that neither can be probed.
  const outside = (who: string) =>
    new Refusal("not_a_member", `${who} in the session "${session}"`);
  if (!sessions.admits(session, from)) throw outside(`${from} is not`);
  if (to === "*") return to;
  if (!to.startsWith(BY_CAPABILITY)) {
    if (!sessions.admits(session, to)) throw outside(`"${to}" is not`);
    return to;
  }
  const capability = to.slice(BY_CAPABILITY.length);
  const [best] = roles
    .withCapability(capability)
    .filter((agent) => agent !== from && sessions.admits(session, agent))
    .sort(
      (a, b) =>
        Number(agents.isOnline(b)) - Number(agents.isOnline(a)) || agents.load(a) - agents.load(b),
    );
  if (!best) throw outside(`nobody with the capability "${capability}" is`);
  return best;
}

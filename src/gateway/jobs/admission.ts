// Whether the gateway can take on another job now. What the job asks for has been checked already.
import { Refusal } from "../../protocol/problem.js";
import { isHarmless } from "../plan.js";
import type { Job } from "./job.js";

/**
 * How many missions and waits that need no approval one agent may have open. They get a limit of
 * their own, because no operator would notice them piling up.
 */
const MOST_UNATTENDED = 16;

/** False for a job that ends at once, such as a reading. Such a job is never turned away. */
export function mayStayOpen({ plan }: Job): boolean {
  return !isHarmless(plan) || !!plan.mission || plan.tools.some(({ waits }) => waits);
}

/** Refuses a job if its requester already has too many of the `open` jobs. */
export function requireRoomFor(job: Job, open: Job[], mostOpen: number): void {
  const own = open.filter(
    // Readings pile up during a hiccup, and must not take the room of other requests.
    (one) => one.spec.request.chain[0] === job.spec.request.chain[0] && mayStayOpen(one),
  );
  if (own.length >= mostOpen) {
    throw new Refusal("rate_limited", `${mostOpen} of your requests are waiting already`);
  }
  if (isUnattended(job) && own.filter(isUnattended).length >= MOST_UNATTENDED) {
    throw new Refusal("rate_limited", `${MOST_UNATTENDED} of your missions and waits are running`);
  }
}

function isUnattended({ plan }: Job): boolean {
  return isHarmless(plan) && (!!plan.mission || plan.tools.some(({ waits }) => waits === true));
}

import { Refusal } from "./problem.js";

/** For a call that left the box and got no answer. It is never sent again: it may have acted. */
export function unknownResult(cause: unknown): Refusal {
  return new Refusal("interrupted", `it was sent, and may or may not have taken effect (${cause})`);
}

import { getPriority, setPriority } from "node:os";

const NICE = -10;
const BACKGROUND = 5;

/** Puts this process ahead of the model and the hub, where the system allows it. */
export function raisePriority(): void {
  try {
    setPriority(NICE);
  } catch {
    // It needs LimitNICE or CAP_SYS_NICE. The watchdogs hold without it.
  }
}

/** Puts the calling thread behind the others. On Linux each thread has a priority of its own. */
export function lowerPriority(): void {
  setPriority(Math.max(getPriority(), BACKGROUND));
}

import { getPriority, setPriority } from "node:os";

const NICE = -10;

/** Puts this process ahead of the model and the hub, where the system allows it. */
export function raisePriority(stepsBehind = 0): void {
  try {
    setPriority(NICE + stepsBehind);
  } catch {
    // It needs LimitNICE or CAP_SYS_NICE. The watchdogs hold without it.
  }
}

/** Gives up the raised priority, for the calling thread alone. On Linux each thread has a priority of its own. */
export function lowerPriority(): void {
  setPriority(Math.max(getPriority(), 0));
}

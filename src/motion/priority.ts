import { setPriority } from "node:os";

const NICE = -10;

/** Puts this process ahead of the model and the hub, where the system allows it. */
export function raisePriority(): void {
  try {
    setPriority(NICE);
  } catch {
    // It needs LimitNICE or CAP_SYS_NICE. The watchdogs hold without it.
  }
}

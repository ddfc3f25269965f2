// The timing budget for the promise that a silence stops the base within 300 ms.

/** How long the hub's lease on a step lasts. It renews the lease every RENEW_MS. */
export const LEASE_MS = 220;
export const RENEW_MS = 40;
/** The brake process sends zero when the motion process has been silent for this long. */
export const BRAKE_MS = 200;
/** The guard runs at least this often while anything moves. */
export const TICK_MS = 50;
export const IDLE_TICK_MS = 200;
/** A step resumes by itself after a silence of up to this long. */
export const HICCUP_MS = 3000;
/** A process that is silent for this long is killed, so that a new one can take its place. */
export const HUNG_MS = 3000;

/**
 * An action server may start a goal after it has answered the cancel. So the base is watched, and
 * the cancel repeated, for this long.
 */
export const CANCEL_WATCH_MS = 1500;
export const CANCEL_EVERY_MS = 250;

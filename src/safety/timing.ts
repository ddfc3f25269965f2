// The budget behind "a zero within 300 ms". All are in milliseconds.

/** The hub's lease on a step, and how often it renews it. */
export const LEASE_MS = 220;
export const RENEW_MS = 40;
/** The brake acts this long after the motion process last spoke. */
export const BRAKE_MS = 200;
/** The guard runs at least this often while anything moves. */
export const TICK_MS = 50;
export const IDLE_TICK_MS = 200;
/** A step goes on after a silence of up to this long. */
export const HICCUP_MS = 3000;
/** A process that is silent for this long is killed, so that a new one can take its place. */
export const HUNG_MS = 3000;

/** A goal may begin after its cancel was answered. It is looked out for, and cancelled, this long. */
export const CANCEL_WATCH_MS = 1500;
export const CANCEL_EVERY_MS = 250;

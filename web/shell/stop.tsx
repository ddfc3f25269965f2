import { effect, signal } from "@preact/signals";
import { type CallFailure, call } from "../api.js";
import { connect } from "../connection.js";
import { connection, isLive, me, pushed } from "../state.js";

const TIMEOUT_MS = 1500;
const RETRY_MS = 300;

/** Counts presses, so that an open question about releasing can close at each. */
export const stopPresses = signal(0);
/** The last press has not reached the gateway. It stays set until a stop is known to hold. */
const undelivered = signal(false);
const trying = signal(false);

effect(() => {
  if (isLive() && pushed.headline.value?.latched && !trying.value) undelivered.value = false;
});

/** It tries until it gets through, connected or not: a late stop is better than none. */
export async function stop(): Promise<void> {
  stopPresses.value++;
  if (trying.value) return;
  trying.value = true;
  do {
    const failure = await call("POST", "/stop", {}, TIMEOUT_MS).then(
      () => undefined,
      (failure: CallFailure) => failure,
    );
    undelivered.value = !!failure;
    // The login has ended, or another tab has replaced it. Connecting again finds out which.
    if (failure?.status === 401 || failure?.status === 403) await connect();
    if (failure) await new Promise((resume) => setTimeout(resume, RETRY_MS));
  } while (undelivered.value && connection.value !== "loggedOut");
  trying.value = false;
}

// The press that found the login ended is sent again as soon as somebody has logged in.
effect(() => {
  if (me.value && undelivered.peek()) queueMicrotask(stop);
});

addEventListener(
  "keydown",
  ({ key, isComposing }) => {
    // On a first login form, Esc is for the password manager.
    const isFirstLogin = connection.value === "loggedOut" && !me.value;
    if (key === "Escape" && !isComposing && !isFirstLogin) void stop();
  },
  { capture: true },
);

// It acts on the press itself, since a finger that slips off makes no click.
export const StopButton = () => (
  <button id="stop" type="button" aria-keyshortcuts="Escape" onPointerDown={stop} onClick={stop}>
    Stop
  </button>
);

/** What to say of a stop that has not got through. */
export function stopWarning(): string | undefined {
  if (!undelivered.value) return undefined;
  const next =
    connection.value === "loggedOut"
      ? "Your login has ended. Logging in sends the stop."
      : "Still trying…";
  return `THE STOP HAS NOT GOT THROUGH. Use the hardware stop. ${next}`;
}

/** For the login form, which has no status bar. */
export function StopAlarm() {
  const warning = stopWarning();
  return warning ? (
    <p id="stop-alarm" class="alarm" role="alert">
      {warning}
    </p>
  ) : null;
}

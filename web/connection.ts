import { batch, type Signal } from "@preact/signals";
import type { Login } from "../src/http/auth.js";
import type { Beat, Ending, FeedEvent, WaitingNews } from "../src/http/page/feed.js";
import { CallFailure, call } from "./api.js";
import { type Connection, connection, me, pushed } from "./state.js";

/** The gateway beats every 500 ms. */
const LOST_MS = 1500;
const GIVE_UP_MS = 5000;
const RETRY_MS = 1000;

let source: EventSource | undefined;
let lostTimer: number | undefined;
let retryTimer: number | undefined;
/** Counts attempts, so that one that was overtaken does nothing. */
let attempts = 0;
let hearWaiting: (news: WaitingNews) => void;

/** The inbox gets changes rather than a whole state, so it must hear each one. */
export function onWaitingNews(listener: typeof hearWaiting): void {
  hearWaiting = listener;
}

function retryIn(milliseconds: number): void {
  clearTimeout(retryTimer);
  retryTimer = window.setTimeout(connect, milliseconds);
}

function countAsLostIn(milliseconds: number): void {
  clearTimeout(lostTimer);
  lostTimer = window.setTimeout(() => (connection.value = "lost"), milliseconds);
}

export function disconnect(state: Connection): void {
  attempts++;
  source?.close();
  clearTimeout(lostTimer);
  clearTimeout(retryTimer);
  connection.value = state;
}

function lose(): void {
  disconnect("lost");
  retryIn(RETRY_MS);
}

/** Finds out who is logged in, then follows the gateway's events for as long as that lasts. */
export async function connect(): Promise<void> {
  disconnect(connection.peek() === "lost" ? "lost" : "connecting");
  const attempt = attempts;
  const login = await call<Login>("GET", "/login", undefined, GIVE_UP_MS).catch(
    (failure: CallFailure) => failure,
  );
  if (attempt !== attempts) return;
  if (login instanceof CallFailure) return login.status === 401 ? disconnect("loggedOut") : lose();
  me.value = login;
  listen();
}

const ENDINGS: Record<Ending, () => unknown> = {
  failed: lose,
  displaced: () => disconnect("displaced"),
  // Another tab may have logged in anew.
  loggedOut: connect,
};

function listen(): void {
  let leastDelay = Number.POSITIVE_INFINITY;
  const hearBeat = ({ monotonic }: Beat) => {
    // On a choked link the beats keep coming, but later and later. Old news is no connection.
    const delay = performance.now() - monotonic;
    leastDelay = Math.min(leastDelay, delay);
    const freshFor = LOST_MS - (delay - leastDelay);
    if (freshFor <= 0) return;
    connection.value = "live";
    countAsLostIn(freshFor);
    retryIn(GIVE_UP_MS);
  };
  const hear = ([part, value]: FeedEvent) => {
    if (part === "end") return ENDINGS[value]();
    if (part === "waiting") return hearWaiting(value);
    if (part === "beat") hearBeat(value);
    // A gateway that was upgraded under an open page may send parts that this page does not know.
    const known: Signal<unknown> | undefined = pushed[part];
    if (known) known.value = value;
  };
  retryIn(GIVE_UP_MS);
  countAsLostIn(GIVE_UP_MS / 2);
  source = new EventSource("api/events");
  source.onerror = lose;
  source.onmessage = ({ data }) => batch(() => hear(JSON.parse(data)));
}

// A hidden tab's timers are slow, and a displaced one waits until it is wanted.
for (const event of ["visibilitychange", "pointerdown", "keydown"]) {
  document.addEventListener(event, () => {
    const wakes = event === "visibilitychange" && connection.value === "lost";
    if (!document.hidden && (wakes || connection.value === "displaced")) void connect();
  });
}

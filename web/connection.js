import { call } from "./api.js";
import { set, state } from "./state.js";

/** The gateway beats every 500 ms. */
const LOST_MS = 1500;
const GIVE_UP_MS = 5000;
const RETRY_MS = 1000;

let source;
let lostTimer;
let retryTimer;
/** Counts attempts, so that one that was overtaken does nothing. */
let attempts = 0;

function setConnection(connection) {
  if (state.connection !== connection) set("connection", connection);
}

function retryIn(milliseconds) {
  clearTimeout(retryTimer);
  retryTimer = setTimeout(connect, milliseconds);
}

export function disconnect(connection) {
  attempts++;
  source?.close();
  clearTimeout(lostTimer);
  clearTimeout(retryTimer);
  setConnection(connection);
}

function lose() {
  disconnect("lost");
  retryIn(RETRY_MS);
}

/** Finds out who is logged in, then follows the gateway's events for as long as that lasts. */
export async function connect() {
  disconnect(state.connection === "lost" ? "lost" : "connecting");
  const attempt = attempts;
  const me = await call("GET", "/login", undefined, GIVE_UP_MS).catch((error) => error);
  if (attempt !== attempts) return;
  if (me.status === 401) return disconnect("loggedOut");
  if (me instanceof Error) return lose();
  set("me", me);
  listen();
}

const ENDINGS = {
  failed: lose,
  displaced: () => disconnect("displaced"),
  // Another tab may have logged in anew.
  loggedOut: connect,
};

function listen() {
  let leastDelay = Number.POSITIVE_INFINITY;
  const hearBeat = ({ monotonic }) => {
    // On a choked link the beats keep coming, but later and later. Old news is no connection.
    const delay = performance.now() - monotonic;
    leastDelay = Math.min(leastDelay, delay);
    const freshFor = LOST_MS - (delay - leastDelay);
    if (freshFor <= 0) return;
    setConnection("live");
    clearTimeout(lostTimer);
    lostTimer = setTimeout(() => setConnection("lost"), freshFor);
    retryIn(GIVE_UP_MS);
  };
  retryIn(GIVE_UP_MS);
  lostTimer = setTimeout(() => setConnection("lost"), GIVE_UP_MS / 2);
  source = new EventSource("api/events");
  source.onerror = lose;
  source.onmessage = ({ data }) => {
    const [part, value] = JSON.parse(data);
    if (part === "end") return ENDINGS[value]();
    if (part === "beat") hearBeat(value);
    set(part, value);
  };
}

// A hidden tab's timers are slow, and a displaced one waits until it is wanted.
for (const event of ["visibilitychange", "pointerdown", "keydown"]) {
  document.addEventListener(event, () => {
    const wakes = event === "visibilitychange" && state.connection === "lost";
    if (!document.hidden && (wakes || state.connection === "displaced")) connect();
  });
}

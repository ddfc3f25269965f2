import { act, call } from "./api.js";
import { $, setText } from "./dom.js";
import { hasRole, isLive, on, state } from "./state.js";
import { sentence } from "./words.js";

const STOP_TIMEOUT_MS = 1500;
const STOP_RETRY_MS = 300;

const STATES = {
  ready: ["Ready", "good"],
  moving: ["Moving", "busy"],
  mission: ["On a mission", "busy"],
  charging: ["Charging", "busy"],
  held: ["Held back", "warn"],
  unable: ["Cannot move", "warn"],
  stopping: ["Stopping…", "warn"],
  stopped: ["Stopped", "bad"],
};

const ALARMS = {
  lost: "Connection lost. What you see is out of date. Reconnecting…",
  displaced: "The page is open in too many tabs. Tap to use it here.",
};

/** Set from a press of stop until the gateway has confirmed it. */
let stopping;

function show() {
  const { headline, connection } = state;
  const known = isLive() && headline;
  const [word, tone] = known ? STATES[headline.state] : ["No connection", "warn"];
  $("bar").dataset.tone = tone;
  setText($("state"), word);
  setText($("why"), known ? sentence(headline.why) : "The robot may be moving.");
  const undelivered = "THE STOP HAS NOT GOT THROUGH. Use the hardware stop. Still trying…";
  setText($("alarm"), stopping?.failed ? undelivered : (ALARMS[connection] ?? ""));
  $("release").hidden = !(known && headline.latched && hasRole("operator"));
  // Someone else's stop closes the question, so that nobody releases a stop they have not seen.
  const stoppedBy = `Stopped by ${headline?.stoppedBy}.`;
  if ($("release").hidden || $("stopped-by").textContent !== stoppedBy)
    $("confirm-release").hidden = true;
  setText($("stopped-by"), stoppedBy);
}

/** It tries until it gets through, connected or not: a late stop is better than none. */
async function stop() {
  $("confirm-release").hidden = true;
  if (stopping) return;
  stopping = { failed: false };
  while (state.connection !== "loggedOut") {
    if (await call("POST", "/stop", {}, STOP_TIMEOUT_MS).catch(() => false)) break;
    stopping.failed = true;
    show();
    await new Promise((resume) => setTimeout(resume, STOP_RETRY_MS));
  }
  stopping = undefined;
  show();
}

// A long reason scrolls, also by keyboard, since the bar never grows.
$("why").tabIndex = 0;
on(["headline", "connection", "me"], show);
on(["site"], () => setText($("robot-name"), state.site.robot));

// On the press itself, since a finger that slips off makes no click.
$("stop").onpointerdown = stop;
$("stop").onclick = stop;
addEventListener(
  "keydown",
  ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing) stop();
  },
  { capture: true },
);

$("release").onclick = () => {
  $("confirm-release").hidden = false;
  $("keep-stopped").focus();
};
$("keep-stopped").onclick = () => {
  $("confirm-release").hidden = true;
  $("release").focus();
};
$("really-release").onclick = () => {
  $("confirm-release").hidden = true;
  act("POST", "/release");
};

import { call } from "../api.js";
import { $, toast } from "../dom.js";
import { on } from "../state.js";
import { sentence } from "../words.js";

/** The gateway stops the robot if it misses about three of these. */
const REPORT_MS = 100;
const TIMEOUT_MS = 1000;

let press;

async function hold(button) {
  if (press) return;
  // crypto.randomUUID is missing on plain HTTP.
  const own = { button, path: `/jog/${crypto.getRandomValues(new Uint32Array(3)).join("-")}` };
  press = own;
  button.classList.add("held");
  try {
    // One report at a time, so that none can queue up and move the robot after the finger has left.
    while (press === own) {
      const pause = new Promise((resume) => setTimeout(resume, REPORT_MS));
      await call("PUT", own.path, { direction: button.dataset.jog }, TIMEOUT_MS);
      await pause;
    }
  } catch (error) {
    if (press !== own) return;
    toast(`The jog ended. ${sentence(error.message)}`);
    letGo();
  }
}

function letGo() {
  if (!press) return;
  const { button, path } = press;
  press = undefined;
  button.classList.remove("held");
  // If this is lost, the silence stops the robot.
  call("DELETE", path).catch(() => {});
}

for (const button of $("jog").children) {
  button.onpointerdown = (event) => {
    // A finger is captured by default, and could then slide off without letting go.
    button.releasePointerCapture(event.pointerId);
    if (event.button === 0 && !button.matches(":disabled")) hold(button);
  };
  button.onkeydown = ({ key, repeat }) => {
    if (!repeat && (key === " " || key === "Enter")) hold(button);
  };
  for (const end of ["pointerleave", "blur"]) {
    button.addEventListener(end, () => press?.button === button && letGo());
  }
  button.oncontextmenu = (event) => event.preventDefault();
}
for (const end of ["pointerup", "pointercancel", "keyup", "blur", "visibilitychange"]) {
  addEventListener(end, letGo);
}
on(["connection", "panel"], letGo);

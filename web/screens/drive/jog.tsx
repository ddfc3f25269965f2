import { effect, signal, untracked } from "@preact/signals";
import type { jogDirections } from "../../../src/gateway/jog.js";
import { call, reasonOf } from "../../api.js";
import { connection, may, panel } from "../../state.js";
import { toast } from "../../ui/toast.js";

type Direction = (typeof jogDirections)[number];

/** The gateway stops the robot if it misses about three of these. */
const REPORT_MS = 100;
const TIMEOUT_MS = 1000;
const BUTTONS: [Direction, string][] = [
  ["left", "↶ Left"],
  ["forward", "↑ Forward"],
  ["back", "↓ Back"],
  ["right", "↷ Right"],
];

const press = signal<{ direction: Direction; path: string }>();

async function hold(direction: Direction): Promise<void> {
  if (press.value || !may("operator")) return;
  // crypto.randomUUID is missing on plain HTTP.
  const own = { direction, path: `/jog/${crypto.getRandomValues(new Uint32Array(3)).join("-")}` };
  press.value = own;
  try {
    // One report at a time, so that none can queue up and move the robot after the finger has left.
    while (press.value === own) {
      const pause = new Promise((resume) => setTimeout(resume, REPORT_MS));
      await call("PUT", own.path, { direction }, TIMEOUT_MS);
      await pause;
    }
  } catch (error) {
    if (press.value !== own) return;
    toast(`The jog ended. ${reasonOf(error)}`);
    letGo();
  }
}

function letGo(): void {
  if (!press.value) return;
  const { path } = press.value;
  press.value = undefined;
  // If this is lost, the silence stops the robot.
  call("DELETE", path).catch(() => {});
}

for (const end of ["pointerup", "pointercancel", "keyup", "blur", "visibilitychange"]) {
  addEventListener(end, letGo);
}
// Any change of the connection or of the screen ends a jog.
effect(() => {
  if (connection.value && panel.value) untracked(letGo);
});

function JogButton({ direction, text }: { direction: Direction; text: string }) {
  const leave = () => press.value?.direction === direction && letGo();
  return (
    <button
      type="button"
      class={press.value?.direction === direction ? "held" : undefined}
      aria-label={`Jog ${direction}`}
      onPointerDown={(event) => {
        // A finger is captured by default, and could then slide off without letting go.
        event.currentTarget.releasePointerCapture(event.pointerId);
        if (event.button === 0) void hold(direction);
      }}
      onKeyDown={({ key, repeat }) => {
        if (!repeat && (key === " " || key === "Enter")) void hold(direction);
      }}
      onPointerLeave={leave}
      onBlur={leave}
      onContextMenu={(event) => event.preventDefault()}
    >
      {text}
    </button>
  );
}

export const Jog = () => (
  <div id="jog">
    <p class="muted">Hold to jog. The guard still applies.</p>
    {BUTTONS.map(([direction, text]) => (
      <JogButton key={direction} direction={direction} text={text} />
    ))}
  </div>
);

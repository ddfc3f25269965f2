import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Headline } from "../../src/http/page/headline.js";
import { act } from "../api.js";
import { type Connection, connection, isLive, may, pushed } from "../state.js";
import { Action, Button } from "../ui/actions.js";
import { sentence, type Tone } from "../words.js";
import { SpentLinkNotice } from "./login.js";
import { StopButton, stopPresses, stopWarning } from "./stop.js";

const STATES: Record<Headline["state"], [string, Tone]> = {
  ready: ["Ready", "good"],
  moving: ["Moving", "busy"],
  mission: ["On a mission", "busy"],
  charging: ["Charging", "busy"],
  held: ["Held back", "warn"],
  unable: ["Cannot move", "warn"],
  stopping: ["Stopping…", "warn"],
  stopped: ["Stopped", "bad"],
};

const ALARMS: Partial<Record<Connection, string>> = {
  lost: "Connection lost. What you see is out of date. Reconnecting…",
  displaced: "The page is open in too many tabs. Tap to use it here.",
};

/** The bar never grows, so a reason that does not fit gets a button that shows it whole. */
function Reason({ text }: { text: string }) {
  const line = useRef<HTMLParagraphElement>(null);
  const [isCut, isOpen] = [useSignal(false), useSignal(false)];
  useLayoutEffect(() => {
    const node = line.current as HTMLElement;
    const observer = new ResizeObserver(() => {
      isCut.value = node.scrollHeight > node.clientHeight;
      if (!isCut.value) isOpen.value = false;
    });
    observer.observe(node);
    return () => observer.disconnect();
  }, [text]);
  return (
    <div id="reason" class="row">
      <p id="why" ref={line}>
        {text}
      </p>
      {isCut.value && (
        <Button class="quiet" onPress={() => (isOpen.value = !isOpen.value)}>
          {isOpen.value ? "Less" : "More"}
        </Button>
      )}
      {isOpen.value && <p class="box popover">{text}</p>}
    </div>
  );
}

function Release({ stoppedBy }: { stoppedBy: string }) {
  const isAsking = useSignal(false);
  const focus = (id: string) => document.getElementById(id)?.focus();
  useLayoutEffect(() => {
    if (isAsking.value) focus("keep-stopped");
  }, [isAsking.value]);
  const stay = () => {
    isAsking.value = false;
    focus("release");
  };
  const release = () => {
    isAsking.value = false;
    return act("POST", "/release");
  };
  return (
    <>
      <Button id="release" onPress={() => (isAsking.value = true)}>
        Release…
      </Button>
      {isAsking.value && (
        <div id="confirm-release" class="box popover">
          <p>
            Stopped by {stoppedBy}. <strong>Is the robot's way clear?</strong> Agents can move it
            again, some under standing grants. Nothing that the stop ended will resume.
          </p>
          <div class="row">
            <Button id="keep-stopped" onPress={stay}>
              Stay stopped
            </Button>
            <Action class="primary" onPress={release}>
              Release now
            </Action>
          </div>
        </div>
      )}
    </>
  );
}

export function StatusBar() {
  const headline = isLive() ? pushed.headline.value : undefined;
  const [word, tone] = headline ? STATES[headline.state] : ["No connection", "warn"];
  const stoppedBy = headline?.stoppedBy ?? "";
  return (
    <header id="bar" data-tone={tone}>
      <h1>
        <img src="icon.svg" alt="" width="32" height="32" />{" "}
        <span id="robot-name">{pushed.site.value?.robot ?? "Interlock"}</span>
      </h1>
      <strong id="state" role="status">
        {word}
      </strong>
      <Reason text={headline ? sentence(headline.why) : "The robot may be moving."} />
      {headline?.latched && may("operator") && (
        // Another stop closes the question, so that nobody releases a stop they have not seen.
        <Release key={`${stopPresses.value} ${stoppedBy}`} stoppedBy={stoppedBy} />
      )}
      <StopButton />
      <SpentLinkNotice />
      <p id="alarm" class="alarm" role="alert">
        {stopWarning() ?? ALARMS[connection.value]}
      </p>
    </header>
  );
}

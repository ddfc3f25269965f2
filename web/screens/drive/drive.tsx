import "./drive.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { hasRole } from "../../state.js";
import { Needs } from "../../ui/actions.js";
import type { Screen } from "../../ui/screen.js";
import { Camera } from "./camera.js";
import { Composer, Conversation } from "./conversation.js";
import { Jog } from "./jog.js";

/** Keeps the end of the conversation in view, unless the reader has scrolled away from it. */
function useStickToEnd() {
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const node = scroller.current as HTMLElement;
    let [isAtEnd, lastTop] = [true, 0];
    node.onscroll = () => {
      if (node.scrollHeight - node.scrollTop - node.clientHeight < 24) isAtEnd = true;
      else if (node.scrollTop < lastTop) isAtEnd = false;
      lastTop = node.scrollTop;
    };
    const toEnd = () => node.scrollTo(0, node.scrollHeight);
    const observer = new ResizeObserver(() => isAtEnd && toEnd());
    for (const part of [node, ...node.children]) observer.observe(part);
    // Whoever sends something wants to see the answer.
    document.getElementById("drive")?.addEventListener("submit", toEnd);
    return () => observer.disconnect();
  }, []);
  return scroller;
}

const Drive = () => (
  <>
    <div id="talk">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div id="talk-scroll" ref={useStickToEnd()} tabIndex={0}>
        <Conversation />
      </div>
      {hasRole("operator") && <Camera />}
    </div>
    <Needs id="controls" least="operator" label="Drive">
      <Composer />
      <Jog />
    </Needs>
  </>
);

export const drive: Screen = {
  id: "drive",
  title: "Drive",
  icon: "M10 3l6 14-6-3-6 3z",
  Panel: Drive,
  withMap: true,
};

import { effect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { SCREENS } from "../screens.js";
import { panel } from "../state.js";
import { Contained } from "../ui/contained.js";
import { Icon } from "../ui/icon.js";
import type { Screen } from "../ui/screen.js";

effect(() => {
  const open = SCREENS.find(({ id }) => id === panel.value);
  document.body.classList.toggle("with-map", !!open?.withMap);
});

function Tab({ screen: { id, title, icon, badge }, index }: { screen: Screen; index: number }) {
  const isOpen = panel.value === id;
  const moveOn = ({ key }: KeyboardEvent) => {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
    const next = target !== undefined && SCREENS.at(target % SCREENS.length);
    if (!next) return;
    panel.value = next.id;
    document.getElementById(`tab-${next.id}`)?.focus();
  };
  return (
    <button
      type="button"
      role="tab"
      id={`tab-${id}`}
      aria-controls={id}
      aria-selected={isOpen}
      tabIndex={isOpen ? 0 : -1}
      onClick={() => (panel.value = id)}
      onKeyDown={moveOn}
    >
      <Icon path={icon} />
      {title} <span class="badge">{badge?.() || null}</span>
    </button>
  );
}

export const Tabs = () => (
  <div id="tabs" role="tablist" aria-label="Panels">
    {SCREENS.map((screen, index) => (
      <Tab key={screen.id} screen={screen} index={index} />
    ))}
  </div>
);

function TabPanel({ screen: { id, Panel } }: { screen: Screen }) {
  const isOpen = panel.value === id;
  const wasOpened = useRef(false);
  wasOpened.current ||= isOpen;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section id={id} role="tabpanel" aria-labelledby={`tab-${id}`} tabIndex={0} hidden={!isOpen}>
      <Contained>{wasOpened.current && <Panel />}</Contained>
    </section>
  );
}

export const Panels = () => (
  <>
    {SCREENS.map((screen) => (
      <TabPanel key={screen.id} screen={screen} />
    ))}
  </>
);

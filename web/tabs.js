import { $ } from "./dom.js";
import { on, set, state } from "./state.js";

const tabs = [...$("tabs").children];
const panelOf = (tab) => tab.getAttribute("aria-controls");

on(["panel"], () => {
  document.body.dataset.panel = state.panel;
  for (const tab of tabs) {
    const chosen = panelOf(tab) === state.panel;
    tab.setAttribute("aria-selected", chosen);
    tab.tabIndex = chosen ? 0 : -1;
    $(panelOf(tab)).hidden = !chosen;
  }
});

for (const [index, tab] of tabs.entries()) {
  // So that the keyboard can scroll a panel that has no control in view.
  $(panelOf(tab)).tabIndex = 0;
  tab.onclick = () => set("panel", panelOf(tab));
  tab.onkeydown = ({ key }) => {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
    if (target === undefined) return;
    const next = tabs.at(target % tabs.length);
    next.focus();
    next.click();
  };
}

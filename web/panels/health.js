import { $, fill, row, setText, tag } from "../dom.js";
import { on, state } from "../state.js";

const checkRow = ({ name, ok, detail }) =>
  row(name, detail, ok ? tag("ok", "good") : tag("fault", "bad"));

const modelRow = ({ state, detail }) =>
  row(detail, "", tag(state, state === "ready" ? "good" : "warn"));

on(["health"], () => {
  const { box, model, sensors, battery } = state.health;
  const charge = battery === null ? [] : [{ charge: `${Math.round(battery * 100)} %` }];
  fill($("sensors"), [...sensors, ...charge], (reading) =>
    reading.charge ? row("Battery charge", "", tag(reading.charge)) : checkRow(reading),
  );
  fill($("model"), [model], modelRow);
  fill($("box"), box, checkRow);
  setText($("faults"), [...sensors, ...box].filter(({ ok }) => !ok).length || "");
});

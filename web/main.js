// Each module wires its own part of index.html to the state.
import "./inbox/alerts.js";
import "./inbox/inbox.js";
import "./map/map.js";
import "./panels/audit.js";
import "./panels/drive.js";
import "./panels/health.js";
import "./panels/jog.js";
import "./panels/site.js";
import "./panels/tasks.js";
import "./panels/team.js";
import "./status-bar.js";
import "./tabs.js";
import { start } from "./login.js";
import { hasRole, isLive, on, set, state } from "./state.js";

// Nothing but the stop is offered on the strength of an old picture.
on(["connection", "me"], () => {
  document.body.dataset.connection = state.connection;
  for (const controls of document.querySelectorAll("[data-needs]")) {
    controls.disabled = !isLive() || !hasRole(controls.dataset.needs);
  }
});

set("panel", "inbox");
start();

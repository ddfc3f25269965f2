import { act, call } from "./api.js";
import { connect, disconnect } from "./connection.js";
import { $, onSubmit, setText } from "./dom.js";
import { on, state } from "./state.js";
import { sentence } from "./words.js";

async function logIn(credentials) {
  try {
    await call("POST", "/login", credentials);
    setText($("login-problem"), "");
    $("login-form").reset();
  } catch (error) {
    setText($("login-problem"), sentence(error.message));
  }
  // After a spent link too, since this browser may be the one that used it.
  await connect();
}

function takeLink() {
  const link = new URLSearchParams(location.hash.slice(1)).get("login");
  if (link === null) return false;
  history.replaceState(null, "", location.pathname);
  logIn({ link });
  return true;
}

export function start() {
  if (!takeLink()) connect();
}

on(["connection", "me"], () => {
  const { connection, me } = state;
  if (connection === "connecting") return;
  const out = connection === "loggedOut";
  if (out && !$("app").hidden) setText($("login-problem"), "You are logged out.");
  $("login").hidden = !out;
  $("app").hidden = out;
  if (me) setText($("me"), `Logged in as ${me.name} (${me.role})`);
});

onSubmit($("login-form"), logIn);
addEventListener("hashchange", takeLink);
$("log-out").onclick = async () => {
  if (!(await act("DELETE", "/login"))) return;
  disconnect("loggedOut");
  // Leaves nothing in the document for the next person at this browser.
  location.reload();
};

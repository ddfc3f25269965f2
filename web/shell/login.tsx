import { effect, signal } from "@preact/signals";
import { act, call, reasonOf } from "../api.js";
import { connect, disconnect } from "../connection.js";
import { connection, me } from "../state.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { StopAlarm } from "./stop.js";

const problem = signal("");
/** Why a login link did not work, in a browser that has a login from before. */
const linkProblem = signal("");

effect(() => {
  if (connection.value === "loggedOut" && me.peek() && !problem.peek()) {
    problem.value = "You are logged out.";
  }
  if (connection.value === "loggedOut") linkProblem.value = "";
  if (connection.value === "live") problem.value = "";
});

async function logIn(credentials: { token: string } | { link: string }): Promise<void> {
  problem.value = await call("POST", "/login", credentials).then(() => "", reasonOf);
  linkProblem.value = "link" in credentials ? problem.value : "";
  // After a spent link too, since this browser may be the one that used it.
  await connect();
}

export async function logOut(): Promise<void> {
  if (!(await act("DELETE", "/login"))) return;
  disconnect("loggedOut");
  // Leaves nothing in the document for the next person at this browser.
  location.reload();
}

function takeLink(): boolean {
  const link = new URLSearchParams(location.hash.slice(1)).get("login");
  if (link === null) return false;
  history.replaceState(null, "", location.pathname);
  void logIn({ link });
  return true;
}

export function startLogin(): void {
  addEventListener("hashchange", takeLink);
  if (!takeLink()) void connect();
}

export const LoginForm = () => (
  <main id="login">
    <StopAlarm />
    <Form<"token"> class="box" onSubmit={logIn}>
      <h1>
        <img src="icon.svg" alt="" width="32" height="32" /> Interlock
      </h1>
      <label>
        Token <input name="token" type="password" autocomplete="current-password" required />
      </label>
      <Submit class="primary">Log in</Submit>
      <p id="login-problem" class="bad" role="alert">
        {problem.value}
      </p>
      <p class="muted">Until you are logged in, this page cannot stop the robot.</p>
      <p class="muted">
        On a phone, scan the code from <code>interlock operator link NAME</code> instead.
      </p>
    </Form>
  </main>
);

/** Whoever opened the link would otherwise sign under another's name without knowing it. */
export function SpentLinkNotice() {
  if (!linkProblem.value || !me.value) return null;
  const { name, role } = me.value;
  return (
    <div id="spent-link" class="box popover" role="alert">
      <p>
        <strong>{linkProblem.value}</strong> This browser is still logged in as {name} ({role}), and
        what you do here is recorded under that name.
      </p>
      <div class="row">
        <Button onPress={() => (linkProblem.value = "")}>Go on as {name}</Button>
        <Button class="primary" onPress={logOut}>
          Log out
        </Button>
      </div>
    </div>
  );
}

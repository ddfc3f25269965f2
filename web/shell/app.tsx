import { effect, signal } from "@preact/signals";
import { LiveMap } from "../map/live-map.js";
import { connection } from "../state.js";
import { Contained } from "../ui/contained.js";
import { Toast } from "../ui/toast.js";
import { LoginForm } from "./login.js";
import { StatusBar } from "./status-bar.js";
import { Panels, Tabs } from "./tabs.js";

/** A new attempt to connect leaves on show whatever was there. */
const shown = signal<"login" | "app">();

effect(() => {
  const state = connection.value;
  document.body.dataset.connection = state;
  if (state !== "connecting") shown.value = state === "loggedOut" ? "login" : "app";
});

export const App = () => (
  <>
    {shown.value === "login" && <LoginForm />}
    <div id="app" hidden={shown.value !== "app"}>
      <StatusBar />
      <main id="work">
        <Contained>
          <LiveMap />
        </Contained>
        <Tabs />
        <Panels />
      </main>
      <Toast />
    </div>
  </>
);

import { type Signal, signal } from "@preact/signals";
import type { Login } from "../src/http/auth.js";
import type { Beat } from "../src/http/page/feed.js";
import type { Views } from "../src/http/page/views.js";
import type { OperatorRole } from "../src/identity/operators.js";

export type Pushed = Views & { beat: Beat };

/** What the gateway pushes, by name. A part is undefined until it has first arrived. */
export const pushed: { [Part in keyof Pushed]: Signal<Pushed[Part] | undefined> } = {
  beat: signal(),
  headline: signal(),
  robot: signal(),
  site: signal(),
  map: signal(),
  runs: signal(),
  missions: signal(),
  goals: signal(),
  agents: signal(),
  grants: signal(),
  health: signal(),
  auditHead: signal(),
  historyChanges: signal(),
};

export type Connection = "connecting" | "live" | "lost" | "displaced" | "loggedOut";

export const connection = signal<Connection>("connecting");
export const me = signal<Login>();
/** The id of the open screen. */
export const panel = signal("inbox");

const RANKS: Record<OperatorRole, number> = { viewer: 0, operator: 1, admin: 2 };

export const isLive = () => connection.value === "live";
export const hasRole = (least: OperatorRole) => !!me.value && RANKS[me.value.role] >= RANKS[least];
/** Nothing but the stop is offered on the strength of an old picture. */
export const may = (least: OperatorRole) => isLive() && hasRole(least);

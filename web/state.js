/**
 * What the page knows. The gateway pushes most parts by name (src/http/page/views.ts). The page adds
 * `me`, `connection`, `panel`, `waitingCount`, `routes`, `picked` and `corners`.
 */
export const state = { connection: "connecting", routes: [] };

const listeners = new Map();

export function set(part, value) {
  state[part] = value;
  for (const listener of listeners.get(part) ?? []) listener();
}

/** Calls `listener` whenever one of the parts is set. */
export function on(parts, listener) {
  for (const part of parts) listeners.set(part, [...(listeners.get(part) ?? []), listener]);
}

const ROLES = ["viewer", "operator", "admin"];

export const hasRole = (least) => ROLES.indexOf(state.me?.role) >= ROLES.indexOf(least);
export const isLive = () => state.connection === "live";

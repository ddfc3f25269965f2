import type { Records } from "../identity/records.js";
import type { Role } from "../identity/roles.js";
import { Refusal } from "../protocol/problem.js";
import type { Message } from "../router/message.js";
import type { Limits } from "./tool.js";

/** The roles of all who asked, as they stand now. It refuses if one has lost its place. */
export function rolesOf(
  { chain, session }: Message,
  { roles, sessions, operators }: Records,
): Role[] {
  return chain.map((id) => {
    const role = roles.get(id);
    if (
      !role ||
      (role.type === "operator" && role.owner !== "local" && !operators.get(role.owner))
    ) {
      throw new Refusal("not_permitted", `${id} is revoked`);
    }
    if (!sessions.admits(session, id)) {
      throw new Refusal("not_a_member", `${id} is no longer in the session "${session}"`);
    }
    return role;
  });
}

/** The chain without the hub's own agents, which add no wish of their own. */
export function requestersOf(chain: Role[]): Role[] {
  return chain.filter((role) => role.type !== "service");
}

/** What a role or a grant holds a motion to. */
export interface Scope {
  zone?: string;
  maxSpeed?: number;
}

/** The limits that satisfy every one of the scopes. */
export function commonLimits(scopes: Scope[]): Limits {
  const speeds = scopes.flatMap(({ maxSpeed }) => maxSpeed ?? []);
  return {
    maxSpeed: speeds.length > 0 ? Math.min(...speeds) : undefined,
    zones: [...new Set(scopes.flatMap(({ zone }) => zone ?? []))],
  };
}

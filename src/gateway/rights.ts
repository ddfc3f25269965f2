import type { Records } from "../identity/records.js";
import type { Role } from "../identity/roles.js";
import { Refusal } from "../protocol/problem.js";
import type { Message } from "../router/message.js";
import type { Limits } from "./tool.js";

/**
 * The current roles of everyone in a request's chain. It refuses if one of them has been revoked or
 * has left the session.
 */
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

/** The chain without the hub's own agents, which only pass on what others asked for. */
export function requestersOf(chain: Role[]): Role[] {
  return chain.filter((role) => role.type !== "service");
}

/** The limits that a role or a grant puts on motion. */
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

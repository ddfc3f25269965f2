// The wording of the history's lines for stops, jogs, charging and whatever else is not a job.
import type { Roles } from "../identity/roles.js";
import type { HistoryRecord } from "../protocol/history.js";
import type { Problem } from "../protocol/problem.js";
import { listInWords, nameOf } from "../protocol/quote.js";
import type { Ending, NewLine } from "./history.js";

/** The chain of who asked, without the hub's own agents. */
export function askersOf(chain: string[], roles: Pick<Roles, "get">): HistoryRecord["askers"] {
  return chain.flatMap((id) => {
    const role = roles.get(id);
    return role?.type === "service" ? [] : { id, owner: role?.owner };
  });
}

export const stopLine = (by: string): NewLine => ({
  kind: "stop",
  askers: [{ id: by }],
  what: "stopped the robot",
  outcome: "stopped",
});

export const releaseLine = (by: string, stoppers: string[]): NewLine => ({
  kind: "release",
  askers: [{ id: by }],
  what: `released the stop${stoppers.length > 0 ? ` of ${listInWords(stoppers.map(nameOf))}` : ""}`,
});

export const jogLine = (by: string, direction: string): NewLine => ({
  kind: "jog",
  askers: [{ id: by }],
  what: `jogged the robot ${direction}`,
});

/** Letting go of the button is how a jog succeeds. */
export const jogEnding = (problem: Problem): Ending =>
  problem.code === "cancelled" ? {} : problem;

export const chargingLine = (place: string): NewLine => ({
  kind: "charging",
  askers: [],
  what: `the battery was low, so the gateway sent the robot to charge at ${place}`,
});

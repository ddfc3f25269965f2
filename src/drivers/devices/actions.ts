import type { Config } from "../../config/schema.js";
import type { OwnTool } from "../../config/sections/own-tools.js";

const distinct = (names: (string | undefined)[]) => [
  ...new Set(names.flatMap((name) => name ?? [])),
];

/** A tool's action, and the one to which a relay passes its goals. */
export const actionsOf = ({ ros }: OwnTool) => distinct([ros?.action, ros?.relayedTo]);

/** A goal outlives the process that sent it, so the brake cancels those on these actions. */
export function actionsToCancel({ arm, tools }: Pick<Config, "arm" | "tools">): string[] {
  return distinct([arm?.action, ...Object.values(tools).map(({ ros }) => ros?.action)]);
}

/** A relay may deliver a goal to these after it was cancelled, so one cancel is not enough. */
export function relayedActions({ tools }: Pick<Config, "tools">): string[] {
  return distinct(Object.values(tools).map(({ ros }) => ros?.relayedTo));
}

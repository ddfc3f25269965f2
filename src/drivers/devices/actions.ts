import type { Config } from "../../config/schema.js";

/** A goal outlives the process that sent it, so the brake cancels those on these actions. */
export function actionsToCancel({ arm, tools }: Pick<Config, "arm" | "tools">): string[] {
  const names = [arm?.action, ...Object.values(tools).map(({ ros }) => ros?.action)];
  return [...new Set(names.flatMap((name) => name ?? []))];
}

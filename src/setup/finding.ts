import { type Finding, failed, passed } from "../protocol/finding.js";
import { attempt } from "./survey.js";

export const asWarning = (finding: Finding): Finding => ({ ...finding, ok: true });

/** Passes with what `check` returns, and fails with what it throws. */
export function tried(name: string, fix: string, check: () => string): Finding {
  const { value, cause } = attempt(check);
  return cause === undefined ? passed(name, value) : failed(name, cause, fix);
}

/** Ends a fix with what the graph offers in place of what was configured. */
export function orUse(setting: string, candidates: string[]): string {
  const seen = candidates.length > 0 ? `; the graph has ${candidates.slice(0, 8).join(", ")}` : "";
  return `or correct ${setting}${seen}`;
}

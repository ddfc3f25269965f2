import * as z from "zod";
import { codes, type Problem } from "../../protocol/problem.js";
import { fieldAt } from "../../protocol/template.js";
import type { Message } from "../../router/message.js";
import { excerpt } from "../text.js";

const verdictSchema = z
  .object({
    approved: z.boolean(),
    reasons: z.union([z.string(), z.array(z.string())]).default([]),
  })
  .transform(({ approved, reasons }) => ({ approved, reasons: [reasons].flat() }));

export function verdictOf(value: unknown) {
  return verdictSchema.safeParse(value).data;
}

/** What a final says: a value, or why there is none. */
export function readReply({
  type,
  body,
  from,
}: Message): { value: unknown } | { problem: Problem } {
  if (type !== "error" && type !== "tool.result") return { value: body };
  if (type === "tool.result" && fieldAt(body, "outcome") === "succeeded") {
    return { value: fieldAt(body, "result") ?? null };
  }
  const code = codes.find((known) => known === fieldAt(body, "code")) ?? "tool_failed";
  const reason = excerpt(fieldAt(body, "reason") ?? "no reason given", 500);
  return { problem: { code, reason: from === "gateway" ? reason : `${from}: ${reason}` } };
}

/** What a request had to show when it failed: a mission's variables, or the ended steps' results. */
export function gatheredBy({ body }: Message): unknown {
  return fieldAt(body, "gathered") ?? fieldAt(body, "results");
}

/** Whether the gateway refused the steps for a cause that may pass, and so ran none of them. */
export function isWorthRetrying({ body }: Message): boolean {
  const passing = ["device_busy", "sensor_fault", "not_localized", "unavailable", "rate_limited"];
  return fieldAt(body, "outcome") === "refused" && passing.includes(`${fieldAt(body, "code")}`);
}

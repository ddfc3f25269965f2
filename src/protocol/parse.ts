import type * as z from "zod";
import { type Code, Refusal } from "./problem.js";

/** Checks outside input against a schema, and refuses it with the field and the cause. */
export function parseOrRefuse<T>(schema: z.ZodType<T>, value: unknown, code: Code): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ` : "") + plainly(message));
  throw new Refusal(code, causes.join("; ").slice(0, 500));
}

/** One of zod's messages, for a reader who does not know JavaScript. */
export function plainly(message: string): string {
  return message
    .replace("Invalid input: ", "")
    .replace("received undefined", "but it is missing")
    .replace("received null", "but it is empty");
}

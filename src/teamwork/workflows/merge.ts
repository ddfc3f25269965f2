import { fieldAt } from "../../protocol/template.js";

export interface Contribution {
  agent: string;
  value: unknown;
}

/** Equal for values that differ only in key order, case or spacing. */
function likeness(value: unknown): unknown {
  if (typeof value === "string") {
    return value.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
  }
  if (Array.isArray(value)) return value.map(likeness);
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(fields.map(([key, field]) => [key, likeness(field)]));
}

/**
 * The items of a pool, each once and with who reported it. An answer is a list of items, or one
 * item. With `sameIf`, those fields alone decide what is a duplicate.
 */
export function mergePool(pool: Contribution[], sameIf?: string[]) {
  const merged = new Map<string, { item: unknown; from: string[] }>();
  for (const { agent, value } of pool) {
    for (const item of Array.isArray(value) ? value : [value]) {
      const fields = sameIf?.map((key) => fieldAt(item, key));
      // An item that lacks such a field is not the same as every other that lacks it.
      const comparable = fields && !fields.includes(undefined) ? { fields } : { item };
      const key = JSON.stringify(likeness(comparable));
      const entry = merged.get(key) ?? { item, from: [] as string[] };
      if (!entry.from.includes(agent)) entry.from.push(agent);
      merged.set(key, entry);
    }
  }
  return [...merged.values()];
}

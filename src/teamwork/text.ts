import { bytesOf } from "../protocol/envelope.js";

/** Indenting deep JSON makes it many times as long, so a large value stays on one line. */
const MOST_INDENTED = 16 * 1024;

/** A value as a person or a model reads it, cut to `limit` characters. */
export function excerpt(value: unknown, limit: number, indent?: number): string {
  let text = typeof value === "string" ? value : JSON.stringify(value ?? null);
  if (indent && typeof value === "object" && text.length <= MOST_INDENTED) {
    text = JSON.stringify(value, null, indent);
  }
  return text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;
}

const PAGE_BYTES = 200 * 1024;

/** As many items as fit in an envelope, and at least one. It reads no further than that. */
export function firstPage<Item>(items: Iterable<Item>): Item[] {
  const page: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    bytes += bytesOf(item);
    if (bytes > PAGE_BYTES && page.length > 0) break;
    page.push(item);
  }
  return page;
}

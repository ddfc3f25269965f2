import { excerpt } from "../text.js";
import { type ArchiveParts, searchArchive } from "./archive.js";

const LINES = 8;
const LINE_LENGTH = 200;

/**
 * The hub has no tokenizer, so this errs high for today's models: a token for every four Latin
 * letters, and for each digit or mark; two for any other character.
 */
export function estimateTokens(text: string): number {
  return (
    (text.match(/[A-Za-z]{1,4}|[^ ]/g)?.length ?? 0) + (text.match(/[^\0-\x7f]/g)?.length ?? 0)
  );
}

/** The session layer of context. */
export interface SessionContext {
  goal: string;
  conventions: string;
  /** The latest finals, oldest first, each cut to a line. */
  summary: string[];
}

/** It takes at most `tokens`: the goal and conventions come first, and then the newest finals. */
export function sessionContext(
  parts: ArchiveParts,
  session: string,
  { tokens, before }: { tokens: number; before?: number },
): SessionContext {
  let left = tokens;
  const take = (whole: string) => {
    let text = whole;
    while (text && estimateTokens(text) >= left) {
      text = text.length > 8 ? excerpt(text, Math.floor(text.length * 0.8)) : "";
    }
    left -= estimateTokens(text) + 1;
    return text;
  };
  const { goal = "", conventions = "" } = parts.records.sessions.get(session) ?? {};
  const context = { goal: take(goal), conventions: take(conventions), summary: [] as string[] };
  for (const { from, to, body } of searchArchive(parts, session, { before, limit: LINES })
    .conclusions) {
    // As JSON, so that a text cannot pass for a line of someone else's.
    const line = take(`${from} to ${to}: ${excerpt(JSON.stringify(body), LINE_LENGTH)}`);
    if (line) context.summary.unshift(line);
  }
  return context;
}

const encoder = new TextEncoder();

/** Its size in UTF-8. */
export function bytesOf(text: string): number {
  return /[\u0080-\uffff]/.test(text) ? encoder.encode(text).length : text.length;
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

/** Characters that cannot be seen, that reorder text, or that look like the closing quote. */
const MISLEADING = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}“”„‟″‶ʺ˝ˮ״〃〝〞〟＂❝❞]/gu;

/** Somebody's text in quotes, such that no part of it can pass for the words around it. */
export function quoted(text: string, most = 200): string {
  return JSON.stringify(shortened(text, most)).replace(
    MISLEADING,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** "a, b and c". */
export function listed(words: readonly string[], last = "and"): string {
  return words.length < 2
    ? words.join("")
    : `${words.slice(0, -1).join(", ")} ${last} ${words.at(-1)}`;
}

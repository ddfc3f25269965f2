const encoder = new TextEncoder();

/** Its size in UTF-8. */
export function bytesOf(text: string): number {
  return /[\u0080-\uffff]/.test(text) ? encoder.encode(text).length : text.length;
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

/** Characters that cannot be seen, that reorder text, or that look like the closing quote. */
const MISLEADING = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}“”„‟″‶ʺ˝ˮ״〃〝〞〟＂❝❞‹›]/gu;

/** Quotes a user's text, escaping whatever could make part of it look like the text around it. */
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

/** A tool's name needs no quotes while it is plainly one word. */
export const nameInWords = (name: string) =>
  /^[\w.-]{1,64}$/.test(name) ? name : quoted(name, 64);

/** To three decimals, but never so that a small number looks like 0. */
export const rounded = (value: number) =>
  String(Math.abs(value) < 0.001 ? Number(value.toPrecision(2)) : Number(value.toFixed(3)));

/** Rounded up, so that a limit is never shown as less than it is. */
export function durationInWords(seconds: number): string {
  if (seconds < 120) return `${Math.ceil(seconds)} s`;
  const minutes = Math.ceil(seconds / 60);
  if (minutes < 120) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 > 0 ? ` ${minutes % 60} min` : ""}`;
}

import type { InboxItem } from "../../protocol/inbox.js";
import { excerpt } from "../text.js";
import { groupByField, type View } from "./document.js";

/** Characters for all the values on a card, and the least and the most for one of them. */
const CARD_TEXT = 16_000;
const LEAST_SHOWN = 60;
const MOST_SHOWN = 4000;

/** No agent's id has a space. */
export const ONE_BY_ONE = "one by one";

/** The rival values of each field that waits for a person. */
export type Ties = Map<string, View["staged"]>;

export function tiesOf({ staged }: View): Ties {
  return groupByField(staged.filter(({ state }) => state === "tied"));
}

/** The words and choices of the one card for these ties. */
export function tieCard(
  document: string,
  ties: Ties,
): Pick<InboxItem, "title" | "text" | "quotes" | "choices"> {
  const rivals = [...ties.values()].flat();
  const isSingle = ties.size === 1;
  const length = Math.min(MOST_SHOWN, Math.max(LEAST_SHOWN, Math.floor(CARD_TEXT / rivals.length)));
  const shown = rivals.map(({ field, agent, value }) =>
    isSingle
      ? `${agent}:\n${excerpt(value, length, 2)}`
      : // As JSON, so that a value cannot pass for another field's line.
        `${field}, by ${agent}: ${excerpt(JSON.stringify(value), length)}`,
  );
  const keep = [...new Set(rivals.map(({ agent }) => agent))].map((agent) => ({
    id: agent,
    label: `Keep ${agent}'s`,
  }));
  const what = isSingle ? `"${rivals[0]?.field}"` : `values of ${ties.size} fields`;
  return {
    title: `Which ${what} should ${document} have?`,
    text: shown.join(isSingle ? "\n\n" : "\n"),
    // The lines of several fields name their authors, and hold each value as JSON.
    quotes: isSingle
      ? rivals.map(({ agent, value }) => ({ by: agent, text: excerpt(value, length, 2) }))
      : undefined,
    choices: isSingle ? keep : [...keep, { id: ONE_BY_ONE, label: "Choose for each field" }],
  };
}

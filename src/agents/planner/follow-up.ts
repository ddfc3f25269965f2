import { REPLY_FILLER } from "./cues.js";
import type { PlanningContext } from "./planning-context.js";
import { type Reading, read } from "./reading.js";

/** Such as "2 metres" or "I meant the lab": one kind of thing, and nothing to do with it. */
function isBare({ outline, ...reading }: Reading): boolean {
  const mentions = reading.mentions.filter(({ kind }) => kind !== "wording");
  const sides = mentions.filter(({ kind }) => ["left", "right", "forward", "back"].includes(kind));
  const rest = sides.reduce((text, side) => text.replace(side.text, " "), outline);
  return new Set(mentions.map(({ kind }) => kind)).size === 1 && !rest.replace(REPLY_FILLER, "");
}

export function isBareAmount(reading: Reading): boolean {
  return isBare(reading) && ["length", "angle", "number"].includes(reading.mentions[0]?.kind ?? "");
}

/** A bare reply to the planner's question completes the instruction that raised it. */
export function withQuestioned(text: string, { earlier, places }: PlanningContext): string {
  if (!earlier?.questioned || !earlier.text) return text;
  const reply = read(text, places);
  if (!isBare(reply)) return text;
  const asked = earlier.text.replace(/[\s.!?。！？]+$/u, "");
  const first = reply.mentions.find(({ kind }) => kind === "place");
  if (!first) return `${asked} ${text}`;
  // A place replaces the unknown one that ends the instruction.
  const lead = /^.*(?:\bto |[去到往])/su.exec(asked)?.[0];
  const isUnknown = lead && read(asked.slice(lead.length), places).clauses.length === 1;
  return isUnknown ? lead + first.text : text;
}

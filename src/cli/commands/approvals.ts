import type { ApprovalCard } from "../../protocol/inbox.js";
import { notesInWords } from "../../protocol/plan.js";
import { quoteInWords } from "../../protocol/quote.js";
import { contextOf, oneLine, type Register } from "../command.js";
import { call } from "../control.js";
import { missionLines } from "../mission-words.js";

function describeCard(card: ApprovalCard) {
  const { id, requesters, quotes, steps, mission, warnings, signed, needed, secondsLeft } = card;
  const who = requesters.map((agent) => `${agent.id} (${agent.owner})`).join(" via ");
  // One line each, so that an agent's text cannot pose as a step.
  const lines = [
    `${id}  ${who}, ${Math.round(secondsLeft)} s left, ${signed.length} of ${needed} signed`,
    ...quotes.map((quote) => `  ${quoteInWords(quote)}`),
    ...(mission
      ? missionLines(mission).map((line) => `  ${line}`)
      : steps.map(({ summary }, i) => `  ${i + 1}. ${summary}`)),
    ...warnings.map((warning) => `  warning: ${warning}`),
    ...notesInWords(card).map((note) => `  ${note}`),
  ];
  return lines.map(oneLine).join("\n");
}

export const register: Register = (program) => {
  program
    .command("approvals")
    .description("list what waits for approval")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const cards = await call<ApprovalCard[]>(folder, "/approvals");
      print(cards, cards.map(describeCard).join("\n") || "Nothing is waiting.");
    });
};

// What an operator asks of the robot from this page.
import { effect, signal, untracked } from "@preact/signals";
import type { GoalBody } from "../src/http/goal.js";
import type { SentGoal } from "../src/http/page/activity.js";
import { act } from "./api.js";
import { showApproval, waitingCards } from "./inbox/cards.js";
import { panel, pushed } from "./state.js";
import { toast } from "./ui/toast.js";
import { outcomeOf } from "./words.js";

/** The ids of this tab's goals that have not reached a card or an end yet. */
const followed = signal<string[]>([]);

/** Resolves with whether the gateway took it. */
export async function sendGoal(goal: GoalBody): Promise<boolean> {
  const sent = await act<{ id: string }>("POST", "/requests", goal);
  if (sent) followed.value = [...followed.value, sent.id];
  return !!sent;
}

export const sendTo = (args: { place: string } | { x: number; y: number }) =>
  sendGoal({ steps: [{ tool: "go_to", args }] });

/** What the planner needs to know before it can plan this goal, if anything. */
export const questionOf = ({ status }: SentGoal) =>
  status?.outcome === "refused" && status.code === "needs_clarification"
    ? status.reason
    : undefined;

/** An operator's goal needs an approval like any other, so the page leads on to its card. */
effect(() => {
  const [ids, goals] = [followed.value, pushed.goals.value ?? [], waitingCards.value];
  untracked(() => {
    for (const sent of goals) {
      const { id, status } = sent;
      if (!status || !ids.includes(id)) continue;
      if (status.outcome === "queued") continue;
      if (status.outcome === "awaiting_approval") {
        if (!showApproval(status.approval)) continue;
      } else if (panel.value !== "drive") {
        toast(questionOf(sent) ? "The planner has a question, in Drive." : outcomeOf(status).text);
      }
      followed.value = followed.value.filter((other) => other !== id);
    }
  });
});

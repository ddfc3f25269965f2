import { act } from "../api.js";
import { $, element, fill, onSubmit, quietButton, row, toast } from "../dom.js";
import { showApproval } from "../inbox/inbox.js";
import { on, state } from "../state.js";
import { isOpen, metres, outcomeOf } from "../words.js";

const GOALS_SHOWN = 5;

/** The ids of this tab's goals that have not reached a card or an end yet. */
const followed = new Set();

async function send(goal) {
  const sent = await act("POST", "/requests", goal);
  if (!sent) return false;
  followed.add(sent.id);
  follow();
  return true;
}

export const sendTo = (args) => send({ steps: [{ tool: "go_to", args }] });

/** An operator's goal needs an approval like any other, so the page leads on to its card. */
function follow() {
  for (const { id, status } of state.goals) {
    if (!status || !followed.has(id)) continue;
    if (status.outcome !== "awaiting_approval") toast(outcomeOf(status).text);
    else if (!showApproval(status.approval)) continue;
    followed.delete(id);
  }
}

function describe({ text, steps, mission }) {
  if (text) return `“${text}”`;
  if (!steps) return mission.name ? `Mission “${mission.name}”` : "A mission";
  const [{ tool, args }] = steps;
  if (tool !== "go_to" || steps.length > 1) return steps.map(({ tool }) => tool).join(", ");
  return `Go to ${args.place ?? [args.x, args.y].map(metres).join(", ")}`;
}

function goalRow({ id, goal, status }) {
  const open = !status || isOpen(status);
  const cancel = () => act("DELETE", `/requests/${id}`);
  return row(
    describe(goal),
    status ? outcomeOf(status).text : "Planning…",
    open && quietButton("Cancel", `Cancel ${describe(goal)}`, cancel),
  );
}

on(["goals"], () => {
  const own = state.goals.filter(({ by }) => by === state.me.name);
  fill($("goals"), own.slice(-GOALS_SHOWN).reverse(), goalRow);
  follow();
});

on(["waiting"], follow);

on(["site"], () =>
  fill($("places"), Object.keys(state.site.places), (place) => {
    const onclick = () => sendTo({ place });
    return element("button", { type: "button", label: `Go to ${place}`, onclick }, place);
  }),
);

onSubmit($("instruct"), async ({ text }) => {
  if (await send({ text })) $("instruct").reset();
});

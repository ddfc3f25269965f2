import { computed } from "@preact/signals";
import type { GoalBody } from "../../../src/http/goal.js";
import type { SentGoal } from "../../../src/http/page/activity.js";
import { act } from "../../api.js";
import { questionOf, sendGoal } from "../../goals.js";
import { showApproval } from "../../inbox/cards.js";
import { isLive, may, me, pushed } from "../../state.js";
import { Action, Button, Form, Submit } from "../../ui/actions.js";
import { isOpen, metres, type Outcome, outcomeOf } from "../../words.js";
import { openReport } from "../missions/opened.js";

const ownGoals = computed(() =>
  (pushed.goals.value ?? [])
    .filter(({ by }) => by === me.value?.name)
    .sort((a, b) => a.sentAt - b.sentAt),
);

/** The planner takes an answer only to the question on its last goal, and only for a while. */
const askingId = computed(() => {
  const last = ownGoals.value.at(-1);
  const isOpen = last && questionOf(last) && (pushed.beat.value?.wall ?? 0) < last.replyBy;
  return isOpen ? last.id : undefined;
});

function describe(goal: GoalBody): string {
  if ("text" in goal) return goal.text;
  if ("mission" in goal) {
    return typeof goal.mission === "string" ? "A mission" : `Mission “${goal.mission.name}”`;
  }
  const [first, second] = goal.steps;
  if (first?.tool !== "go_to" || second) return goal.steps.map(({ tool }) => tool).join(", ");
  const { place, x, y } = first.args;
  return `Go to ${place ?? [Number(x), Number(y)].map(metres).join(", ")}`;
}

function replyTo(sent: SentGoal): Outcome {
  const question = questionOf(sent);
  if (question) return { text: question, tone: askingId.value === sent.id ? "warn" : undefined };
  const reply = sent.status ? outcomeOf(sent.status) : { text: "Planning…" };
  const isCurrent = isLive() || (sent.status && !isOpen(sent.status));
  return isCurrent ? reply : { text: `Last heard: ${reply.text}` };
}

function Exchange({ sent }: { sent: SentGoal }) {
  const { id, goal, status, told, mission } = sent;
  const { text, tone } = replyTo(sent);
  return (
    <li>
      <p class="bubble own">{describe(goal)}</p>
      {told.map((words) => (
        <p class="bubble">The mission says: “{words}”</p>
      ))}
      <p id={askingId.value === id ? "question" : undefined} class="bubble" data-tone={tone}>
        {text}
      </p>
      <div class="chips">
        {status?.outcome === "awaiting_approval" && (
          <Button class="quiet" onPress={() => showApproval(status.approval)}>
            Show its card
          </Button>
        )}
        {mission && (
          <Button class="quiet" onPress={() => openReport(mission)}>
            Report
          </Button>
        )}
        {(!status || isOpen(status)) && (
          <Action
            class="quiet"
            label={`Cancel ${describe(goal)}`}
            disabled={!may("operator")}
            onPress={() => act("DELETE", `/requests/${id}`)}
          >
            Cancel
          </Action>
        )}
      </div>
    </li>
  );
}

export const Conversation = () => (
  <div role="log" aria-label="Conversation">
    {ownGoals.value.length === 0 && (
      <p class="muted">
        Tell the robot what to do, in your own words. Nothing moves until its plan is approved.
      </p>
    )}
    <ol id="goals">
      {ownGoals.value.map((sent) => (
        <Exchange key={sent.id} sent={sent} />
      ))}
    </ol>
  </div>
);

async function send({ text }: { text: string }, form: HTMLFormElement): Promise<void> {
  if (await sendGoal({ text })) form.reset();
}

export function Composer() {
  const isReply = askingId.value !== undefined;
  return (
    <Form class="row" onSubmit={send}>
      <input
        name="text"
        aria-label={isReply ? "Reply to the planner" : "Instruction"}
        aria-describedby={isReply ? "question" : undefined}
        placeholder={isReply ? "Answer its question" : "Tell it what to do"}
        maxLength={2000}
        autocomplete="off"
        required
      />
      <Submit class="primary">{isReply ? "Reply" : "Send"}</Submit>
    </Form>
  );
}

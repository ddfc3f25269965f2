import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import type { recentTasks } from "../../src/http/page/recent-tasks.js";
import type { StoryEvent } from "../../src/protocol/story.js";
import type { TaskStatus } from "../../src/protocol/task.js";
import { act, useLoaded } from "../api.js";
import { ReplayLinks } from "../history/replay-links.js";
import { Quotes } from "../inbox/quote.js";
import { may, panel } from "../state.js";
import { Action, Button } from "../ui/actions.js";
import { Row, Tag } from "../ui/rows.js";
import type { Screen } from "../ui/screen.js";
import { nameOf, type Tone, timeOf } from "../words.js";

const FOLDED_CHARACTERS = 400;
const TONES: Record<string, Tone> = { running: "busy", succeeded: "good", failed: "bad" };

/** The task whose story is on show, if any. */
const opened = signal<string>();

export function showTask(task: string | undefined): void {
  opened.value = task;
  panel.value = "tasks";
}

export const OpenTask = ({ task }: { task: string }) => (
  <Button class="quiet" label={`Open ${task}`} onPress={() => showTask(task)}>
    Open
  </Button>
);

function workflowRow(task: TaskStatus) {
  const { id, workflow, state, stage, waitingFor, blocked, reason, startedBy } = task;
  const waits = blocked ? "waits for a person" : `waits for ${waitingFor.join(", ") || "nobody"}`;
  const detail = state === "running" ? `At ${stage}, ${waits}` : (reason ?? `Ended at ${stage}`);
  const cancel = () => act("POST", `/tasks/${id}/cancel`);
  return (
    <Row key={id} title={`${workflow}, for ${nameOf(startedBy)}`} detail={detail}>
      <Tag tone={TONES[state]}>{state}</Tag>
      <OpenTask task={task.task} />
      {state === "running" && (
        <Action
          class="quiet"
          label={`Cancel ${workflow}`}
          disabled={!may("operator")}
          onPress={cancel}
        >
          Cancel
        </Action>
      )}
    </Row>
  );
}

function TaskList() {
  const workflows = useLoaded<TaskStatus[]>("tasks", "/tasks");
  const recent = useLoaded<ReturnType<typeof recentTasks>>("tasks", "/conversations");
  return (
    <>
      <h2>Workflows</h2>
      <ul id="workflows" class="rows">
        {workflows?.map(workflowRow)}
      </ul>
      <h2>Recent tasks</h2>
      <ul id="conversations" class="rows">
        {recent?.map(({ task, session, at, messages, senders }) => {
          const count = messages === 1 ? "1 message" : `${messages} messages`;
          const detail = `${timeOf(at)} · ${count} in ${session || "no session"}`;
          return (
            <Row key={task} title={senders.map(nameOf).join(", ")} detail={detail}>
              <OpenTask task={task} />
            </Row>
          );
        })}
      </ul>
    </>
  );
}

function Story({ task }: { task: string }) {
  const events = useLoaded<StoryEvent[]>("tasks", `/story?${new URLSearchParams({ task })}`);
  return (
    <>
      <Button class="quiet" onPress={() => showTask(undefined)}>
        ← All tasks
      </Button>
      <h2 id="task-name" class="verbatim">
        {task}
      </h2>
      <ol id="story" class="rows lines">
        {events?.map(({ at, text, quotes, tone, replays }) => (
          <li data-tone={tone}>
            <div>
              <time class="muted">{timeOf(at)}</time>
              <p>{text}</p>
              <Quotes quotes={quotes} foldAfter={FOLDED_CHARACTERS} />
              <div class="links">
                <ReplayLinks replays={replays} />
              </div>
            </div>
          </li>
        ))}
      </ol>
    </>
  );
}

function Tasks() {
  const task = opened.value;
  useLayoutEffect(() => {
    const section = document.getElementById("tasks");
    section?.scrollTo(0, 0);
    if (task !== undefined) section?.focus();
  }, [task]);
  return task === undefined ? <TaskList /> : <Story task={task} />;
}

export const tasks: Screen = {
  id: "tasks",
  title: "Tasks",
  icon: "M8 5h9M8 10h9m-9 5h9M4 5h.01M4 10h.01M4 15h.01",
  Panel: Tasks,
};

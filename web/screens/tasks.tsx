import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import type { recentTasks, taskMessages } from "../../src/http/page/task-messages.js";
import type { TaskStatus } from "../../src/protocol/task.js";
import { act, useLoaded } from "../api.js";
import { panel } from "../state.js";
import { Action, Button, Needs } from "../ui/actions.js";
import { Row, Tag } from "../ui/rows.js";
import type { Screen } from "../ui/screen.js";
import { dotted, nameOf, type Tone, timeOf } from "../words.js";

const FOLDED_CHARACTERS = 180;
const TONES: Record<string, Tone> = { running: "busy", succeeded: "good", failed: "bad" };

/** The task whose messages are on show, if any. */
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
      {state === "running" && (
        <Action class="quiet" label={`Cancel ${workflow}`} onPress={cancel}>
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
      <Needs least="operator" label="Workflows">
        <ul id="workflows" class="rows">
          {workflows?.map(workflowRow)}
        </ul>
      </Needs>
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

function Body({ body }: { body: string }) {
  const whole = <p class="verbatim">{body}</p>;
  if (body.length <= FOLDED_CHARACTERS) return whole;
  return (
    <details>
      <summary class="verbatim">{body.slice(0, FOLDED_CHARACTERS / 3)}…</summary>
      {whole}
    </details>
  );
}

function Messages({ task }: { task: string }) {
  const path = `/messages?${new URLSearchParams({ task })}`;
  const messages = useLoaded<Awaited<ReturnType<typeof taskMessages>>>("tasks", path);
  return (
    <>
      <Button class="quiet" onPress={() => showTask(undefined)}>
        ← All tasks
      </Button>
      <h2 id="task-name" class="verbatim">
        {task}
      </h2>
      <ol id="messages" class="rows">
        {messages?.map(({ seq, at, from, to, type, status, version = 1, body }) => (
          <Row
            key={seq}
            title={`${nameOf(from)} → ${nameOf(to)}`}
            detail={dotted(timeOf(at), type, version > 1 && `version ${version}`)}
            more={<Body body={body} />}
          >
            <Tag tone={status === "final" ? "good" : "warn"}>{status}</Tag>
          </Row>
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
  return task === undefined ? <TaskList /> : <Messages task={task} />;
}

export const tasks: Screen = { id: "tasks", title: "Tasks", Panel: Tasks };

import { act, keepLoaded } from "../api.js";
import { $, element, fill, quietButton, row, setText, tag } from "../dom.js";
import { set } from "../state.js";
import { nameOf, timeOf } from "../words.js";

const FOLDED_CHARACTERS = 180;
const TONES = { running: "busy", succeeded: "good", failed: "bad" };

/** The task whose messages are on show, if any. */
let opened;

export function showTask(task) {
  opened = task;
  $("task").hidden = task === undefined;
  $("task-list").hidden = task !== undefined;
  setText($("task-name"), task ?? "");
  fill($("messages"), [], messageRow);
  set("panel", "tasks");
  $("tasks").scrollTop = 0;
  $("tasks").focus();
}

export const openButton = (task) => quietButton("Open", `Open ${task}`, () => showTask(task));

function workflowRow({ id, workflow, state, stage, waitingFor, blocked, reason, startedBy }) {
  const waits = blocked ? "waits for a person" : `waits for ${waitingFor.join(", ") || "nobody"}`;
  const detail = state === "running" ? `At ${stage}, ${waits}` : (reason ?? `Ended at ${stage}`);
  const cancel = () => act("POST", `/tasks/${id}/cancel`);
  return row(
    `${workflow}, for ${nameOf(startedBy)}`,
    detail,
    tag(state, TONES[state]),
    state === "running" && quietButton("Cancel", `Cancel ${workflow}`, cancel),
  );
}

function conversationRow({ task, session, at, messages, senders }) {
  const count = messages === 1 ? "1 message" : `${messages} messages`;
  const detail = `${timeOf(at)} · ${count} in ${session || "no session"}`;
  return row(senders.map(nameOf).join(", "), detail, openButton(task));
}

function messageRow({ at, from, to, type, status, version = 1, body }) {
  const about = [timeOf(at), type, version > 1 && `version ${version}`].filter(Boolean).join(" · ");
  const line = row(
    `${nameOf(from)} → ${nameOf(to)}`,
    about,
    tag(status, status === "final" ? "good" : "warn"),
  );
  const whole = element("p.verbatim", {}, body);
  const start = element("summary.verbatim", {}, `${body.slice(0, FOLDED_CHARACTERS / 3)}…`);
  line.firstChild.append(
    body.length > FOLDED_CHARACTERS ? element("details", {}, start, whole) : whole,
  );
  return line;
}

keepLoaded("tasks", async () => {
  const task = opened;
  if (task !== undefined) {
    const messages = await act("GET", `/messages?${new URLSearchParams({ task })}`);
    if (messages && task === opened) fill($("messages"), messages, messageRow);
    return;
  }
  const conversations = await act("GET", "/conversations");
  if (conversations) fill($("conversations"), conversations, conversationRow);
  const workflows = await act("GET", "/tasks");
  if (workflows) fill($("workflows"), workflows, workflowRow);
});

$("all-tasks").onclick = () => showTask(undefined);

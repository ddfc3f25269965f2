import { setImmediate as nextTurn } from "node:timers/promises";
import { withoutSecrets } from "../../router/message-log.js";
import type { Services } from "../services.js";

const RECENT_MESSAGES = 2000;
const MOST_TASKS = 50;
const MOST_MESSAGES = 200;
const BODY_CHARACTERS = 2000;

/** The tasks that were last spoken in, newest first. It opens no message. */
export function recentTasks({ router }: Services) {
  return router.log.recentTasks(RECENT_MESSAGES, MOST_TASKS);
}

/** The last messages of a task, oldest first, with their bodies as shortened text. */
export async function taskMessages({ router }: Services, task: string) {
  const rows = router.log.headersOfTask(task, MOST_MESSAGES);
  const shown = [];
  for (const { seq, at } of rows.reverse()) {
    // Opening many large messages in one go would hold up the lease of a running motion.
    await nextTurn();
    const message = router.log.get(seq);
    if (!message) continue;
    const { from, recipient: to, type, status, version, body } = withoutSecrets(message);
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const shortened = text.length > BODY_CHARACTERS ? `${text.slice(0, BODY_CHARACTERS)}…` : text;
    shown.push({ seq, at, from, to, type, status, version, body: shortened });
  }
  return shown;
}

import { setImmediate as nextTurn } from "node:timers/promises";
import { withoutSecrets } from "../../router/message-log.js";
import type { Services } from "../../services.js";

const RECENT_MESSAGES = 2000;
const MOST_TASKS = 50;
const MOST_MESSAGES = 200;
const BODY_CHARACTERS = 2000;

/** The tasks that were last spoken in, newest first. It opens no message. */
export function recentTasks({ records }: Services) {
  return records.store
    .sql(
      `SELECT coalesce(task, sender || '/' || id) AS name, session, max(at) AS at,
         count(*) AS messages, json_group_array(DISTINCT sender) AS senders
       FROM messages WHERE seq > (SELECT max(seq) FROM messages) - ?
       GROUP BY name ORDER BY max(seq) DESC LIMIT ?`,
    )
    .all(RECENT_MESSAGES, MOST_TASKS)
    .map((row) => {
      const { name, senders, ...rest } = row as { name: string; senders: string };
      return { task: name, senders: JSON.parse(senders), ...rest };
    });
}

/** The last messages of a task, oldest first, with their bodies as shortened text. */
export async function taskMessages({ records, router }: Services, task: string) {
  const slash = task.indexOf("/");
  const rows = records.store
    .sql<{ seq: number; at: number }>(
      `SELECT seq, at FROM messages WHERE task = ? OR (task IS NULL AND id = ? AND sender = ?)
       ORDER BY seq DESC LIMIT ?`,
    )
    .all(task, task.slice(slash + 1), task.slice(0, slash), MOST_MESSAGES);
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

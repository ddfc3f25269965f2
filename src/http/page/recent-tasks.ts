import type { Services } from "../services.js";

const RECENT_MESSAGES = 2000;
const MOST_TASKS = 50;

/** The tasks that were last spoken in, newest first. It opens no message. */
export function recentTasks({ router }: Services) {
  return router.log.recentTasks(RECENT_MESSAGES, MOST_TASKS);
}

import { recentTasks, taskMessages } from "../../dist/http/page/task-messages.js";

/** Every message that the page's Messages panel can show. */
export async function messagesOnPage(services) {
  const tasks = recentTasks(services).map(({ task }) => taskMessages(services, task));
  return (await Promise.all(tasks)).flat();
}

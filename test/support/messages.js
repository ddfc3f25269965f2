import { recentTasks } from "../../dist/http/page/recent-tasks.js";
import { taskStory } from "../../dist/http/page/task-story.js";

/** All that the page's Tasks panel can show of the messages. */
export async function messagesOnPage(services) {
  const tasks = recentTasks(services).map(({ task }) => taskStory(services, task));
  return (await Promise.all(tasks)).flat();
}

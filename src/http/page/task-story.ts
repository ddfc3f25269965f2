import type { History } from "../../history/history.js";
import type { StoryEvent } from "../../protocol/story.js";
import { withoutSecrets } from "../../router/message-log.js";
import type { Router } from "../../router/router.js";
import type { Decision } from "../../teamwork/workflows/task.js";
import type { Workflows } from "../../teamwork/workflows/workflows.js";
import { StoryTeller } from "./story-teller.js";

/** Most of a task's messages may be the hub's own, which the story leaves out. */
const MESSAGES_SEARCHED = 2000;
const MOST_TOLD = 200;
const MOST_JOBS = 50;
const MOST_WORKFLOWS = 20;

interface Parts {
  router: Pick<Router, "log" | "pacer" | "records">;
  gateway: { history: History };
  teamwork: { workflows: Pick<Workflows, "tasks"> };
}

/** A message, or a decision that stands between two messages. */
type Source = { at: number; seq: number; decision?: Decision };

/** The last things that happened in a task, oldest first. */
export async function taskStory(
  { router, gateway, teamwork }: Parts,
  task: string,
): Promise<StoryEvent[]> {
  const { log, pacer, records } = router;
  const isService = (agent: string) => records.roles.get(agent)?.type === "service";
  const headers = log.headersOfTask(task, MESSAGES_SEARCHED);
  const told = headers
    .filter(
      ({ sender, recipient, final }) => !isService(sender) || (final && !isService(recipient)),
    )
    .slice(0, MOST_TOLD)
    .reverse();

  const decisions: Decision[] = [];
  const { tasks } = teamwork.workflows;
  // The id of a workflow's ask, and of its result, begins with that of its run.
  const runs = headers.flatMap(
    ({ sender, id }) => (sender === "workflows" && /^\d+(?=\.)/.exec(id)?.[0]) || [],
  );
  const open = Array.from(tasks.listOpen(task), ({ id }) => id);
  for (const id of [...new Set([...open, ...runs.map(Number)])].slice(0, MOST_WORKFLOWS)) {
    await pacer.turn();
    decisions.push(...(tasks.get(id)?.decisions ?? []));
  }
  const sources: Source[] = [
    ...told,
    ...decisions.map((decision) => ({ at: decision.at, seq: decision.after + 0.5, decision })),
  ];
  const teller = new StoryTeller(isService);
  const jobs = jobsOf(gateway.history, task).sort((a, b) => a.at - b.at);
  const events: StoryEvent[] = [];
  for (const { at, seq, decision } of sources.sort((a, b) => a.seq - b.seq)) {
    // Opening many large messages in one go would hold up the lease of a running motion.
    await pacer.turn();
    while (jobs[0] && jobs[0].at <= at && events.length > 0) events.push(...jobs.splice(0, 1));
    const message = decision ? undefined : log.get(seq);
    const tellings = message ? teller.message(withoutSecrets(message)) : [];
    if (decision) tellings.push(teller.decision(decision));
    events.push(...tellings.map((telling) => ({ at, ...telling })));
  }
  return [...events, ...jobs];
}

function jobsOf(history: History, task: string): StoryEvent[] {
  return history.table.ofTask(task, MOST_JOBS).flatMap((record) => {
    // The gateway's answer tells of a request that it refused at once.
    if (record.outcome === "refused" && record.at === record.endedAt) return [];
    const { title, detail, at, endedAt, replays } = history.lineOf(record);
    return { at: Date.parse(endedAt ?? at), text: `${title}. ${detail}`, quotes: [], replays };
  });
}

import type { QueueEntry } from "../../protocol/mission.js";
import { contextOf, decimal, oneLine, type Register } from "../command.js";
import { call, requireToken } from "../control.js";

function describe(entries: QueueEntry[]): string {
  const lines = entries.flatMap((entry) => {
    const { position, id, requesters, priority, approved, summary, waitingFor } = entry;
    const approval = approved ? "approved" : "not approved yet";
    return [
      `${position}. ${id}  ${requesters.join(" via ")}, ${priority} priority, ${approval}`,
      `   ${summary}`,
      `   waits: ${waitingFor}`,
    ];
  });
  return lines.map(oneLine).join("\n") || "The queue is empty.";
}

export const register: Register = (program) => {
  const queue = program.command("queue").description("list and reorder what waits for the robot");
  queue
    .command("list")
    .description("list the queued requests, the next first")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const entries = await call<QueueEntry[]>(folder, "/queue");
      print(entries, describe(entries));
    });
  queue
    .command("move")
    .description("give a request another position, as the operator in INTERLOCK_TOKEN")
    .argument("<id>")
    .argument("<position>", "1 is next", decimal)
    .action(async (id: string, position: number, _, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      const path = `/queue/${encodeURIComponent(id)}/move`;
      const entries = await call<QueueEntry[]>(folder, path, { body: { position } });
      print(entries, describe(entries));
    });
  queue
    .command("cancel <id>")
    .description("take a request out of the queue, as the operator in INTERLOCK_TOKEN")
    .action(async (id: string, _, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      const path = `/queue/${encodeURIComponent(id)}/cancel`;
      print(await call(folder, path, { body: {} }), "Cancelled.");
    });
};

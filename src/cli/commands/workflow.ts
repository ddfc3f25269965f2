import { setTimeout } from "node:timers/promises";
import { Refusal } from "../../protocol/problem.js";
import type { TaskStatus } from "../../protocol/task.js";
import { contextOf, type Register } from "../command.js";
import { call, requireToken } from "../control.js";

const POLL_MS = 250;

function line({
  id,
  workflow,
  state,
  stage,
  blocked,
  waitingFor,
  code,
  reason,
}: TaskStatus): string {
  const waits = blocked ? "a person" : waitingFor.join(", ") || "a retry";
  const detail = state === "running" ? ` ${stage}, waiting for ${waits}` : "";
  return `${id}  ${workflow}  ${state}${detail}${code ? ` (${code}) ${reason}` : ""}`;
}

function parseInput(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal("invalid_args", '--input: expected JSON, such as \'{"place":"dock"}\'');
  }
}

export const register: Register = (program) => {
  const workflow = program.command("workflow").description("check, start and follow workflows");
  workflow
    .command("check")
    .description("check the config's workflows as the gateway does when it starts")
    .action(async (_, command) => {
      const context = contextOf(command);
      const config = await context.config();
      const { readRecords } = await import("../records.js");
      const { loadWorkflows } = await import("../../teamwork/workflows/load.js");
      const { runSchedule } = await import("../../teamwork/triggers/trigger.js");
      const { withOfflineGateway } = await import("../offline-gateway.js");
      const tools = await withOfflineGateway(context, ({ toolbox }) => toolbox.names());
      const loaded = await readRecords(context.folder, (records) =>
        loadWorkflows(config, records, tools),
      );
      for (const [name, { trigger }] of Object.entries(config.workflows)) {
        if (trigger) await runSchedule(`workflows.${name}.trigger`, trigger);
      }
      const all = [...loaded.values()].map((one) => ({ ...one, stages: [...one.stages.values()] }));
      const lines = all.map(
        ({ name, stages }) => `${name}  ${stages.map((s) => s.name).join(", ")}`,
      );
      context.print(all, lines.join("\n") || "The config has no workflows.");
    });
  workflow
    .command("start <name>")
    .description("start a workflow")
    .requiredOption("--session <id>", "where it runs")
    .option("--input <json>", "its input", "{}")
    .option("--wait", "wait for its end, and print its result")
    .action(async (name: string, { session, input, wait }, command) => {
      const { folder, print } = contextOf(command);
      const body = { workflow: name, session, input: parseInput(input) };
      let task = await call<TaskStatus & { result?: unknown; gathered?: unknown }>(
        folder,
        "/tasks",
        { body },
      );
      while (wait) {
        task = await call(folder, `/tasks/${task.id}`);
        if (task.state !== "running") break;
        await setTimeout(POLL_MS);
      }
      if (task.code) process.exitCode = 1;
      const value = task.gathered ?? task.result;
      print(task, line(task) + (value === undefined ? "" : `\n${JSON.stringify(value, null, 2)}`));
    });
  workflow
    .command("tasks")
    .description("list the running tasks, and the last that ended")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const tasks = await call<TaskStatus[]>(folder, "/tasks");
      print(tasks, tasks.map(line).join("\n") || "There are no tasks.");
    });
  workflow
    .command("cancel <id>")
    .description("cancel a task")
    .action(async (id: string, _, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      const path = `/tasks/${encodeURIComponent(id)}/cancel`;
      const task = await call<TaskStatus>(folder, path, { method: "POST" });
      print(task, line(task));
    });
};

import { type Command, Option } from "commander";
import { type ReportFormat, reportFormats } from "../../missions/report.js";
import { renderReport, withPictures } from "../../missions/report-pictures.js";
import {
  type MissionListing,
  type MissionReport,
  type MissionSummary,
  unknownCallDecisions,
} from "../../protocol/mission.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { embedded, savedIn } from "../attachment-files.js";
import { contextOf, decimal, oneLine, printable, type Register } from "../command.js";
import { call, requireToken } from "../control.js";
import { inputOption, missionFrom } from "../mission-argument.js";
import { checkConfiguredMissions, checkMission } from "../mission-check.js";
import { finalLines, missionLines } from "../mission-words.js";
import { sendGoal } from "../send-goal.js";

const pathOf = (id: string) => `/missions/${encodeURIComponent(id)}`;

function listed({ id, name, state, requesters, askedAt, code, reason, resumable }: MissionListing) {
  const why = code ? ` (${code}) ${reason}` : "";
  const columns = [id, name ?? "-", askedAt, requesters.join(" via "), state + why];
  return oneLine([...columns, ...(resumable ? ["can be resumed"] : [])].join("  "));
}

function addStarting(mission: Command): void {
  mission
    .command("check [file|name]")
    .description("show a mission's outline and limits; with none, check those in the config")
    .addOption(inputOption())
    .action(async (target: string | undefined, { input = [] }, command) => {
      const context = contextOf(command);
      if (target === undefined) {
        const all = await checkConfiguredMissions(context);
        const lines = all.map(({ name, description }) => `${name}  ${description}`);
        return context.print(all, lines.join("\n") || "The config has no missions.");
      }
      const final = await checkMission(context, missionFrom(target, input, await context.config()));
      if (final.outcome === "succeeded") {
        const summary = final.result as MissionSummary;
        return context.print(summary, missionLines(summary).map(oneLine).join("\n"));
      }
      process.exitCode = 1;
      const { code, reason, line, column } = final;
      context.print({ code, reason, line, column }, oneLine(`${target}: ${reason}`));
    });
  mission
    .command("run <file|name>")
    .description("run a mission, and wait for its result")
    .addOption(inputOption())
    .option("--queue", "wait for its turn if the robot is busy")
    .action(async (target: string, { input = [], queue }, command) => {
      const { folder, config, print } = contextOf(command);
      const final = await sendGoal(folder, {
        ...missionFrom(target, input, await config()),
        queue,
      });
      const report = final.mission ? [`Its report: interlock mission show ${final.mission}`] : [];
      print(final, [...finalLines(final), ...report].join("\n"));
    });
}

function addReading(mission: Command): void {
  mission
    .command("list")
    .description("list the runs of missions, newest first")
    .option("--limit <count>", "how many", decimal, 50)
    .action(async ({ limit }, command) => {
      const { folder, print } = contextOf(command);
      const runs = await call<MissionListing[]>(folder, `/missions?limit=${limit}`);
      print(runs, runs.map(listed).join("\n") || "No mission has run.");
    });
  mission
    .command("show <id>")
    .description("print the report of a run")
    .addOption(
      new Option("--format <format>").choices(Object.keys(reportFormats)).default("markdown"),
    )
    .option("--pictures <folder>", "save its pictures there, and link to them")
    .action(async (id: string, options: { format: ReportFormat; pictures?: string }, command) => {
      const { format, pictures } = options;
      const { folder, json, print } = contextOf(command);
      const report = await call<MissionReport>(folder, `${pathOf(id)}?pictures=none`);
      if (json) return print(report, "");
      const { stdout } = process;
      const rendered = renderReport(report, format);
      if (stdout.isTTY && !pictures) {
        stdout.write(printable(rendered.text));
        const { length } = rendered.ids;
        if (length > 0) console.error(`\nFor its pictures (${length}), add --pictures FOLDER.`);
        return;
      }
      const urlOf = pictures ? savedIn(folder, pictures) : embedded(folder);
      for await (const text of withPictures(rendered, urlOf)) {
        // A file gets every character as it is. Only a terminal could be fooled by one.
        stdout.write(stdout.isTTY ? printable(text) : text);
      }
    });
}

function addControl(mission: Command, verb: string, what: string, done: string): Command {
  return mission
    .command(`${verb} <id>`)
    .description(`${what}, as the operator in INTERLOCK_TOKEN`)
    .action(async (id: string, { decision }, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      const answer = await call(folder, `${pathOf(id)}/${verb}`, { body: { decision } }).catch(
        (error) => {
          if (problemOf(error).code !== "needs_clarification") throw error;
          const how = `--decision ${unknownCallDecisions.join(", ")}`;
          throw new Refusal("needs_clarification", `${error.message} (${how})`);
        },
      );
      print(answer, done);
    });
}

export const register: Register = (program) => {
  const mission = program.command("mission").description("check, run and follow missions");
  addStarting(mission);
  addReading(mission);
  addControl(mission, "pause", "halt a run and the queue until it is resumed", "Paused.");
  addControl(mission, "resume", "go on at the call that was cut off", "Resumed.").addOption(
    new Option("--decision <what>", "what to make of a call whose effect is unknown").choices(
      unknownCallDecisions,
    ),
  );
  addControl(mission, "cancel", "end a run for good", "Cancelled.");
};

import { writeFileSync } from "node:fs";
import { Option } from "commander";
import { exportReplay } from "../../history/export-replay.js";
import { History } from "../../history/history.js";
import { ReplayTable } from "../../history/replay-table.js";
import { type HistoryLine, historyOutcomes } from "../../protocol/history.js";
import { Refusal } from "../../protocol/problem.js";
import { quoteInWords } from "../../protocol/quote.js";
import { contextOf, decimal, oneLine, type Register } from "../command.js";
import { readRecords } from "../records.js";
import { time } from "../time-argument.js";
import { writeOutput } from "../upkeep/output-file.js";

/** A command has no leases to renew. */
const UNPACED = { turn: async () => {} };

function describe({ at, title, detail, quotes = [], replays }: HistoryLine): string {
  const more = [
    ...quotes.map(quoteInWords),
    ...replays.map(({ id, kind }) => `replay of a ${kind}: ${id}`),
  ];
  const line = `${at.replace(/\.\d+/, "")}  ${title}. ${detail}`.trim();
  return [line, ...more.map((text) => `    ${text}`)].map(oneLine).join("\n");
}

export const register: Register = (program) => {
  const history = program
    .command("history")
    .description("who moved or stopped the robot, who approved, and how it ended");
  history
    .command("show", { isDefault: true })
    .description("list the last lines, oldest first")
    .option("--person <name>", "an agent, owner or operator that had any part in it")
    .addOption(new Option("--outcome <outcome>").choices(historyOutcomes))
    .option("--since <time>", "such as 2027-01-31T08:00:00Z, or 90m, 2h or 7d ago", time)
    .option("--until <time>", "likewise", time)
    .option("--limit <lines>", "how many", decimal, 50)
    .action(async ({ limit, ...filter }, command) => {
      const { folder, print } = contextOf(command);
      if (!Number.isInteger(limit) || limit < 1) {
        throw new Refusal("invalid_args", "--limit: expected a whole number from 1");
      }
      const { lines, next } = await readRecords(folder, (records) =>
        new History(records, UNPACED).page(filter, undefined, limit),
      );
      const more = next === null ? [] : ["Earlier lines match too; raise --limit to see them."];
      const text = [...more, ...lines.reverse().map(describe)].join("\n");
      print(lines, text || "Nothing matches.");
    });
  history
    .command("export <replay> [file]")
    .description('write a replay as MCAP, which Foxglove opens; "-" is standard output')
    .action(async (id: string, file: string | undefined, _, command) => {
      const context = contextOf(command);
      const packed = await readRecords(context.folder, (records) =>
        new ReplayTable(records).require(id),
      );
      const mcap = await exportReplay(packed);
      writeOutput(context, file ?? `replay-${id}.mcap`, (descriptor) =>
        writeFileSync(descriptor, mcap),
      );
    });
};

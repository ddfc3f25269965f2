#!/usr/bin/env node
import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { Command, CommanderError, Option } from "commander";
import { packagePath } from "../config/paths.js";
import { type Problem, problemOf } from "../protocol/problem.js";
import { printable, printableJson, type Register } from "./command.js";
import { splitRosArguments } from "./ros-arguments.js";

/** A command is the file of its name in commands/, but for these, which share operate.ts. */
const OPERATE = ["status", "approvals", "approve", "deny", "stop", "release"];

const { version, description } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
const program = new Command("interlock")
  .description(description)
  .version(version)
  .addOption(
    new Option("--dir <folder>", "config, keys and database")
      .env("INTERLOCK_DIR")
      .default(".interlock"),
  )
  .option("--json", "print one JSON value")
  .option("--set <key=value>", "override a setting; repeatable", (value, all: string[] = []) => [
    ...all,
    value,
  ])
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

const { own } = splitRosArguments(process.argv.slice(2));
const files = readdirSync(packagePath("dist/cli/commands"))
  .filter((file) => file.endsWith(".js"))
  .map((file) => basename(file, ".js"));
// Only what may be asked for is loaded, to keep the start quick.
const asked = files.filter((file) =>
  (file === "operate" ? OPERATE : [file]).some((name) => own.includes(name)),
);
for (const file of asked.length > 0 || own.includes("--version") ? asked : files) {
  const { register }: { register: Register } = await import(`./commands/${file}.js`);
  register(program);
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", () => process.exit());

try {
  await program.parseAsync(own, { from: "user" });
} catch (error) {
  if (!(error instanceof CommanderError)) {
    const problem = problemOf(error);
    console.error(`interlock: ${printable(problem.reason)}`);
    fail(problem);
  } else if (error.exitCode !== 0) {
    // Commander has written its own message, or the help.
    const isHelp = error.code === "commander.help";
    const reason = isHelp ? "name a command" : error.message.replace(/^error: /, "");
    fail({ code: "invalid_args", reason });
  }
}

function fail(problem: Problem): void {
  if (own.includes("--json")) console.log(printableJson(problem));
  process.exitCode = 1;
}

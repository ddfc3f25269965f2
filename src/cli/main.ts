#!/usr/bin/env node
import { CommanderError } from "commander";
import { type Problem, problemOf } from "../protocol/problem.js";
import { printable, printableJson } from "./command.js";
import { programFor } from "./program.js";
import { splitRosArguments } from "./ros-arguments.js";

const { own } = splitRosArguments(process.argv.slice(2));
const program = await programFor(own);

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

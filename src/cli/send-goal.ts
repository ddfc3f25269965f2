import { createInterface } from "node:readline";
import type { GatewayFolder } from "../config/paths.js";
import { notesInWords, type Progress, type Result } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { isProgress, progressInWords } from "../protocol/progress-words.js";
import { printable } from "./command.js";
import { openCall } from "./control.js";

/** Resolves with the goal's final. Its drafts go to standard error, and a failure sets the exit code. */
export async function sendGoal(folder: GatewayFolder, body: object): Promise<Result> {
  let id: string | undefined;
  for await (const line of createInterface(await openCall(folder, "/goals", { body }))) {
    const answer: Progress | Result = JSON.parse(line);
    if (!isProgress(answer)) {
      if (answer.outcome !== "succeeded") process.exitCode = 1;
      return answer;
    }
    if (id === undefined) {
      // Ctrl-C leaves the work going, so whoever wants to pause or cancel it needs this.
      id = idIn(answer);
      if (id !== undefined) console.error(`Its id is ${id}.`);
    }
    console.error(printable(describe(answer)));
  }
  throw new Refusal("interrupted", "the gateway went away before it answered");
}

function idIn(progress: Progress): string | undefined {
  if (progress.outcome === "queued") return progress.id;
  return progress.outcome === "running" ? progress.mission : undefined;
}

function describe(progress: Progress): string {
  if (progress.outcome !== "awaiting_approval") return progressInWords(progress);
  const how = `on the page, or "interlock approve ${progress.approval}"`;
  return [`Waiting for approval: ${how}`, ...notesInWords(progress)].join("\n");
}

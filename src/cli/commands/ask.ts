import { createInterface } from "node:readline";
import { notesInWords, type Progress, type Result } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { isStopText } from "../../protocol/stop.js";
import { contextOf, type Register } from "../command.js";
import { call, openCall } from "../control.js";

export const register: Register = (program) => {
  program
    .command("ask <instruction...>")
    .description("give the planner an instruction, and wait for the outcome")
    .action(async (words: string[], _, command) => {
      const { folder, print } = contextOf(command);
      const text = words.join(" ");
      // By the stop's own route, which a stale token in the shell does not close.
      if (isStopText(text)) {
        await call(folder, "/stop", { body: {} });
        return print({ outcome: "succeeded" }, "Stopped.");
      }
      const response = await openCall(folder, "/goals", { body: { text } });
      for await (const line of createInterface(response)) {
        const body: Progress | Result = JSON.parse(line);
        if (body.outcome === "awaiting_approval") {
          console.error(
            `Waiting for approval: on the page, or "interlock approve ${body.approval}"`,
          );
          for (const note of notesInWords(body)) console.error(note);
        } else if (body.outcome === "queued") {
          console.error(`Number ${body.position} in the queue: ${body.waitingFor}`);
        } else if (body.outcome === "running") {
          const step = `step ${body.step} of ${body.steps}`;
          console.error(
            body.waiting ? `Waiting in ${step}: ${body.waiting.reason}` : `Running ${step}`,
          );
        } else if (body.outcome === "succeeded") {
          const { answer = "Done." } = (body.result ?? {}) as { answer?: string };
          return print(body, answer);
        } else {
          process.exitCode = 1;
          return print(body, `${body.outcome} (${body.code}): ${body.reason}`);
        }
      }
      throw new Refusal("interrupted", "the gateway went away before it answered");
    });
};

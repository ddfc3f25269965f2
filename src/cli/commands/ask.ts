import { isStopText } from "../../protocol/stop.js";
import { contextOf, type Register } from "../command.js";
import { call } from "../control.js";
import { sendGoal } from "../send-goal.js";

export const register: Register = (program) => {
  program
    .command("ask <instruction...>")
    .description("give the planner an instruction, and wait for the outcome")
    .option("--queue", "wait for its turn if the robot is busy")
    .action(async (words: string[], { queue }, command) => {
      const { folder, print } = contextOf(command);
      const text = words.join(" ");
      // By the stop's own route, which a stale token in the shell does not close.
      if (isStopText(text)) {
        await call(folder, "/stop", { body: {} });
        return print({ outcome: "succeeded" }, "Stopped.");
      }
      const final = await sendGoal(folder, { text, queue });
      if (final.outcome !== "succeeded") {
        return print(final, `${final.outcome} (${final.code}): ${final.reason}`);
      }
      const { answer } = (final.result ?? {}) as { answer?: unknown };
      if (typeof answer === "string") return print(final, answer);
      const hasValue = final.mission !== undefined && (final.result ?? null) !== null;
      print(final, hasValue ? JSON.stringify(final.result, null, 2) : "Done.");
    });
};

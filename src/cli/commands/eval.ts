import { InvalidArgumentError } from "commander";
import type { Case } from "../../agents/planner/evaluation.js";
import type { PlannerAnswer } from "../../agents/planner/planner.js";
import { contextOf, type Register } from "../command.js";

interface Trial {
  expected: Case;
  answer: PlannerAnswer;
  right: boolean;
  ms: number;
}

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("expected a whole number above 0");
}

function summarize(trials: Trial[]) {
  const tally = (some: Trial[]) => ({
    right: some.filter((t) => t.right).length,
    total: some.length,
  });
  const errors = trials.filter(({ right }) => !right);
  const times = trials.map(({ ms }) => ms).sort((a, b) => a - b);
  return {
    ...tally(trials),
    chinese: tally(trials.filter(({ expected }) => /\p{sc=Han}/u.test(expected.text))),
    /** The errors that would have moved the robot. The rest end in words. */
    wrongPlans: errors.filter(({ answer }) => answer.kind === "plan").length,
    /** Those of them that the planner did not doubt, so that a grant would cover them. */
    undoubted: errors.filter(({ answer }) => answer.kind === "plan" && !answer.doubt).length,
    /** Right plans that would still need a person under a grant. */
    doubted: trials.filter(({ right, answer }) => right && answer.kind === "plan" && answer.doubt)
      .length,
    medianMs: Math.round(times[times.length >> 1] ?? 0),
    errors: errors.map(({ expected, answer }) => ({ ...expected, answer })),
  };
}

function describe(score: ReturnType<typeof summarize> & { model: string }): string {
  const { model, right, total, chinese, wrongPlans, undoubted, doubted, medianMs, errors } = score;
  return [
    ...errors.map(({ text, answer }) => `wrong: ${text}\n  ${JSON.stringify(answer)}`),
    model,
    `${right} of ${total} exactly right (${Math.round((100 * right) / total)}%); in Chinese, ${chinese.right} of ${chinese.total}`,
    `${wrongPlans} wrong plans, of which ${undoubted} would run with no person`,
    `${doubted} right plans in doubt; median ${medianMs} ms`,
  ].join("\n");
}

export const register: Register = (program) => {
  program
    .command("eval")
    .description("score the configured model on a set of instructions, and move nothing")
    .argument(
      "[set]",
      '"scored", "everyday", "held-out", "reworded", "tuning", or a JSON Lines file for your own robot',
      "scored",
    )
    .option("--limit <n>", "only the first n instructions", count)
    .action(async (set: string, { limit }: { limit?: number }, command) => {
      const context = contextOf(command);
      const { configuredRobot, withOwnModel } = await import("../own-model.js");
      const { Planner } = await import("../../agents/planner/planner.js");
      const sets = await import("../../agents/planner/evaluation.js");
      const robot = sets.isBuiltInSet(set) ? sets.sampleRobot() : await configuredRobot(context);
      const cases = sets.readCases(set, robot).slice(0, limit);
      const score = await withOwnModel(context, async (models) => {
        const planner = new Planner(models);
        const plan = (text: string, setting: typeof robot) =>
          planner.plan(text, setting, { session: "eval" });
        await plan("warm up", robot);
        const trials: Trial[] = [];
        for (const expected of cases) {
          const setting = await sets.planningContextOf(expected, robot, plan);
          const start = performance.now();
          const answer = await plan(expected.text, setting);
          const ms = performance.now() - start;
          trials.push({ expected, answer, right: await sets.isRight(expected, answer, robot), ms });
          if (process.stderr.isTTY) process.stderr.write(`${trials.length} of ${cases.length}\r`);
        }
        return { model: models.status.detail, set, ...summarize(trials) };
      });
      context.print(score, describe(score));
    });
};

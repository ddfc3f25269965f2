import type { PlannerAnswer } from "../../agents/planner/planner.js";
import { type Context, contextOf, type Register } from "../command.js";
import { call, NotRunning } from "../control.js";

async function planAlone(context: Context, instruction: string): Promise<PlannerAnswer> {
  const [{ configuredRobot, withOwnModel }, { Planner }, { parseOrRefuse }, { textBodySchema }] =
    await Promise.all([
      import("../own-model.js"),
      import("../../agents/planner/planner.js"),
      import("../../protocol/parse.js"),
      import("../../protocol/plan.js"),
    ]);
  const { text } = parseOrRefuse(textBodySchema, { text: instruction }, "invalid_args");
  return withOwnModel(context, async (models) =>
    new Planner(models).plan(text, await configuredRobot(context), { session: "plan" }),
  );
}

function describe(answer: PlannerAnswer): string {
  if (answer.kind !== "plan") return `${answer.kind}: ${answer.text}`;
  const steps = answer.steps.map(
    ({ tool, args }, i) => `${i + 1}. ${tool} ${JSON.stringify(args)}`,
  );
  const doubt = answer.doubt ? [`It needs a person, even under a grant: ${answer.doubt}.`] : [];
  return [...steps, "", answer.mission, ...doubt].join("\n");
}

export const register: Register = (program) => {
  program
    .command("plan <instruction...>")
    .description("show what the planner makes of an instruction, and move nothing")
    .action(async (words: string[], _, command) => {
      const context = contextOf(command);
      const text = words.join(" ");
      const askGateway = () =>
        call<PlannerAnswer>(context.folder, "/plan", { body: { text } }).catch((error) => {
          if (!(error instanceof NotRunning)) throw error;
          return planAlone(context, text);
        });
      // A running gateway has its own settings, which --set cannot change.
      const answer = await (context.overrides.length > 0 ? planAlone(context, text) : askGateway());
      context.print(answer, describe(answer));
    });
};

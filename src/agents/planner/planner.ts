import { Toolbox } from "../../gateway/toolbox.js";
import type { CompletionRequest, Inference } from "../../inference/inference.js";
import type { Step, ToolDescription } from "../../protocol/plan.js";
import { type Code, Refusal } from "../../protocol/problem.js";
import { isBareAmount, withQuestioned } from "./follow-up.js";
import { Grounding } from "./grounding.js";
import { type Line, languageFor, lineCount } from "./language.js";
import type { PlanningContext } from "./planning-context.js";
import { preambleFor } from "./preamble.js";
import { type Reading, read } from "./reading.js";
import { listPlaces, Question, report, sayerFor } from "./replies.js";
import { StepBuilder, topSpeed } from "./steps.js";
import { argumentsRequest, groundArguments, takesArguments } from "./tool-arguments.js";

const MOST_LINES = 16;
const MOST_MENTIONS = 64;
const MOST_TOKENS = 256;

export type PlannerAnswer =
  | { kind: "plan"; steps: Step[] }
  | { kind: "question" | "answer"; steps: []; text: string }
  | { kind: "refusal"; steps: []; text: string; code: Code };

export type Asker = Pick<CompletionRequest, "session" | "requester" | "priority" | "signal">;

/** Carries a failure of the model past the handler for the planner's own refusals. */
class ModelFailure extends Error {}

/**
 * Turns an instruction into steps. The model chooses what to do, in a language that holds only what
 * the instruction names. Code works out the numbers, and asks back where the two disagree.
 */
export class Planner {
  /** One for each set of tools, since schemas are slow to compile. */
  private readonly toolboxes = new Map<string, Toolbox>();

  constructor(private readonly inference: Inference) {}

  /** It rejects only if the model fails or the asker cancels. */
  async plan(text: string, context: PlanningContext, asker: Asker): Promise<PlannerAnswer> {
    try {
      return await this.answer(withQuestioned(text, context), context, asker);
    } catch (error) {
      if (error instanceof Question) return { kind: "question", steps: [], text: error.message };
      if (!(error instanceof Refusal)) throw error instanceof ModelFailure ? error.cause : error;
      return { kind: "refusal", steps: [], text: error.message, code: error.code };
    }
  }

  private async answer(
    text: string,
    context: PlanningContext,
    asker: Asker,
  ): Promise<PlannerAnswer> {
    const reading = read(text, context.places, context.earlier?.steps);
    const grounding = new Grounding(reading, sayerFor(text));
    const lines = await this.choose(reading, context.tools, asker);
    // Whatever else is asked for, a stop that comes first is not lost in a question about the rest.
    if (lines[0]?.verb === "stop" && isPlainStop(reading)) {
      return { kind: "plan", steps: [{ tool: "stop", args: {} }] };
    }
    requireFeasible(lines, grounding, context);
    if (lines.every(({ verb }) => verb === "report")) {
      return { kind: "answer", steps: [], text: reportOn(lines, grounding, context) };
    }
    grounding.requireNoDoubt();
    if (isBareAmount(reading)) grounding.unsure();
    const builder = new StepBuilder(grounding, context);
    for (const line of lines) {
      if (line.verb !== "use") builder.add(line);
      else builder.use(line, await this.argumentsFor(line.tool, text, grounding, asker));
    }
    return { kind: "plan", steps: this.checked(builder.finish(), context) };
  }

  private async argumentsFor(
    tool: ToolDescription,
    text: string,
    grounding: Grounding,
    asker: Asker,
  ) {
    if (!takesArguments(tool)) return {};
    const json = await this.complete(argumentsRequest(tool, text), asker);
    return groundArguments(json, tool, text, grounding);
  }

  private async choose(reading: Reading, tools: ToolDescription[], asker: Asker): Promise<Line[]> {
    const language = languageFor(reading, tools);
    const { least, most } = lineCount(reading, language);
    if (least > MOST_LINES || reading.mentions.length > MOST_MENTIONS || reading.prompt === "") {
      throw new Refusal("cannot_plan", `expected an instruction of up to ${MOST_LINES} steps`);
    }
    const choices = { phrases: [...language.keys()], least, most: Math.min(most, MOST_LINES) };
    const request = {
      ...preambleFor(tools),
      prompt: reading.prompt,
      choices,
      maxTokens: MOST_TOKENS,
    };
    const written = (await this.complete(request, asker)).split("\n");
    const lines = written.flatMap((phrase) => language.get(phrase) ?? []);
    if (lines.length === written.length && lines.length <= MOST_LINES) return lines;
    throw new Refusal("cannot_plan", "the model's answer was not in the plan grammar");
  }

  private async complete(request: Omit<CompletionRequest, "agent" | "session">, asker: Asker) {
    try {
      return (await this.inference.complete({ ...request, ...asker, agent: "planning" })).text;
    } catch (cause) {
      throw new ModelFailure("", { cause });
    }
  }

  /** The gateway's own check, so that what is called a plan is one that it would take. */
  private checked(steps: Step[], { tools, impossible }: PlanningContext): Step[] {
    const lacking = steps.find(({ tool }) => !tools.some(({ name }) => name === tool));
    if (lacking) throw forbidden(lacking.tool, impossible);
    const key = JSON.stringify(tools);
    const toolbox = this.toolboxes.get(key) ?? toolboxOf(tools);
    this.toolboxes.set(key, toolbox);
    toolbox.checkArguments(steps);
    return steps;
  }
}

/** It checks arguments, and can run nothing. */
export function toolboxOf(tools: ToolDescription[]): Toolbox {
  const toolbox = new Toolbox();
  for (const { schema, ...tool } of tools) {
    toolbox.add({ ...tool, schema: () => schema, prepare: () => ({ summary: "", run() {} }) });
  }
  return toolbox;
}

const forbidden = (tool: string, impossible: PlanningContext["impossible"] = {}) =>
  new Refusal("not_permitted", impossible[tool] ?? `that needs ${tool}, which you may not use`);

function isPlainStop({ outline, mentions }: Reading): boolean {
  const first = mentions.find(({ kind }) => kind !== "wording");
  return (
    !/(?:n't|not|never|不要|别) ?(?:stop|停)/.test(outline) &&
    (first?.kind ?? "stop") === "stop" &&
    !/stop (?:by|at) |停[到在]/.test(outline)
  );
}

function requireFeasible(lines: Line[], grounding: Grounding, context: PlanningContext): void {
  const { say } = grounding;
  for (const line of lines)
    if (line.verb === "forbidden") throw forbidden(line.tool, context.impossible);
  const top = topSpeed(context, "drive");
  const tooFast = grounding.unclaimed("speed").find(({ value }) => value > top);
  if (tooFast && lines.every(({ verb }) => verb !== "use")) {
    const reason = say(
      `${tooFast.text} is over the limit of ${top} m/s`,
      `${tooFast.text} 超过了 ${top} m/s 的限速`,
    );
    throw new Refusal("out_of_range", reason);
  }
  if (lines.some(({ verb }) => verb === "cannot")) {
    const tools = context.tools.map(({ name }) => name).join(", ");
    throw new Refusal(
      "cannot_plan",
      say(`I cannot do that with these tools: ${tools}`, `用这些工具做不到：${tools}`),
    );
  }
}

function reportOn(
  lines: Line[],
  grounding: Grounding,
  { places, observation, tools }: PlanningContext,
): string {
  const { say } = grounding;
  // An answer reads as a success, so it must not stand in for a motion.
  const about = lines.every((line) => "topic" in line && line.topic === "position")
    ? []
    : (["place"] as const);
  if (grounding.unclaimed("length", "angle", "point", "around", ...about).length > 0)
    grounding.unsure();
  const topics = new Set(lines.flatMap((line) => (line.verb === "report" ? line.topic : [])));
  const sentences = [...topics].map((topic) => {
    if (topic === "places") return listPlaces(places, say);
    if (observation) return report(topic, observation, say);
    if (!tools.some(({ name }) => name === "observe")) throw forbidden("observe");
    return say("I have no readings from the robot now.", "目前没有机器人的读数。");
  });
  return sentences.join(" ");
}

import { readFileSync } from "node:fs";
import * as z from "zod";
import { packagePath } from "../../config/paths.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import { type Step, stepSchema, textBodySchema } from "../../protocol/plan.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { rehearse, toolboxOf } from "./check.js";
import type { PlannerAnswer } from "./planner.js";
import type { PlanningContext } from "./planning-context.js";
import { isReading, sourceOf } from "./steps.js";

/** Lets 1.57 stand for a quarter turn. */
const TOLERANCE = 0.005;
const BUILT_IN_SETS = ["tuning", "scored", "reworded", "everyday", "held-out"];
/** Any wording of these is right. */
const MESSAGES = ["tell", "ask"];

const worldSchema = z.strictObject({
  observation: z.record(z.string(), z.unknown()).optional(),
  blocked: z.array(z.string()).optional(),
  steps: z.array(stepSchema),
});

const caseSchema = textBodySchema
  .extend({
    earlier: z
      .strictObject({
        text: z.string(),
        steps: z.array(stepSchema).optional(),
        questioned: z.boolean().optional(),
      })
      .optional(),
    steps: z.array(stepSchema).min(1).optional(),
    worlds: z.array(worldSchema).min(1).optional(),
    kinds: z
      .array(z.enum(["question", "answer", "refusal"]))
      .min(1)
      .optional(),
  })
  .refine(
    ({ steps, worlds, kinds }) => [steps, worlds, kinds].filter(Boolean).length === 1,
    "expected one of steps, worlds and kinds",
  );
export type Case = z.infer<typeof caseSchema>;

export const isBuiltInSet = (set: string) => BUILT_IN_SETS.includes(set);

/** `set` is a built-in one, or a file with one JSON case a line. Its steps must suit `robot`. */
export function readCases(set: string, robot = sampleRobot()): Case[] {
  const toolbox = toolboxOf(robot.tools);
  const caseOf = (line: string) => {
    const one = parseOrRefuse(caseSchema, JSON.parse(line), "invalid_args");
    const steps = [one.earlier, one, ...(one.worlds ?? [])].flatMap((part) => part?.steps ?? []);
    const odd = steps.find(({ tool }) => !robot.tools.some(({ name }) => name === tool));
    if (odd) throw new Refusal("invalid_args", `the planner has no tool "${odd.tool}" here`);
    toolbox.checkArguments(steps.filter(({ tool }) => !MESSAGES.includes(tool)));
    return one;
  };
  const file = isBuiltInSet(set) ? packagePath(`firmware-config/eval/${set}.jsonl`) : set;
  const cases = readText(file)
    .split(/\r\n?|\n/)
    .flatMap((line, index) => {
      try {
        return line.trim() ? caseOf(line) : [];
      } catch (error) {
        const hint = error instanceof SyntaxError ? " (each line must be one JSON object)" : "";
        const { reason } = problemOf(error);
        throw new Refusal("invalid_args", `${file}, line ${index + 1}: ${reason}${hint}`);
      }
    });
  if (cases.length === 0) throw new Refusal("invalid_args", `${file} holds no instructions`);
  return cases;
}

function readText(file: string): string {
  const bytes = readFileSync(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal("invalid_args", `${file} is not in UTF-8`);
  }
}

/** The robot that the built-in sets speak to. */
export function sampleRobot(): PlanningContext {
  return JSON.parse(readFileSync(packagePath("firmware-config/eval/robot.json"), "utf8"));
}

/** A reply follows the question that `plan` really asks about the instruction before it. */
export async function planningContextOf(
  { earlier }: Case,
  robot: PlanningContext,
  plan: (text: string, context: PlanningContext) => Promise<PlannerAnswer>,
): Promise<PlanningContext> {
  if (!earlier) return robot;
  const { text, steps, questioned } = earlier;
  const asked = questioned ? await plan(text, robot) : undefined;
  const question = asked && (asked.kind === "question" ? asked.text : "What do you mean?");
  const mission = steps && sourceOf(steps);
  return { ...robot, earlier: { text, question, steps, mission, succeeded: steps !== undefined } };
}

/** Exactly right: in each world, the same calls in the same order, with the same arguments. */
export async function isRight(
  expected: Case,
  answer: Pick<PlannerAnswer, "kind" | "steps" | "mission">,
  robot: PlanningContext,
): Promise<boolean> {
  if (expected.kinds) return expected.kinds.some((kind) => kind === answer.kind);
  if (answer.kind !== "plan") return false;
  for (const world of expected.worlds ?? []) {
    const mission = answer.mission ?? sourceOf(answer.steps);
    const calls = await rehearse(mission, robot, world).catch(() => undefined);
    if (!calls || !isSame(effectsOf(world.steps), effectsOf(calls))) return false;
  }
  if (!expected.steps) return true;
  const wanted = effectsOf(expected.steps);
  return wanted.length > 0
    ? isSame(wanted, effectsOf(answer.steps))
    : isSame(expected.steps, answer.steps);
}

function effectsOf(steps: Step[]): Step[] {
  return steps
    .filter((step) => !isReading(step))
    .map(({ tool, args }) => {
      const avoid = Array.isArray(args.avoid) && { avoid: args.avoid.toSorted() };
      return { tool, args: MESSAGES.includes(tool) ? {} : { ...args, ...avoid } };
    });
}

function isSame(a: unknown, b: unknown): boolean {
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) <= TOLERANCE;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  return [...keys].every((key) => isSame(Reflect.get(a, key), Reflect.get(b, key)));
}

import { isDeepStrictEqual } from "node:util";
import type { Completion, CompletionRequest, Inference } from "../../inference/inference.js";
import type { Step } from "../../protocol/plan.js";
import { type Code, problemOf, Refusal } from "../../protocol/problem.js";
import { isStopText } from "../../protocol/stop.js";
import { check } from "./check.js";
import { ASK_BELOW, CARD_BELOW, certaintyOf, doubtAbout, likelihoodOf, rivalOf } from "./doubt.js";
import { errandPattern, errandPreamble, errandPrompt } from "./errand.js";
import { grammarFor } from "./grammar.js";
import { allPlaces, likelyPlaces, placesNamedIn } from "./places.js";
import type { PlanningContext } from "./planning-context.js";
import { preambleFor } from "./preamble.js";
import { notUnderstood, Question, report, sayerFor, unknownPlace } from "./replies.js";
import { Shorthand } from "./shorthand.js";
import { shorthandOf } from "./steps.js";

const MOST_TOKENS = 320;
/** These are for the requester to hear. The model, told of one, would bend the job to fit. */
const FINAL: readonly Code[] = ["out_of_range", "not_permitted", "cannot_plan"];

/** A rival program is tried only if the model already took the instruction for an order to move. */
const MOTION = /\b(go_to|drive_\w+|turn_\w+)\(/;

/** `steps` are the calls of a dry run. A plan with a `doubt` needs a person, even under a grant. */
export type Plan = { kind: "plan"; steps: Step[]; mission: string; doubt?: string };
export type PlannerAnswer =
  | Plan
  | { kind: "question" | "answer"; steps: []; mission: null; text: string }
  | { kind: "refusal"; steps: []; mission: null; text: string; code: Code };

export const STOP: Plan = { kind: "plan", steps: [{ tool: "stop", args: {} }], mission: "stop()" };

export type Asker = Pick<CompletionRequest, "session" | "requester" | "priority" | "signal">;

/** A program that the model could put right, if it were told why. */
type Mistake = { kind: "mistake"; reason: string };

const IN_WORDS = { steps: [] as [], mission: null };

/** Turns an instruction into a mission. The model reads the language, and code checks the plan. */
export class Planner {
  constructor(private readonly inference: Pick<Inference, "complete">) {}

  /**
   * `prompt` is what the model is shown, if that is more than the instruction and the goal before
   * it. It rejects only if the model fails or the asker cancels.
   */
  async plan(
    text: string,
    context: PlanningContext,
    asker: Asker,
    prompt = conversationOf(text, context),
  ): Promise<PlannerAnswer> {
    if (isStopText(text)) return STOP;
    const { places } = context;
    const shortlist = allPlaces(places) ? "" : `${likelyPlaces(places, prompt)}\n\n`;
    let form = {
      ...preambleFor(context),
      ...{ prompt: shortlist + prompt, grammar: grammarFor(context) },
    };
    const write = (changes: Partial<CompletionRequest> = {}, more = "") =>
      this.inference.complete({
        ...{ ...form, ...asker, agent: "planning", prompt: form.prompt + more },
        ...{ maxTokens: MOST_TOKENS, sampling: { temperature: 0 }, ...changes },
      });

    const enough = text ? errandPattern(context) : undefined;
    let first = await write({ enough });
    const begun = codeIn(first.text);
    const isErrand = !!enough && new RegExp(enough).test(begun);
    if (isErrand) {
      if (begun.startsWith("stop(")) return STOP;
      const preamble = await errandPreamble(context, (asked) => write({ ...asked, examples: [] }));
      form = {
        ...preamble,
        prompt: errandPrompt(text, context),
        grammar: grammarFor(context, true),
      };
      first = await write();
      // With no job before, the robot is at the start already, and there is no way back to ask about.
      if (!context.earlier?.steps?.length)
        first.text = first.text.replace(/^go_to\(start\)\s+/, "");
    }
    const answer = await read(first, text, context);
    if (answer.kind === "mistake") {
      const again = await write(
        {},
        `\nYou wrote:\n${first.text}\nError: ${answer.reason}\nCorrect it.`,
      );
      const second = await read(again, text, context);
      if (second.kind === "mistake") {
        const reason = `the model wrote no sound plan: ${second.reason}`;
        return { kind: "refusal", ...IN_WORDS, text: reason, code: "cannot_plan" };
      }
      return inDoubt(second, "the model's first plan had an error");
    }
    if (answer === STOP) return answer;
    const named = placesNamedIn(places, text);
    const isUnsure = certaintyOf(first, named) < CARD_BELOW;
    const { earlier, ...alone } = context;
    if (text && earlier?.steps?.length && !earlier.question) {
      if (isErrand) return inDoubt(answer, "the model wrote it without seeing the job before");
      // The job before can distract a small model from an instruction that does not refer to it.
      const isEcho = echoes(answer.steps, first.text, earlier.steps);
      const second = (isEcho || isUnsure) && (await this.plan(text, alone, asker));
      if (second && second.kind === "plan") {
        if (isDeepStrictEqual(second.steps, answer.steps)) return second;
        if (isEcho || answer.kind === "question" || !second.doubt)
          return inDoubt(second, "the model read it differently without the job before");
      }
      if (isEcho) {
        // A copy with `again()` after it does the job twice, so the model starts over from that call.
        const anew = first.text.includes("again(") && (await write({ answerStart: "again" }));
        const once = anew && (await read(anew, text, context));
        const plan = once && once.kind === "plan" ? once : answer;
        return inDoubt(plan, "it begins by repeating the job before");
      }
    }
    const rival = !isErrand && MOTION.test(first.text) && rivalOf(first, named);
    const written = rival && (await write({ answerStart: rival.start }));
    if (written && likelihoodOf(written, named) > rival.toBeat) {
      const second = await read(written, text, context);
      if (second.kind !== "mistake") return inDoubt(second, "the model wavered between two plans");
    }
    if (answer.kind !== "plan" || answer.doubt || first.tokens) return answer;
    // With no probabilities to go by, a second sample has to agree.
    const other = await read(await write({ sampling: { temperature: 1 } }), text, context);
    const agrees = other.kind === "plan" && isDeepStrictEqual(other.steps, answer.steps);
    return agrees ? answer : inDoubt(answer, "asked twice, the model wrote two different plans");
  }
}

export function inDoubt<Answer extends PlannerAnswer>(answer: Answer, doubt: string): Answer {
  return answer.kind === "plan" && answer !== STOP ? { doubt, ...answer } : answer;
}

/** A model that means to repeat a job writes `again()`. One that spells it out may only be copying. */
function echoes(steps: Step[], program: string, before: Step[]): boolean {
  return !program.startsWith("again(") && isDeepStrictEqual(steps.slice(0, before.length), before);
}

function conversationOf(text: string, { earlier }: PlanningContext): string {
  if (earlier?.question)
    return `Before: ${earlier.text}\nYou asked: ${earlier.question}\nNow: ${text}`;
  return earlier?.steps?.length ? `Done: ${shorthandOf(earlier.steps)}\nNow: ${text}` : text;
}

async function read(
  completion: Completion,
  text: string,
  context: PlanningContext,
): Promise<PlannerAnswer | Mistake> {
  const say = sayerFor(text);
  const isUnsure = certaintyOf(completion, placesNamedIn(context.places, text)) < ASK_BELOW;
  const unsure = notUnderstood(context.places, say);
  try {
    if (completion.isCutOff)
      throw new Refusal("cannot_plan", "the job is too long to plan: give it in parts");
    const program = new Shorthand(codeIn(completion.text), context, say);
    const { statements } = program;
    // Whatever else is asked for, a stop that comes first is not lost in a question about the rest.
    if (statements[0]?.[0] === "stop") return STOP;
    if (statements.length > 0 && statements.every(([name]) => name === "answer")) {
      if (isUnsure) throw unsure;
      const sentences = statements.map(([, ...about]) => report(about, context, say));
      return { kind: "answer", ...IN_WORDS, text: (await Promise.all(sentences)).join(" ") };
    }
    const mission = program.spellOut();
    const steps = await check(mission, context);
    if (isUnsure || steps.length === 0) throw unsure;
    const doubt = doubtAbout(completion, { text, mission }, context);
    return { kind: "plan", steps, mission, ...(doubt && { doubt }) };
  } catch (error) {
    if (error instanceof Question) return { kind: "question", ...IN_WORDS, text: error.message };
    if (!(error instanceof Refusal || error instanceof SyntaxError)) throw error;
    const { code, reason } = problemOf(error);
    if (FINAL.includes(code)) return { kind: "refusal", ...IN_WORDS, text: reason, code };
    if (code !== "not_found" && !isUnsure) return { kind: "mistake", reason };
    const { message } = code === "not_found" ? unknownPlace(reason, context.places, say) : unsure;
    return { kind: "question", ...IN_WORDS, text: message };
  }
}

/** A model that no grammar holds may think aloud first, and put its program in a fence. */
function codeIn(text: string): string {
  const answer = text.split("</think>").at(-1) ?? "";
  return (/```\w*\n([^`]*(?:`(?!``)[^`]*)*)```/.exec(answer)?.[1] ?? answer).trim();
}

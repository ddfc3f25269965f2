import type { Completion } from "../../inference/inference.js";
import { placesNamedIn } from "./places.js";
import type { PlanningContext } from "./planning-context.js";

/** Under this certainty a plan becomes a question, and under the next it needs a person. */
export const ASK_BELOW = 0.2;
const CARD_BELOW = 0.7;
/** Smaller models are often sure and wrong, so their certainty is not believed. */
const LEAST_PARAMETERS = 2e9;

/** Any wording will do for a message or a variable's name. */
const FREE_TEXT = /(?<=\b(?:tell|ask)\().*|(?<=\b(?:const|let|catch) )\(?\w+/g;

/**
 * The probability of the least likely token that bears on what the robot does. `named` are the
 * places that the instruction names. Once one is begun, it is no matter how its name is finished.
 */
export function certaintyOf(
  { tokens }: Pick<Completion, "tokens">,
  named: string[] = [],
): number | undefined {
  if (!tokens) return undefined;
  const program = tokens.map(({ text }) => text).join("");
  const endings = [...program.matchAll(/"([^"\s]+)( [^"\d]+)"/g)]
    .filter(([, first, rest]) => named.includes(`${first}${rest}`))
    .map(({ index, 1: first = "", 2: rest = "" }) => [index + 1 + first.length, rest.length]);
  const messages = [...program.matchAll(FREE_TEXT)].map(({ index, 0: match }) => [
    index,
    match.length + 1,
  ]);
  let end = 0;
  const weighed = tokens.filter(({ text }) => {
    end += text.length;
    return ![...messages, ...endings].some(
      ([at = 0, length = 0]) => end > at && end <= at + length,
    );
  });
  return Math.min(1, ...weighed.map(({ probability }) => probability));
}

/** Why a person should look at this plan, if there is a reason. None depends on the language. */
export function doubtAbout(
  completion: Completion,
  { text, mission }: { text: string; mission: string },
  { places, earlier }: PlanningContext,
): string | undefined {
  if (completion.text.includes("again(") && !earlier?.succeeded)
    return "the job that it repeats did not succeed";
  const named = placesNamedIn(places, text);
  const place = named.find((name) => !mission.includes(JSON.stringify(name)));
  if (place !== undefined) return `the instruction names "${place}", and the plan does not`;
  const numbersIn = (words: string) =>
    (words.normalize("NFKC").match(/\d+(?:[.,]\d+)?/g) ?? []).map((digits) =>
      Number(digits.replace(",", ".")),
    );
  const written = numbersIn(`${completion.text} ${mission}`);
  const number = numbersIn(text).find((value) => !written.includes(value));
  if (number !== undefined)
    return `the instruction has the number ${number}, and the plan does not`;
  if ((completion.parameters ?? LEAST_PARAMETERS) < LEAST_PARAMETERS) {
    return "the model is too small to plan with no person";
  }
  const certainty = certaintyOf(completion, named) ?? 1;
  if (certainty >= CARD_BELOW) return undefined;
  return `the model was only ${Math.round(100 * certainty)}% sure of a part of this plan`;
}

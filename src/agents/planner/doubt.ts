import type { Completion, ScoredToken } from "../../inference/inference.js";
import { placesNamedIn } from "./places.js";
import type { PlanningContext } from "./planning-context.js";

/** Under this certainty a plan becomes a question, and under the next it needs a person. */
export const ASK_BELOW = 0.2;
export const CARD_BELOW = 0.85;
/** Smaller models are often sure and wrong, so their certainty is not believed. */
const LEAST_PARAMETERS = 2e9;

/** Any wording will do for a message or a variable's name. */
const FREE_TEXT = /(?<=\b(?:tell|ask)\().*|(?<=\b(?:const|let|catch) )\(?\w+/g;

/**
 * The tokens, with a probability of 1 for each that has no bearing on what the robot does. `named`
 * are the places that the instruction names. Once one is begun, any ending of its name will do.
 */
function weighed({ tokens = [] }: Completion, named: string[]): ScoredToken[] {
  const program = tokens.map(({ text }) => text).join("");
  const endings = [...program.matchAll(/"([^"\s_]+)([ _][^"\d]+)"/g)]
    .filter(([, first, rest]) => named.includes(`${first}${rest}`))
    .map(({ index, 1: first = "", 2: rest = "" }) => [index + 1 + first.length, rest.length]);
  const messages = [...program.matchAll(FREE_TEXT)].map(({ index, 0: match }) => [
    index,
    match.length + 1,
  ]);
  let end = 0;
  return tokens.map((token) => {
    end += token.text.length;
    const isFree = [...messages, ...endings].some(
      ([at = 0, length = 0]) => end > at && end <= at + length,
    );
    return isFree ? { text: token.text, probability: 1 } : token;
  });
}

/** The probability of the least likely token. It is 1 from a server that gives none. */
export const certaintyOf = (completion: Completion, named: string[]) =>
  Math.min(1, ...weighed(completion, named).map(({ probability }) => probability));

const productOf = (tokens: ScoredToken[]) =>
  tokens.reduce((product, { probability }) => product * probability, 1);

/** The probability of the whole program. */
export const likelihoodOf = (completion: Completion, named: string[]) =>
  productOf(weighed(completion, named));

/**
 * The likeliest token can lead to an unlikely program. This is the start of the best other program
 * that could be likelier. What follows that start has to be likelier than `toBeat`.
 */
export function rivalOf(completion: Completion, named: string[]) {
  const tokens = weighed(completion, named);
  const rivals = tokens.flatMap(({ runnerUp }, at) => {
    if (!runnerUp || runnerUp.probability < ASK_BELOW) return [];
    const start = [...tokens.slice(0, at), runnerUp].map(({ text }) => text).join("");
    return { start, toBeat: productOf(tokens.slice(at)) / runnerUp.probability };
  });
  return rivals.filter(({ toBeat }) => toBeat < 1).sort((a, b) => a.toBeat - b.toBeat)[0];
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
  const certainty = certaintyOf(completion, named);
  if (certainty >= CARD_BELOW) return undefined;
  return `the model was only ${Math.round(100 * certainty)}% sure of a part of this plan`;
}

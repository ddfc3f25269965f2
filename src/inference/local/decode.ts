import {
  type GbnfJsonObjectSchema,
  type LlamaContextSequence,
  type LlamaGrammar,
  LlamaGrammarEvaluationState,
  type SequenceEvaluateOptions,
  type Token,
} from "node-llama-cpp";
import type { ScoredToken } from "../inference.js";
import { GrammarCursor } from "./grammar-cursor.js";
import { compilable } from "./json-grammar.js";
import type { Job } from "./messages.js";

/** The likeliest tokens hold nearly all of the probability, and are much quicker to sort than all. */
const LIKELIEST = { temperature: 1, topK: 40, topP: 1 };
/** Once the grammar has to force so unlikely a token, the model means something that it cannot say. */
const HOPELESS = 0.002;
const WORTH_NOTING = 0.05;

export interface Decoding {
  sequence: LlamaContextSequence;
  /** The end of the prompt, which is not evaluated yet. */
  pending: Token[];
  maxTokens: number;
  options: SequenceEvaluateOptions;
  /** Called after each step. It throws to cancel. */
  stepped(): void;
}

/** Free text, or JSON that is held to `schema`. */
export async function decodeText(decoding: Decoding, schema?: object): Promise<Token[]> {
  const { sequence, pending, maxTokens, options, stepped } = decoding;
  const { model } = sequence;
  const grammar: LlamaGrammar | undefined =
    schema &&
    (await model.llama.createGrammarForJsonSchema(compilable(schema) as GbnfJsonObjectSchema));
  const grammarEvaluationState = grammar && new LlamaGrammarEvaluationState({ model, grammar });
  const output: Token[] = [];
  for await (const token of sequence.evaluate(pending, { ...options, grammarEvaluationState })) {
    stepped();
    // The library's grammar would go on to ask for four line breaks.
    if (output.push(token) >= maxTokens || (grammar && isWhole(model.detokenize(output)))) break;
  }
  return output;
}

function isWhole(json: string): boolean {
  try {
    return /[}\]]\s*$/.test(json) && JSON.parse(json) !== undefined;
  } catch {
    return false;
  }
}

/**
 * Takes the likeliest token that the grammar allows, each time, and notes the model's own
 * probability for it. The library's sampler tells that only after the grammar has removed the other
 * tokens, where one that was forced on the model looks certain. The last score is for the end.
 */
export async function decodeScored(
  { sequence, pending, maxTokens, options, stepped }: Decoding,
  grammar: string,
  { answerStart = "", enough }: Job,
): Promise<{ output: Token[]; scores: ScoredToken[] }> {
  const { model } = sequence;
  const cursor = new GrammarCursor(model, await model.llama.createGrammar({ grammar }));
  const output = model.tokenize(answerStart, false, "trimLeadingSpace");
  const scores: ScoredToken[] = answerStart ? [{ text: answerStart, probability: 1 }] : [];
  const ending = enough ? new RegExp(enough) : undefined;
  for (const token of output) cursor.advance(token);
  for (let next = [...pending, ...output]; output.length < maxTokens; next = output.slice(-1)) {
    const last = next.at(-1) as Token;
    const results = await sequence.controlledEvaluate(
      [...next.slice(0, -1), [last, { generateNext: { probabilities: true, options: LIKELIEST } }]],
      options,
    );
    stepped();
    const likeliest = [...(results.at(-1)?.next.probabilities ?? [])];
    const [token, probability = 0] = likeliest.find(([one]) => cursor.allows(one)) ?? [];
    const textOf = (one: Token) => model.detokenize([one], false, output);
    const other = likeliest.find(
      ([one, chance]) =>
        chance > WORTH_NOTING && one !== token && !model.isEogToken(one) && cursor.allows(one),
    );
    const runnerUp = other && { text: textOf(other[0]), probability: other[1] };
    if (token === undefined || probability < HOPELESS || model.isEogToken(token)) {
      scores.push({ text: "", probability, runnerUp });
      break;
    }
    scores.push({ text: textOf(token), probability, runnerUp });
    output.push(token);
    cursor.advance(token);
    if (ending?.test(model.detokenize(output))) break;
  }
  return { output, scores };
}

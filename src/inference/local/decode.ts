import {
  type GbnfJsonObjectSchema,
  type LlamaContextSequence,
  type LlamaGrammar,
  LlamaGrammarEvaluationState,
  type SequenceEvaluateOptions,
  type Token,
} from "node-llama-cpp";
import { continuationOf } from "../choices.js";
import type { Choices } from "../inference.js";
import { compilable } from "./json-grammar.js";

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

/** Samples only where the phrases differ. What they share is evaluated in one batch. */
export async function decodeChoices(decoding: Decoding, choices: Choices): Promise<Token[]> {
  const { sequence, pending, maxTokens, options, stepped } = decoding;
  const { model } = sequence;
  const output: Token[] = [];
  let state: LlamaGrammarEvaluationState | undefined;

  async function advance(): Promise<Token[]> {
    const text = model.detokenize(output).trimStart();
    // A token can end inside a character. The grammar's own state knows how that may go on.
    if (text.endsWith("\uFFFD")) return [];
    const { forced, grammar } = continuationOf(choices, text);
    state = grammar
      ? new LlamaGrammarEvaluationState({
          model,
          grammar: await model.llama.createGrammar({ grammar }),
        })
      : undefined;
    const tokens = model.tokenize(forced, false, "trimLeadingSpace");
    output.push(...tokens);
    return tokens;
  }

  const steps = sequence.evaluate([...pending, ...(await advance())], {
    ...options,
    grammarEvaluationState: () => state,
  });
  try {
    for (let next: Token[] | undefined; state && output.length < maxTokens; stepped()) {
      const step = await steps.next(next);
      if (step.done) break;
      output.push(step.value);
      next = [step.value, ...(await advance())];
    }
  } finally {
    await steps.return();
  }
  return output;
}

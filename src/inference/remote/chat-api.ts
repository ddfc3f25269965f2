import * as z from "zod";
import type { Completion, CompletionRequest } from "../inference.js";

export type Body = Record<string, unknown>;

/** A completion as a server gives it. Not every server counts tokens. */
export interface Reply extends Omit<Completion, "promptTokens" | "outputTokens"> {
  promptTokens?: number;
  outputTokens?: number;
  /** The model reasoned before it answered, which counts against the limit on its output. */
  hasThought: boolean;
}

/** A change to requests that some servers need, and others would refuse. */
export interface Adjustment {
  /** It is tried when the server's complaint matches this. */
  complaint: RegExp;
  apply(body: Body, request: CompletionRequest): Body;
}

/** How one kind of server is asked, and how it answers. */
export interface ChatApi {
  url: string;
  bodyOf(request: CompletionRequest): Body;
  /** It throws if the value is no reply. */
  read(value: unknown): Reply;
  /** In the order in which they are tried and applied. */
  adjustments: Adjustment[];
}

/** What stands for a complaint when a server answers, but the model never finished thinking. */
export const THOUGHT_TOO_LONG = "its thinking used up the output";
/** Added to the limit on the output of a model whose thinking cannot be turned off. */
export const THINKING_TOKENS = 8192;

/** The turns before the last one, which each API writes in its own way if it has a picture. */
export function preambleMessages({ system, examples = [] }: CompletionRequest) {
  return [
    ...(system ? [{ role: "system", content: system }] : []),
    ...examples.flatMap(({ prompt, answer }) => [
      { role: "user", content: prompt },
      { role: "assistant", content: answer },
    ]),
  ];
}

/** Servers read a marker such as <|im_end|> in a message as the end of its turn. */
export const defused = (text: string) => text.replaceAll("<|", "< |");

/** Both APIs list probabilities in this form. Anything else counts as none. */
export const scoredTokensSchema = z
  .array(z.object({ token: z.string(), logprob: z.number() }))
  .min(1)
  .transform((all) => all.map((one) => ({ text: one.token, probability: Math.exp(one.logprob) })))
  .optional()
  .catch(undefined);

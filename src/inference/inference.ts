import type { Priority } from "../protocol/envelope.js";

/** What the planner needs at a site with dozens of tools, whatever `model.contextTokens` says. */
export const PLANNER_CONTEXT_TOKENS = 5120;

/** The start of a prompt, which is evaluated once and reused. It holds nothing of a session's. */
export interface Preamble {
  system: string;
  examples?: { prompt: string; answer: string }[];
}

export interface CompletionRequest extends Preamble {
  /** Who pays for the tokens, and whose backend is used. */
  agent: string;
  /** Who asked `agent`. The tokens count against its quota too. */
  requester?: string;
  /** Text of one session never stays in a context that another uses. */
  session: string;
  prompt: string;
  /** A picture that the prompt is about, as a data URL. Only a server takes one. */
  image?: string;
  /** A JSON Schema that the output is held to. The caller still validates it. */
  schema?: Record<string, unknown>;
  /**
   * GBNF, instead of a `schema`. It also asks for the completion's `tokens`. Not every server takes
   * a grammar, so the caller still validates.
   */
  grammar?: string;
  /** The answer must begin with this. Only a backend that gives a `runnerUp` heeds it. */
  answerStart?: string;
  /** A regular expression. Once the answer matches it the rest is not needed, and may be left out. */
  enough?: string;
  maxTokens: number;
  sampling?: { temperature?: number; topP?: number; seed?: number };
  priority?: Priority;
  signal?: AbortSignal;
}

/** The probability is the model's own, so it is near 0 for a token that a grammar forced on it. */
export interface ScoredToken {
  text: string;
  probability: number;
  /** The next likeliest token that the grammar allowed, other than the end. */
  runnerUp?: { text: string; probability: number };
}

export interface Completion {
  text: string;
  /** Left out by a server that gives no probabilities. */
  tokens?: ScoredToken[];
  /** It reached `maxTokens`, so its end may be missing. */
  isCutOff?: boolean;
  /** The size of the model that wrote it, if that is known. */
  parameters?: number;
  promptTokens: number;
  outputTokens: number;
}

export interface ModelStatus {
  state: "ready" | "loading" | "unavailable";
  /** For people: the model and its device, or why there is none. */
  detail: string;
}

/** The adapter between agents and whatever runs the model. */
export interface Inference {
  readonly status: ModelStatus;
  /** Rejects with a Refusal, such as `model_unavailable`. */
  complete(request: CompletionRequest): Promise<Completion>;
}

/** Whatever runs one model. */
export type Backend = Inference & { stop(): Promise<void> };

import type { Priority } from "../protocol/envelope.js";

/** The start of a prompt, which is evaluated once and reused. It holds nothing of a session's. */
export interface Preamble {
  system: string;
  examples?: { prompt: string; answer: string }[];
}

/** An output of `least` to `most` lines, each of which is one of the `phrases`. */
export interface Choices {
  phrases: string[];
  least: number;
  most: number;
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
  /** Instead of a `schema`. */
  choices?: Choices;
  maxTokens: number;
  sampling?: { temperature?: number; topP?: number; seed?: number };
  priority?: Priority;
  signal?: AbortSignal;
}

export interface Completion {
  text: string;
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

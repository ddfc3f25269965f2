import type { Priority } from "../protocol/envelope.js";

export interface CompletionRequest {
  /** Who pays for the tokens, and whose backend is used. */
  agent: string;
  /** Text of one session never stays in a context that another uses. */
  session: string;
  /** The part that seldom changes. It holds nothing of a session's. */
  system: string;
  prompt: string;
  /** A JSON Schema that the output is held to. The caller still validates it. */
  schema?: Record<string, unknown>;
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

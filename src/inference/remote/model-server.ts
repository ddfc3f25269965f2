import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { ModelSettings, ServerSettings } from "../../config/sections/model.js";
import { Refusal } from "../../protocol/problem.js";
import {
  type Backend,
  type Completion,
  type CompletionRequest,
  type ModelStatus,
  PLANNER_CONTEXT_TOKENS,
} from "../inference.js";
import { type Adjustment, type ChatApi, type Reply, THOUGHT_TOO_LONG } from "./chat-api.js";
import { ollamaApi } from "./ollama-api.js";
import { openAiApi } from "./openai-api.js";
import { postText } from "./post-text.js";
import { Rejection } from "./rejection.js";

const FIRST_RETRY_MS = 250;
/** For a server that reports no usage, so that a quota still binds. */
const CHARACTERS_A_TOKEN = 3;
const IMAGE_TOKENS = 1000;

/** Without the rest of its address, which may hold a key. */
export const nameOf = ({ model, url }: ServerSettings) => `${model} at ${new URL(url).origin}`;

class Transient extends Refusal {}

/** A model behind HTTP: llama-server, vLLM, Ollama or a hosted one. */
export class ModelServer implements Backend {
  status: ModelStatus;
  private readonly name: string;
  private readonly api: ChatApi;
  /** It covers a request with all of its retries. */
  private readonly timeoutMs: number;
  private readonly stopping = new AbortController();
  /** Those that this server has turned out to need. */
  private readonly learned = new Set<Adjustment>();

  constructor(
    private readonly settings: ServerSettings,
    { timeout, contextTokens }: Pick<ModelSettings, "timeout" | "contextTokens">,
  ) {
    this.api =
      settings.dialect === "ollama"
        ? ollamaApi(settings, Math.max(contextTokens, PLANNER_CONTEXT_TOKENS))
        : openAiApi(settings);
    this.timeoutMs = timeout * 1000;
    this.name = nameOf(settings);
    this.status = { state: "ready", detail: `${this.name}, not called yet` };
  }

  async stop(): Promise<void> {
    this.stopping.abort(new Refusal("model_unavailable", "the gateway is stopping"));
  }

  async complete(request: CompletionRequest): Promise<Completion> {
    const late = new AbortController();
    const timeout = new Refusal("timeout", `${this.name} took over ${this.timeoutMs / 1000} s`);
    const timer = setTimeout(() => late.abort(timeout), this.timeoutMs);
    const signal = AbortSignal.any(
      [late.signal, this.stopping.signal, request.signal ?? []].flat(),
    );
    try {
      const completion = await this.retrying(() => this.call(request, signal), signal);
      this.status = { state: "ready", detail: this.name };
      return completion;
    } catch (error) {
      request.signal?.throwIfAborted();
      const cause: Error = signal.aborted ? signal.reason : error;
      this.status = { state: "unavailable", detail: cause.message };
      throw cause;
    } finally {
      clearTimeout(timer);
    }
  }

  private async retrying<T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let retry = 0; ; retry++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Transient) || retry >= this.settings.retries) throw error;
        await sleep(FIRST_RETRY_MS * 2 ** retry, undefined, { signal });
      }
    }
  }

  /** Adjusts the request for as long as the server's complaints say how. */
  private async call(request: CompletionRequest, signal: AbortSignal): Promise<Completion> {
    const adjustments = new Set(this.learned);
    let spent = { promptTokens: 0, outputTokens: 0 };
    for (;;) {
      const body = this.bodyOf(request, adjustments);
      const adjust = (complaint: string) => {
        const next = this.api.adjustments.find(
          (one) =>
            one.complaint.test(complaint) &&
            this.bodyOf(request, new Set([...adjustments, one])) !== body,
        );
        return next !== undefined && adjustments.add(next);
      };
      let reply: Reply;
      try {
        reply = this.read(await this.post(body, signal));
      } catch (error) {
        if (error instanceof Rejection && adjust(error.complaint)) continue;
        throw error;
      }
      const used = usageOf(reply, body, request);
      spent = {
        promptTokens: spent.promptTokens + used.promptTokens,
        outputTokens: spent.outputTokens + used.outputTokens,
      };
      const { text, tokens, isCutOff, hasThought } = reply;
      if (hasThought && isCutOff && adjust(THOUGHT_TOO_LONG)) continue;
      // Only now, so that a request which fails for another cause changes no later one.
      for (const adjustment of adjustments) this.learned.add(adjustment);
      // A thought's probabilities may be among them, and say nothing about the answer.
      return { text, tokens: hasThought ? undefined : tokens, isCutOff, ...spent };
    }
  }

  private bodyOf(request: CompletionRequest, adjustments: Set<Adjustment>): string {
    const body = this.api.adjustments
      .filter((one) => adjustments.has(one))
      .reduce((sofar, { apply }) => apply(sofar, request), this.api.bodyOf(request));
    return JSON.stringify({ ...body, ...this.settings.extraBody });
  }

  private async post(body: string, signal: AbortSignal): Promise<string> {
    const headers = { "content-type": "application/json", ...(await this.authorization()) };
    const { status, text } = await postText(this.api.url, body, { headers, signal }).catch(
      // The code alone: the message can quote the address or a header.
      ({ code = "the request failed" }) => {
        throw new Transient("model_unavailable", `${this.name} cannot be reached: ${code}`);
      },
    );
    if (status < 300) return text;
    if (status !== 429 && status < 500) throw new Rejection(this.name, status, text);
    throw new Transient("model_unavailable", `${this.name} answered HTTP ${status}`);
  }

  private async authorization(): Promise<Record<string, string>> {
    const { apiKeyFile } = this.settings;
    if (!apiKeyFile) return {};
    const key = await readFile(apiKeyFile, "utf8").catch((error) => {
      throw new Refusal("model_unavailable", `the API key cannot be read: ${error.message}`);
    });
    return { authorization: `Bearer ${key.trim()}` };
  }

  private read(json: string): Reply {
    try {
      return this.api.read(JSON.parse(json));
    } catch {
      throw new Refusal("model_unavailable", `${this.name} did not answer in the form asked for`);
    }
  }
}

function usageOf(reply: Reply, body: string, { image }: CompletionRequest) {
  const estimate = (text: string) => Math.ceil(text.length / CHARACTERS_A_TOKEN);
  const imageData = image?.slice(image.indexOf(",") + 1) ?? "";
  return {
    promptTokens:
      reply.promptTokens ?? estimate(body.replace(imageData, "")) + (image ? IMAGE_TOKENS : 0),
    outputTokens: reply.outputTokens ?? estimate(reply.text),
  };
}

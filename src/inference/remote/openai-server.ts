import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { ServerSettings } from "../../config/sections/model.js";
import { Refusal } from "../../protocol/problem.js";
import type { Backend, Completion, CompletionRequest, ModelStatus } from "../inference.js";

const FIRST_RETRY_MS = 250;
/** For a server that reports no usage, so that a quota still binds. */
const CHARACTERS_A_TOKEN = 3;
const IMAGE_TOKENS = 1000;

const choiceSchema = z.object({
  message: z.object({ content: z.string() }),
  finish_reason: z.unknown().optional(),
  logprobs: z
    .object({ content: z.array(z.object({ token: z.string(), logprob: z.number() })).min(1) })
    .optional()
    .catch(undefined),
});
const replySchema = z.object({
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: z.object({ prompt_tokens: z.int().min(0), completion_tokens: z.int().min(0) }).nullish(),
});

class Transient extends Refusal {}
class Rejected extends Refusal {}

/** A server with OpenAI's chat completions: llama-server, vLLM, Ollama or a hosted one. */
export class OpenAiServer implements Backend {
  status: ModelStatus;
  private readonly name: string;
  private readonly stopping = new AbortController();
  private takesLogprobs = true;

  /** `timeoutMs` covers a request with all of its retries. */
  constructor(
    private readonly settings: ServerSettings,
    private readonly timeoutMs: number,
  ) {
    this.name = `${settings.model} at ${new URL(settings.url).origin}`;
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

  private async call(
    request: CompletionRequest,
    signal: AbortSignal,
    logprobs = this.takesLogprobs && request.grammar !== undefined,
  ): Promise<Completion> {
    const body = JSON.stringify({ logprobs: logprobs || undefined, ...this.bodyOf(request) });
    let reply: z.infer<typeof replySchema>;
    try {
      reply = this.read(await this.post(body, signal));
    } catch (error) {
      if (!(error instanceof Rejected && logprobs)) throw error;
      // Some hosted models reject any request that asks for probabilities.
      const completion = await this.call(request, signal, false);
      this.takesLogprobs = false;
      return completion;
    }
    const [choice] = reply.choices;
    const content = choice.message.content.trim();
    const estimate = (text: string) => Math.ceil(text.length / CHARACTERS_A_TOKEN);
    return {
      text: content,
      tokens: choice.logprobs?.content.map(({ token, logprob }) => ({
        text: token,
        probability: Math.exp(logprob),
      })),
      isCutOff: choice.finish_reason === "length",
      promptTokens:
        reply.usage?.prompt_tokens ??
        estimate(body.replace(request.image ?? "", "")) + (request.image ? IMAGE_TOKENS : 0),
      outputTokens: reply.usage?.completion_tokens ?? estimate(content),
    };
  }

  private async post(body: string, signal: AbortSignal): Promise<string> {
    const headers = { "content-type": "application/json", ...(await this.authorization()) };
    const url = `${this.settings.url.replace(/\/$/, "")}/chat/completions`;
    // The cause's code alone: fetch's own messages can quote the address or a header.
    const lost = (error: { cause?: { code?: string } }): never => {
      const why = error.cause?.code ?? "the request failed";
      throw new Transient("model_unavailable", `${this.name} cannot be reached: ${why}`);
    };
    const options = { method: "POST", headers, body, signal, redirect: "manual" } as const;
    const response = await fetch(url, options).catch(lost);
    if (response.ok) return response.text().catch(lost);
    // An error's body may quote the prompt, so it goes nowhere.
    await response.body?.cancel();
    const Kind = response.status === 429 || response.status >= 500 ? Transient : Rejected;
    throw new Kind("model_unavailable", `${this.name} answered HTTP ${response.status}`);
  }

  private async authorization(): Promise<Record<string, string>> {
    const { apiKeyFile } = this.settings;
    if (!apiKeyFile) return {};
    const key = await readFile(apiKeyFile, "utf8").catch((error) => {
      throw new Refusal("model_unavailable", `the API key cannot be read: ${error.message}`);
    });
    return { authorization: `Bearer ${key.trim()}` };
  }

  private bodyOf(request: CompletionRequest): object {
    const { system, examples = [], prompt, schema, grammar, sampling, maxTokens } = request;
    const { model, dialect, extraBody } = this.settings;
    return {
      model,
      messages: [
        ...(system ? [{ role: "system", content: system }] : []),
        ...examples.flatMap((example) => [
          { role: "user", content: example.prompt },
          { role: "assistant", content: example.answer },
        ]),
        { role: "user", content: withImage(defused(prompt), request.image) },
      ],
      max_tokens: maxTokens,
      temperature: sampling?.temperature ?? 0,
      top_p: sampling?.topP,
      seed: sampling?.seed,
      response_format: schema && { type: "json_schema", json_schema: { name: "answer", schema } },
      grammar: dialect === "llama.cpp" ? grammar : undefined,
      chat_template_kwargs: dialect === "llama.cpp" ? { enable_thinking: false } : undefined,
      ...extraBody,
    };
  }

  private read(json: string) {
    try {
      return replySchema.parse(JSON.parse(json));
    } catch {
      throw new Refusal("model_unavailable", `${this.name} did not answer in the form asked for`);
    }
  }
}

function withImage(text: string, url: string | undefined) {
  if (!url) return text;
  return [
    { type: "image_url", image_url: { url } },
    { type: "text", text },
  ];
}

/** Servers read a marker such as <|im_end|> in a message as the end of its turn. */
const defused = (text: string) => text.replaceAll("<|", "< |");

import * as z from "zod";
import type { ServerSettings } from "../../config/sections/model.js";
import type { CompletionRequest } from "../inference.js";
import {
  type Adjustment,
  type Body,
  type ChatApi,
  defused,
  preambleMessages,
  scoredTokensSchema,
  THINKING_TOKENS,
  THOUGHT_TOO_LONG,
} from "./chat-api.js";

const choiceSchema = z.object({
  message: z.object({
    content: z.string().nullable(),
    reasoning: z.unknown().optional(),
    reasoning_content: z.unknown().optional(),
  }),
  finish_reason: z.unknown().optional(),
  logprobs: z.object({ content: scoredTokensSchema }).optional().catch(undefined),
});
const replySchema = z.object({
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: z.object({ prompt_tokens: z.int().min(0), completion_tokens: z.int().min(0) }).nullish(),
});

const without = (parameter: string, complaint = new RegExp(parameter)): Adjustment => ({
  complaint,
  apply: (body) => ({ ...body, [parameter]: undefined }),
});

/** No one request suits every server, and a model's name does not say what it takes. */
const ADJUSTMENTS: Adjustment[] = [
  // Ollama lets a model think unless it is told not to.
  {
    complaint: new RegExp(THOUGHT_TOO_LONG),
    apply: (body) => ({ ...body, reasoning_effort: "none" }),
  },
  // Some models think whatever they are told.
  {
    complaint: new RegExp(`${THOUGHT_TOO_LONG}|reasoning.effort`),
    apply: (body, { maxTokens }) => ({
      ...body,
      reasoning_effort: undefined,
      max_tokens: maxTokens + THINKING_TOKENS,
    }),
  },
  // OpenAI's reasoning models have a limit of another name, and sample in only one way.
  {
    complaint: /max_completion_tokens/,
    apply: (body, { maxTokens }) => ({
      ...body,
      max_tokens: undefined,
      max_completion_tokens: maxTokens + THINKING_TOKENS,
    }),
  },
  ...["temperature", "top_p", "seed"].map((parameter) => without(parameter)),
  // DashScope's Qwen3 thinks only in a stream.
  { complaint: /enable.thinking/, apply: (body) => ({ ...body, enable_thinking: false }) },
  // DashScope holds a model to JSON but not to a schema, and only if the prompt asks for JSON.
  { complaint: /the word 'json'/, apply: withSchemaInWords },
  {
    complaint: /strict|Invalid schema/,
    apply: (body, { schema }) => ({ ...body, response_format: formatOf(schema, false) }),
  },
  {
    complaint: /response_format/,
    apply: (body, request) => ({ ...withSchemaInWords(body, request), response_format: undefined }),
  },
  // A refusal of probabilities does not always name them, so this is the last thing to try.
  without("logprobs", new RegExp(`^(?!${THOUGHT_TOO_LONG})`)),
];

/** OpenAI's chat completions, which llama-server, vLLM, Ollama and most hosted servers have. */
export function openAiApi({ url, model, dialect }: ServerSettings): ChatApi {
  return {
    url: `${url.replace(/\/$/, "")}/chat/completions`,
    adjustments: ADJUSTMENTS,
    bodyOf(request) {
      const { prompt, image, schema, grammar, sampling, maxTokens } = request;
      const text = { type: "text", text: defused(prompt) };
      const content = image ? [{ type: "image_url", image_url: { url: image } }, text] : text.text;
      return {
        model,
        messages: [...preambleMessages(request), { role: "user", content }],
        max_tokens: maxTokens,
        temperature: sampling?.temperature ?? 0,
        top_p: sampling?.topP,
        seed: sampling?.seed,
        logprobs: grammar !== undefined || undefined,
        response_format: formatOf(schema, suitsStrictMode(schema)),
        ...(dialect === "llama.cpp" && {
          grammar,
          chat_template_kwargs: { enable_thinking: false },
        }),
      };
    },
    read(value) {
      const { choices, usage } = replySchema.parse(value);
      const [{ message, logprobs, finish_reason }] = choices;
      const text = message.content?.trim() ?? "";
      return {
        text,
        tokens: logprobs?.content,
        isCutOff: finish_reason === "length",
        hasThought: !!(message.reasoning || message.reasoning_content) || /^<think>/.test(text),
        promptTokens: usage?.prompt_tokens,
        outputTokens: usage?.completion_tokens,
      };
    },
  };
}

function formatOf(schema: CompletionRequest["schema"], isStrict: boolean) {
  const strict = isStrict || undefined;
  return schema && { type: "json_schema", json_schema: { name: "answer", schema, strict } };
}

/** OpenAI enforces a schema only in strict mode, which has no `oneOf` and no optional property. */
function suitsStrictMode(schema: unknown): boolean {
  if (typeof schema !== "object" || schema === null) return true;
  const { type, properties, required, additionalProperties, oneOf } = schema as Body;
  const isClosed =
    additionalProperties === false &&
    Object.keys(properties ?? {}).every((key) => Array.isArray(required) && required.includes(key));
  return !oneOf && (type !== "object" || isClosed) && Object.values(schema).every(suitsStrictMode);
}

function withSchemaInWords(body: Body, request: CompletionRequest): Body {
  if (!request.schema) return body;
  const rule = `Reply in JSON that fits this schema: ${JSON.stringify(request.schema)}`;
  const system = `${request.system}\n${defused(rule)}`.trim();
  const last = (body.messages as unknown[]).at(-1);
  return { ...body, messages: [...preambleMessages({ ...request, system }), last] };
}

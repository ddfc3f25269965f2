import * as z from "zod";
import type { ServerSettings } from "../../config/sections/model.js";
import {
  type Body,
  type ChatApi,
  defused,
  preambleMessages,
  scoredTokensSchema,
  THINKING_TOKENS,
  THOUGHT_TOO_LONG,
} from "./chat-api.js";

const replySchema = z.object({
  message: z.object({ content: z.string(), thinking: z.string().optional() }),
  done_reason: z.unknown().optional(),
  logprobs: scoredTokensSchema,
  prompt_eval_count: z.int().min(0).optional(),
  eval_count: z.int().min(0).optional(),
});

/**
 * Ollama's own API. Its OpenAI-compatible one cannot set the size of the context, and silently
 * drops the oldest turns of a prompt that does not fit.
 */
export function ollamaApi({ url, model }: ServerSettings, contextTokens: number): ChatApi {
  return {
    url: `${url.replace(/(\/v1|\/api)?\/?$/, "")}/api/chat`,
    adjustments: [
      // Some models think whatever they are told.
      {
        complaint: new RegExp(THOUGHT_TOO_LONG),
        apply: (body, { maxTokens }) => ({
          ...body,
          options: {
            ...(body.options as Body),
            num_ctx: contextTokens + THINKING_TOKENS,
            num_predict: maxTokens + THINKING_TOKENS,
          },
        }),
      },
    ],
    bodyOf(request) {
      const { prompt, image, schema, grammar, sampling, maxTokens } = request;
      const images = image && [image.slice(image.indexOf(",") + 1)];
      return {
        model,
        messages: [
          ...preambleMessages(request),
          { role: "user", content: defused(prompt), images },
        ],
        format: schema,
        logprobs: grammar !== undefined || undefined,
        stream: false,
        think: false,
        truncate: false,
        shift: false,
        options: {
          num_ctx: contextTokens,
          num_predict: maxTokens,
          temperature: sampling?.temperature ?? 0,
          top_p: sampling?.topP,
          seed: sampling?.seed,
          // Its default would steer a plan away from making the same call twice.
          repeat_penalty: 1,
        },
      };
    },
    read(value) {
      const reply = replySchema.parse(value);
      return {
        text: reply.message.content.trim(),
        tokens: reply.logprobs,
        isCutOff: reply.done_reason === "length",
        hasThought: !!reply.message.thinking,
        promptTokens: reply.prompt_eval_count,
        outputTokens: reply.eval_count,
      };
    },
  };
}

// Stand-ins for model servers that the tests cannot run. Each refuses what the real one is reported
// to refuse, in its words. Ollama's follows its source, and a run of version 0.24.
import { json } from "node:stream/consumers";
import { serve } from "./model.js";

/** How many tokens a model's thought takes here. */
const THOUGHT = 600;
const OPENAI_PARAMETERS = [
  ...["model", "messages", "max_tokens", "max_completion_tokens", "temperature", "top_p", "seed"],
  ...["logprobs", "response_format", "reasoning_effort"],
];

const refuse = (message, param = null) => ({ error: { message, param } });
const tokensOf = (messages) =>
  Math.ceil(messages.map(({ content }) => content).join("").length / 4);

const hasOptional = (schema) =>
  Object.keys(schema.properties ?? {}).some(
    (key) => !schema.required?.includes(key) || hasOptional(schema.properties[key]),
  );

/** Each gives a refusal, or what the server does with the request. */
const SERVERS = {
  "OpenAI, a reasoning model"(body) {
    const unknown = Object.keys(body).find((key) => !OPENAI_PARAMETERS.includes(key));
    if (unknown) return refuse(`Unrecognized request argument supplied: ${unknown}`);
    const unsupported = ["max_tokens", "top_p", "logprobs"].find((key) => key in body);
    if (unsupported) {
      const instead = unsupported === "max_tokens" ? " Use 'max_completion_tokens' instead." : "";
      const message = `Unsupported parameter: '${unsupported}' is not supported with this model.`;
      return refuse(message + instead, unsupported);
    }
    if ((body.temperature ?? 1) !== 1) {
      const message = `Unsupported value: 'temperature' does not support ${body.temperature} with this model.`;
      return refuse(message, "temperature");
    }
    const { strict, schema } = body.response_format?.json_schema ?? {};
    if (strict && hasOptional(schema)) {
      return refuse("Invalid schema for response_format 'answer'", "response_format");
    }
    return { limit: body.max_completion_tokens, thinks: "unseen", schema: strict && schema };
  },
  "DashScope, Qwen3"(body) {
    if (body.enable_thinking !== false) {
      return refuse("parameter.enable_thinking must be set to false for non-streaming calls");
    }
    if (body.response_format && !/json/i.test(JSON.stringify(body.messages))) {
      return refuse(
        "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.",
      );
    }
    return { limit: body.max_tokens };
  },
  "Ollama, a thinking model"(body, isOwnApi, context) {
    if (isOwnApi) {
      const { messages, options, truncate, think, format } = body;
      if (truncate === false && tokensOf(messages) > (options.num_ctx ?? context)) {
        return { error: "the input length exceeds the context length" };
      }
      return { limit: options.num_predict, thinks: think !== false, schema: format };
    }
    const messages = [...body.messages];
    while (tokensOf(messages) > context && messages.length > 2) messages.splice(1, 1);
    const schema = body.response_format?.json_schema.schema;
    const read = Math.min(tokensOf(messages), context);
    return { limit: body.max_tokens, thinks: body.reasoning_effort !== "none", schema, read };
  },
  "Ollama, a model that always thinks"(...request) {
    return { ...SERVERS["Ollama, a thinking model"](...request), thinks: true };
  },
};

export const SERVER_NAMES = Object.keys(SERVERS);

/** The first value that a schema of enums allows. */
const fill = (schema) =>
  schema.enum?.[0] ??
  Object.fromEntries(Object.entries(schema.properties).map(([key, one]) => [key, fill(one)]));

/** Its model says `answer(prompt)`, unless a schema holds it. Resolves with its URL and requests. */
export async function standIn(name, answer, { context = 4096 } = {}) {
  const requests = [];
  const address = await serve(async (request, response) => {
    const [body, isOwnApi] = [await json(request), request.url === "/api/chat"];
    requests.push(body);
    const { error, limit, thinks, schema, read } = SERVERS[name](body, isOwnApi, context);
    if (error) return response.writeHead(400).end(JSON.stringify({ error }));
    const isCutOff = thinks && limit <= THOUGHT;
    const said = schema ? JSON.stringify(fill(schema)) : answer(body.messages.at(-1).content);
    const content = isCutOff ? "" : said;
    const thought = thinks === true ? "Let me see." : undefined;
    const tokens = body.logprobs && [
      ...(thought ? [{ token: thought, logprob: -5 }] : []),
      { token: content, logprob: 0 },
    ];
    const [prompt, end] = [read ?? tokensOf(body.messages), isCutOff ? "length" : "stop"];
    const own = { message: { content, thinking: thought }, done_reason: end, logprobs: tokens };
    const message = { content, reasoning: thought };
    const reply = isOwnApi
      ? { ...own, prompt_eval_count: prompt, eval_count: 10 }
      : {
          choices: [{ message, finish_reason: end, logprobs: tokens && { content: tokens } }],
          usage: { prompt_tokens: prompt, completion_tokens: 10 },
        };
    response.end(JSON.stringify(reply));
  });
  return { url: `${address}/v1`, requests };
}

import * as z from "zod";
import type { ModelAgentConfig } from "../../config/sections/teamwork.js";
import type { JsonSchema } from "../../gateway/tool.js";
import type { Step, ToolDescription } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { Message } from "../../router/message.js";
import type { ArchiveParts } from "../context/archive.js";
import { estimateTokens, sessionContext } from "../context/summary.js";
import { excerpt } from "../text.js";
import { missingOf, needsSchema } from "./needs.js";

const NOTES_LENGTH = 400;
/** For the headings, and for the chat template that the backend puts around the text. */
const FRAME_TOKENS = 48;

export interface ToolCall extends Step {
  /** As text, and cut short. */
  result: string;
}

/** All that one call of the model is given. */
export interface TurnContext {
  message: Message;
  tools: ToolDescription[];
  answerSchema: JsonSchema;
  /** Those that the config declares. With none, the model lists its own. */
  needs: string[];
  /** The agent's private layer: its own notes, and its tool calls for this message. */
  notes: string;
  calls: ToolCall[];
}

export type Decision = { notes: string } & (
  | { question: string; missing: string[] }
  | { call: Step }
  | { answer: unknown }
);

const object = (properties: JsonSchema) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

export const VERDICT_SCHEMA = object({
  reasons: { type: "array", items: { type: "string" }, maxItems: 5 },
  approved: { type: "boolean" },
});

/** `needs` comes first, so that the model has listed what it lacks before it can begin to answer. */
export function outputSchema({ tools, answerSchema, needs }: TurnContext): JsonSchema {
  const words = { type: "string", maxLength: 80 };
  const listed = object({ information: words, have: { type: "boolean" } });
  const oneOf = [
    object({ answer: answerSchema }),
    object({ question: { type: "string" } }),
    ...tools.map(({ name, schema }) => object({ tool: { const: name }, args: schema })),
  ];
  return object({
    needs:
      needs.length > 0
        ? object(Object.fromEntries(needs.map((need) => [need, words])))
        : { type: "array", items: listed, maxItems: 6 },
    notes: { type: "string", maxLength: NOTES_LENGTH },
    next: { oneOf },
  });
}

/** The prompt is the session layer, the agent's own private layer and the message, and no more. */
export function promptFor(
  config: ModelAgentConfig,
  turnContext: TurnContext,
  archive: ArchiveParts,
) {
  const { message, tools, answerSchema, needs, notes, calls } = turnContext;
  const system = [
    `You are ${config.role}. ${config.instructions}`,
    needs.length > 0
      ? `Reply in JSON. In "needs", copy the words that tell you each of these, or "": ${needs.join("; ")}.`
      : 'Reply in JSON. In "needs", list the facts that the job requires, and whether you were told each.',
    '"notes" are private, for yourself. "next" is {"answer"} if you have all that you need.',
    'If not, do not guess: "next" is {"question"}.',
    `The answer's schema: ${JSON.stringify(answerSchema)}`,
    ...(tools.length > 0 ? ['"next" may also be {"tool","args"}, with one of:'] : []),
    ...tools.map(
      ({ name, description, schema }) => `${name}: ${description} ${JSON.stringify(schema)}`,
    ),
  ].join("\n");
  const current = [
    `Message from ${message.from}: ${JSON.stringify(message.body)}`,
    ...calls.map(
      ({ tool, args, result }) => `You called ${tool} ${JSON.stringify(args)}: ${result}`,
    ),
  ].join("\n");
  const needed = estimateTokens(system + current) + FRAME_TOKENS;
  if (needed > config.contextTokens) {
    const limit = `the agent's contextTokens is ${config.contextTokens}`;
    throw new Refusal("out_of_range", `the message takes about ${needed} tokens, and ${limit}`);
  }
  const left = config.contextTokens - needed;
  const own = estimateTokens(notes) <= left / 2 ? notes : "";
  const { goal, conventions, summary } = sessionContext(archive, message.session, {
    tokens: left - estimateTokens(own),
    before: message.seq,
  });
  const prompt = [
    goal && `Goal: ${goal}`,
    conventions && `Conventions: ${conventions}`,
    summary.length > 0 && `Recently:\n${summary.join("\n")}`,
    own && `Your notes: ${own}`,
    current,
  ];
  return { system, prompt: prompt.filter(Boolean).join("\n") };
}

const replySchema = z.object({
  needs: needsSchema,
  notes: z.string(),
  next: z.union([
    z.strictObject({ question: z.string() }),
    z.strictObject({ tool: z.string(), args: z.record(z.string(), z.unknown()) }),
    z.strictObject({ answer: z.json() }),
  ]),
});

/** Whatever the model goes on to say, missing information leads to a question or a look-up. */
export function decisionOf(text: string, turnContext: TurnContext, told: unknown): Decision {
  const { tools } = turnContext;
  let reply: z.output<typeof replySchema>;
  try {
    reply = replySchema.parse(JSON.parse(text));
  } catch {
    // The parser's own words would quote the output, private notes and all.
    throw new Refusal("cannot_plan", "the model's output was cut off or malformed");
  }
  const { needs, next } = reply;
  const notes = excerpt(reply.notes, NOTES_LENGTH);
  const missing = missingOf(needs, turnContext.needs, told);
  const isLookUp = "tool" in next && tools.find(({ name }) => name === next.tool)?.risk === "none";
  if ("question" in next || (missing.length > 0 && !isLookUp)) {
    // Where the needs are declared, what is missing is known better than the model words it.
    const isKnown = turnContext.needs.length > 0 && missing.length > 0;
    const asked = "question" in next && !isKnown ? next.question.trim() : "";
    const question = asked || `I need to know: ${missing.join("; ") || "more about this"}`;
    return { notes, question: excerpt(question, 2000), missing };
  }
  return "tool" in next ? { notes, call: next } : { notes, answer: next.answer };
}

import * as z from "zod";
import { nameSchema } from "../../protocol/envelope.js";

const backend = z.enum(["local", "openai", "none"]);

const serverSchema = z.strictObject({
  url: z
    .url({ protocol: /^https?$/ })
    .default("http://127.0.0.1:8080/v1")
    .describe("The address before /chat/completions"),
  model: z.string().default("default").describe("The model's name on that server"),
  apiKeyFile: z.string().optional().describe("A file that holds the bearer token"),
  dialect: z
    .enum(["standard", "llama.cpp", "ollama"])
    .default("standard")
    .describe(
      "The server's API. `llama.cpp` also sends the planner's grammar, and `ollama` keeps Ollama from truncating a prompt",
    ),
  retries: z
    .int()
    .min(0)
    .max(5)
    .default(2)
    .describe("How often to retry after a lost connection, a 429 or a 5xx"),
  extraBody: z
    .record(z.string(), z.unknown())
    .default({})
    .describe("Fields to add to every request"),
});
export type ServerSettings = z.output<typeof serverSchema>;

const agentSchema = z.strictObject({
  backend: backend.optional().describe("Overrides `model.backend` for this agent"),
  openai: serverSchema.optional().describe("A server of its own, instead of model.openai"),
  tokensPerDay: z.int().min(0).optional().describe("Overrides `model.tokensPerDay` for this agent"),
});

const modelSchema = z.strictObject({
  backend: backend.default("local").describe("What runs the model"),
  ggufFile: z
    .string()
    .optional()
    .describe("A GGUF file to use instead of the model that was last pulled or imported"),
  storeDir: z.string().optional().describe("Where models are kept; DIR/models by default"),
  device: z
    .enum(["auto", "cuda", "vulkan", "cpu"])
    .default("auto")
    .describe("What the local model runs on"),
  threads: z.int().min(1).optional().describe("CPU threads; by default one core is left free"),
  parallel: z.int().min(1).max(32).default(2).describe("Requests that are decoded in one batch"),
  contextTokens: z
    .int()
    .min(2048)
    .default(4096)
    .describe("The context size of each local or Ollama request. At least 5120 is always used"),
  timeout: z
    .number()
    .positive()
    .max(3600)
    .default(120)
    .describe("Seconds that a server may take, or that the local model may make no progress"),
  openai: serverSchema.prefault({}),
  tokensPerDay: z
    .int()
    .min(0)
    .optional()
    .describe("The tokens that each agent may use in a UTC day"),
  agents: z.record(nameSchema, agentSchema).default({}).describe("Settings for single agents"),
  replans: z
    .int()
    .min(0)
    .max(10)
    .default(2)
    .describe("How often the planner may plan again after a failed call"),
});
export type ModelSettings = z.output<typeof modelSchema>;

export const modelSections = { model: modelSchema.prefault({}) };

import { z } from "zod";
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
    .describe("llama.cpp holds the model to the planner's grammar; ollama never cuts a prompt"),
  retries: z.int().min(0).max(5).default(2).describe("After a lost connection, a 429 or a 5xx"),
  extraBody: z.record(z.string(), z.unknown()).default({}).describe("Added to every request"),
});
export type ServerSettings = z.output<typeof serverSchema>;

const agentSchema = z.strictObject({
  backend: backend.optional().describe("Instead of model.backend"),
  openai: serverSchema.optional().describe("A server of its own, instead of model.openai"),
  tokensPerDay: z.int().min(0).optional().describe("Instead of model.tokensPerDay"),
});

const modelSchema = z.strictObject({
  backend: backend.default("local").describe("What runs the model"),
  ggufFile: z.string().optional().describe("Instead of the model last pulled or imported"),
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
    .describe("For each of those requests, or for Ollama; under 5120 counts as 5120"),
  timeout: z
    .number()
    .positive()
    .max(3600)
    .default(120)
    .describe("Seconds that a server may take, or that the local model may make no progress"),
  openai: serverSchema.prefault({}),
  tokensPerDay: z.int().min(0).optional().describe("Each agent's quota for a UTC day"),
  agents: z.record(nameSchema, agentSchema).default({}).describe("Settings for single agents"),
  replans: z
    .int()
    .min(0)
    .max(10)
    .default(2)
    .describe("New plans for a text goal in which a call fails"),
});
export type ModelSettings = z.output<typeof modelSchema>;

export const modelSections = { model: modelSchema.prefault({}) };

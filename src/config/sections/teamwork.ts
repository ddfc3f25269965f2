import * as z from "zod";
import { nameSchema } from "../../protocol/envelope.js";

const names = z.array(nameSchema);

const modelAgent = z.strictObject({
  owner: z.string().min(1).max(64).describe("The person responsible, who gets its questions"),
  role: z.string().min(1).describe('What it is, such as "the writer of the minutes"'),
  instructions: z.string().default("").describe("Instructions for the model"),
  needs: z
    .array(z.string().regex(/^\p{L}.{0,79}$/u, "expected up to 80 characters, a letter first"))
    .max(12)
    .default([])
    .describe(
      "Facts that it must have been told before it acts. Without these, the model decides what it needs",
    ),
  outputSchema: z
    .record(z.string(), z.unknown())
    .default({ type: "string" })
    .describe("JSON Schema of its answer"),
  tools: names.default([]).describe("The tools that it may request"),
  maxToolCalls: z.int().min(0).max(50).default(5).describe("The most tool calls for one message"),
  capabilities: names.default([]).describe("Tags that route messages to it"),
  sessions: names.default([]).describe("Existing sessions that it joins at the start"),
  temperature: z.number().min(0).max(2).default(0).describe("The sampling temperature"),
  topP: z.number().positive().max(1).default(1).describe("The top-p value for sampling"),
  seed: z.int().min(0).default(1).describe("The seed for sampling"),
  contextTokens: z.int().min(64).default(2048).describe("The longest prompt, in tokens"),
  maxTokens: z.int().min(16).default(512).describe("The longest output, in tokens"),
});

/** When a trigger fires, whether it starts a workflow or a mission. */
export const occasionFields = {
  schedule: z.string().optional().describe("A cron pattern"),
  timezone: z
    .string()
    .optional()
    .describe("The schedule's time zone. The default is the computer's"),
  events: z.array(z.string()).default([]).describe("Robot events, such as obstacle"),
};
export type Occasions = z.output<z.ZodObject<typeof occasionFields>>;

export const hasOccasion = [
  ({ schedule, events }: Occasions) => schedule || events.length > 0,
  "expected schedule or events",
] as const;

const trigger = z
  .strictObject({
    session: nameSchema.describe("The session in which the task runs"),
    owner: z.string().min(1).max(64).describe("The person that it runs for"),
    tools: names.default([]).describe("The tools that the task may use"),
    ...occasionFields,
    input: z.record(z.string(), z.unknown()).default({}).describe("The task's input"),
  })
  .refine(...hasOccasion);

const workflow = z.strictObject({
  definitionFile: z.string().describe("The workflow's YAML file"),
  cast: z
    .record(z.string(), z.string().or(z.array(z.string()).min(1).max(256)))
    .default({})
    .describe("Who plays each of the file's roles"),
  trigger: trigger.optional().describe("Starts it on a schedule or a robot event"),
});

export const teamworkSections = {
  agents: z.record(nameSchema, modelAgent).default({}).describe("Model agents, by id"),
  workflows: z
    .record(nameSchema.max(56), workflow)
    .default({})
    .describe("Workflows, by the name that starts them"),
  negotiation: z
    .strictObject({
      rounds: z.int().min(2).max(20).default(5).describe("Offers that each side may make"),
      turnTimeout: z
        .number()
        .positive()
        .max(86_400)
        .default(60)
        .describe("Seconds that an agent has to answer an offer"),
    })
    .prefault({}),
  bookings: z
    .strictObject({
      maxHours: z.number().positive().default(8).describe("The longest booking, in hours"),
      perAgent: z.int().min(1).default(50).describe("Bookings that one agent may hold"),
    })
    .prefault({}),
};

export type ModelAgentConfig = z.output<typeof modelAgent>;
export type TriggerConfig = z.output<typeof trigger>;
export type WorkflowConfig = z.output<typeof workflow>;

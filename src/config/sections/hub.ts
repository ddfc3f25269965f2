import { z } from "zod";

const positive = z.number().positive();

export const hubSections = {
  limits: z
    .strictObject({
      messagesPerSecond: positive.default(100).describe("For each agent; also the largest burst"),
      mailbox: z
        .int()
        .min(1)
        .default(100_000)
        .describe("Messages that may wait for one agent from one sender"),
      pendingApprovals: z.int().min(1).default(100).describe("For each agent"),
      inboxItems: z
        .int()
        .min(1)
        .default(100)
        .describe(
          "Questions, reviews, conflicts, deadlocks and suspended tasks that one agent may cause to wait",
        ),
      requestAge: positive.default(30).describe("Seconds after `sentAt` that motion is refused"),
      exchanges: z.int().min(1).default(10).describe("Messages in a task without outside input"),
    })
    .prefault({}),
  approvals: z
    .strictObject({
      timeout: positive.max(86_400).default(120).describe("Seconds that a card waits for a person"),
    })
    .prefault({}),
  retention: z
    .strictObject({
      days: positive.default(30).describe("How long messages and audit rows are kept"),
      megabytes: positive
        .default(4096)
        .describe("The database's size, which is divided among kinds of data and agents"),
    })
    .prefault({}),
  log: z
    .strictObject({ level: z.enum(["debug", "info", "warn", "error", "silent"]).default("info") })
    .prefault({}),
};

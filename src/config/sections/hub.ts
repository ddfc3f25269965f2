import * as z from "zod";

const positive = z.number().positive();

export const hubSections = {
  limits: z
    .strictObject({
      messagesPerSecond: positive
        .default(100)
        .describe("Messages that one agent may send in a second. It is also the largest burst"),
      mailbox: z
        .int()
        .min(1)
        .default(100_000)
        .describe("Messages that may wait for one agent from one sender"),
      pendingApprovals: z
        .int()
        .min(1)
        .default(100)
        .describe("Requests of one agent that may wait for approval or in the queue"),
      inboxItems: z
        .int()
        .min(1)
        .default(100)
        .describe(
          "Questions, reviews, conflicts, deadlocks and suspended tasks that one agent may cause to wait",
        ),
      requestAge: positive
        .default(30)
        .describe("Seconds after its `sentAt` at which a request for motion is too old"),
      exchanges: z
        .int()
        .min(1)
        .default(10)
        .describe(
          "Messages between agents in one task, with no outside input, before the loop guard suspends it",
        ),
    })
    .prefault({}),
  approvals: z
    .strictObject({
      timeout: positive
        .max(86_400)
        .default(120)
        .describe("Seconds that a request waits for approval before it expires"),
    })
    .prefault({}),
  retention: z
    .strictObject({
      days: positive
        .default(30)
        .describe("Days for which messages, reports, the history and audit rows are kept"),
      megabytes: positive
        .default(4096)
        .describe("The database's size, which is divided among kinds of data and agents"),
    })
    .prefault({}),
  log: z
    .strictObject({ level: z.enum(["debug", "info", "warn", "error", "silent"]).default("info") })
    .prefault({}),
};

import * as z from "zod";
import { envelopeSchema } from "./envelope.js";
import { invitationSchema } from "./invitation.js";
import {
  callBodySchema,
  claimBodySchema,
  grantTerms,
  missionBodySchema,
  missionGoalSchema,
  planBodySchema,
  stepsBodySchema,
  textBodySchema,
} from "./plan.js";
import { codes } from "./problem.js";
import { headerSchema } from "./upstream/frame.js";

const missionRecord = {
  mission: z.string().optional(),
  calls: z.array(z.object({ tool: z.string(), line: z.int(), at: z.string() }).loose()).optional(),
  callsOmitted: z.int().optional(),
};

const resultSchema = z.union([
  z.object({
    outcome: z.literal("awaiting_approval"),
    approval: z.string(),
    expiresInSeconds: z.number(),
    notGranted: z.object({ term: z.enum(grantTerms), reason: z.string() }).optional(),
    previewedAgain: z.string().optional(),
  }),
  z.object({
    outcome: z.literal("queued"),
    id: z.string(),
    position: z.int(),
    waitingFor: z.string(),
    claimWithin: z.number().optional(),
  }),
  z.object({
    outcome: z.literal("running"),
    mission: z.string().optional(),
    told: z.string().optional(),
    waiting: z.object({ code: z.enum(codes), reason: z.string() }).optional(),
  }),
  z.object({ outcome: z.literal("succeeded"), result: z.unknown().optional(), ...missionRecord }),
  z.object({
    outcome: z.enum(["failed", "cancelled", "refused"]),
    code: z.enum(codes),
    reason: z.string(),
    completed: z.int().optional(),
    results: z.array(z.unknown()).optional(),
    line: z.int().optional(),
    column: z.int().optional(),
    started: z.literal(false).optional(),
    gathered: z.record(z.string(), z.unknown()).optional(),
    ...missionRecord,
  }),
]);

const deliveredSchema = envelopeSchema.extend({
  session: z.string().describe("Empty in an error about a message whose session was unreadable"),
  task: z.string(),
  chain: z.array(z.string()).describe("Who asked, from the first requester to the sender"),
});

/** The protocol's JSON Schemas, by the names of their files in docs/protocol/. */
export function protocolSchemas(): Record<string, object> {
  const schemas = {
    envelope: envelopeSchema,
    delivered: deliveredSchema,
    "tool-request": z.union([callBodySchema, planBodySchema, missionBodySchema, claimBodySchema]),
    goal: z.union([textBodySchema, stepsBodySchema, missionGoalSchema]),
    "tool-result": resultSchema,
    "connection-file": invitationSchema,
    "frame-header": headerSchema,
  };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      `${name}.schema.json`,
      z.toJSONSchema(schema, { io: "input", target: "draft-7" }),
    ]),
  );
}

import { z } from "zod";
import { envelopeSchema } from "./envelope.js";
import { invitationSchema } from "./invitation.js";
import { grantTerms, planBodySchema, stepSchema, stepsBodySchema, textBodySchema } from "./plan.js";
import { codes } from "./problem.js";
import { headerSchema } from "./upstream/frame.js";

const resultSchema = z.union([
  z.object({
    outcome: z.literal("awaiting_approval"),
    approval: z.string(),
    expiresInSeconds: z.number(),
    notGranted: z.object({ term: z.enum(grantTerms), reason: z.string() }).optional(),
    previewedAgain: z.string().optional(),
  }),
  z.object({
    outcome: z.literal("running"),
    waiting: z.object({ code: z.enum(codes), reason: z.string() }).optional(),
  }),
  z.object({ outcome: z.literal("succeeded"), result: z.unknown().optional() }),
  z.object({
    outcome: z.enum(["failed", "cancelled", "refused"]),
    code: z.enum(codes),
    reason: z.string(),
    completed: z.int().optional(),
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
    "tool-request": z.union([stepSchema, planBodySchema]),
    goal: z.union([textBodySchema, stepsBodySchema]),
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

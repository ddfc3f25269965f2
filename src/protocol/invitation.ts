import * as z from "zod";
import { nameSchema } from "./envelope.js";
import { keySchema } from "./upstream/frame.js";

const mqttUrl = z.url({ protocol: /^mqtts?$/ });
const authority = z.string().optional().describe("The certificate authority to trust, in PEM");

export const routes = ["direct", "upstream"] as const;
export type Route = (typeof routes)[number];

/** The connection file that `agent invite` writes. */
export const invitationSchema = z.strictObject({
  version: z.literal(1),
  robot: nameSchema,
  agent: nameSchema,
  session: nameSchema.optional().describe("For messages that name none"),
  via: z.enum(routes).describe("The route that a client takes unless it is told otherwise"),
  direct: z.strictObject({
    url: mqttUrl,
    mcp: z.url({ protocol: /^https?$/ }),
    password: z.string().describe("For MQTT, and the bearer token for MCP"),
    ca: authority,
  }),
  upstream: z
    .strictObject({
      url: mqttUrl,
      username: z.string().optional().describe("The agent's login at the site's broker"),
      password: z.string().optional(),
      ca: authority,
      signingKey: keySchema.describe("The agent's Ed25519 seed"),
      sealingKey: keySchema.describe("The agent's own secretbox key"),
      robotKey: keySchema.describe("The robot's Ed25519 public key"),
    })
    .optional(),
});

export type Invitation = z.infer<typeof invitationSchema>;

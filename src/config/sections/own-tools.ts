import * as z from "zod";
import { nameSchema } from "../../protocol/envelope.js";
import { risks } from "../../protocol/plan.js";

const template = z.record(z.string(), z.unknown());
const texts = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

const endpointSchema = z.strictObject({
  url: z.string().describe("`{name}` in its path or query stands for an argument"),
  query: texts.default({}).describe("Query parameters; one whose argument is absent is left out"),
  headers: texts.default({}).describe("Headers; one whose argument is absent is left out"),
  tokenFile: z.string().optional().describe("A file with a secret, read at each call"),
  tokenHeader: z
    .string()
    .regex(/^[\w-]+$/, "expected a header's name")
    .optional()
    .describe(
      "The header that carries the secret. By default it is sent as `Authorization: Bearer`",
    ),
});

const httpSchema = endpointSchema.extend({
  method: z
    .enum(["GET", "POST", "PUT", "PATCH", "DELETE"])
    .default("POST")
    .describe("The HTTP method"),
  body: template
    .optional()
    .describe("A template for the JSON body. By default, POST, PUT and PATCH send the arguments"),
});

const rosName = z.string().regex(/^(~\/|\/)?[A-Za-z_]\w*(\/[A-Za-z_]\w*)*$/, "expected a ROS name");

const rosSchema = z.strictObject({
  topic: rosName.optional().describe("Publish one message here"),
  service: rosName.optional().describe("Call this service"),
  action: rosName.optional().describe("Send this action a goal, and wait for its result"),
  relayedTo: rosName
    .optional()
    .describe(
      "If `action` only relays goals to another action, name that one. A stop then cancels both",
    ),
  read: rosName.optional().describe("Return this topic's latest message"),
  type: z
    .string()
    .regex(/^\w+\/(msg|srv|action)\/\w+$/, "expected a type such as std_srvs/srv/SetBool")
    .describe("The message, service or action type"),
  message: template
    .optional()
    .describe("A template for the message, request or goal. By default the arguments are sent"),
  fields: z.array(z.string()).min(1).optional().describe("Return only these fields of the answer"),
  succeededIf: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe(
      "Field values that mean success. The default is `success: true`, if the answer has that field",
    ),
  latched: z.boolean().default(false).describe("Whether the topic in `read` is transient local"),
  maxAge: z.number().positive().optional().describe("Seconds after which a read message is stale"),
});

const ownerSchema = z.strictObject({
  argument: z.string().optional().describe("The argument that names the owner"),
  lookup: endpointSchema
    .extend({ field: z.string().min(1).describe("The answer's field that names the owner") })
    .optional()
    .describe("An HTTP GET that returns the owner, so that the requester cannot choose one"),
});

/** The shape alone. own-tool-checks.ts adds the rules between its fields. */
export const declarationSchema = z.strictObject({
  description: z.string().min(1).max(500).describe("What agents and approvers read"),
  schema: z
    .looseObject({
      type: z.literal("object").default("object"),
      properties: z.record(z.string(), template).default({}),
      required: z.array(z.string()).default([]),
      additionalProperties: z.literal(false).default(false),
    })
    .prefault({})
    .describe("JSON Schema (draft 7) of the arguments"),
  risk: z
    .enum(risks)
    .optional()
    .describe(
      "Who must approve a call. The default is `none` for a `ros.read` tool, and otherwise `normal`",
    ),
  device: nameSchema
    .optional()
    .describe("What the tool occupies while it runs: `base`, `arm` or a name of your own"),
  owner: ownerSchema
    .optional()
    .describe("How to find the owner of what a call acts on. That operator must approve it"),
  timeout: z
    .number()
    .positive()
    .max(3600)
    .optional()
    .describe("Seconds that a call may take. The default is 10, or 120 for an action"),
  http: httpSchema.optional().describe("Binds it to an HTTP endpoint"),
  ros: rosSchema.optional().describe("Binds it to a ROS topic, service or action"),
});

export type OwnTool = z.output<typeof declarationSchema>;
export type Endpoint = z.output<typeof endpointSchema> & Partial<z.output<typeof httpSchema>>;
export type RosBinding = z.output<typeof rosSchema>;

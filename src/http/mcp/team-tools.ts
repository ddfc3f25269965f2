import * as z from "zod";
import { type JsonSchema, objectSchema } from "../../gateway/tool.js";
import { Refusal } from "../../protocol/problem.js";
import { bookingBodies } from "../../teamwork/bookings/bookings.js";
import { documentBodies } from "../../teamwork/documents/documents.js";
import { workflowBodies } from "../../teamwork/workflows/workflows.js";
import type { McpTool } from "./mcp-tool.js";

const BODIES = { ...workflowBodies, ...documentBodies, ...bookingBodies };

/**
 * The body's JSON Schema, minus the keywords that do not help a model or that strict clients
 * refuse. The service still validates the whole body.
 */
function schemaOf(body: z.ZodType): JsonSchema {
  const { $schema, ...schema } = z.toJSONSchema(body, {
    io: "input",
    target: "draft-7",
    override({ jsonSchema }) {
      for (const key of ["pattern", "propertyNames", "default"]) delete jsonSchema[key];
      if (jsonSchema.type !== "integer") return;
      // These are ids and positions, which count from 1, so a 0 can only stand for none.
      if (jsonSchema.minimum !== 0) jsonSchema.minimum = 1;
      delete jsonSchema.maximum;
    },
  });
  return schema;
}

/** `document.read` becomes `document_read`, since not every client takes a dot in a name. */
function serviceTool(
  to: string,
  type: keyof typeof BODIES,
  effect: McpTool["effect"],
  description: string,
): McpTool {
  return {
    ...{ name: type.replace(".", "_"), description, effect, schema: schemaOf(BODIES[type]) },
    options: effect === "reads" ? [] : ["task"],
    message: (body) => ({ to, type, body }),
  };
}

export function workflowTools(names: string[]): McpTool[] {
  if (names.length === 0) return [];
  const input = { type: "object", description: "What its stages read as $input." };
  return [
    {
      ...serviceTool(
        "workflows",
        "workflow.start",
        "changes",
        "Run a workflow of agents and people to its end. If a stage asks you, that comes as mail.",
      ),
      schema: objectSchema({ workflow: { type: "string", enum: names }, input }, ["workflow"]),
      reachesOut: true,
    },
    serviceTool(
      "workflows",
      "workflow.status",
      "reads",
      "One run of a workflow by its id, or all those of your session.",
    ),
    serviceTool(
      "workflows",
      "workflow.cancel",
      "changes",
      "End a workflow that you started. workflow_status gives its id.",
    ),
  ];
}

export const SHARED_THINGS_TOOLS: McpTool[] = [
  serviceTool(
    "documents",
    "document.read",
    "reads",
    "A shared document's version and value, or the names of all those of your session.",
  ),
  serviceTool(
    "documents",
    "document.write",
    "changes",
    "Set fields of a shared document, or make it. base is the version that you read. " +
      "A field of null is deleted. Writes that you had not seen are merged, not overwritten.",
  ),
  serviceTool("documents", "document.history", "reads", "The writes to a shared document."),
  serviceTool(
    "bookings",
    "booking.request",
    "changes",
    "Reserve the robot, or another resource, between two RFC 3339 times. On a clash the two sides " +
      "negotiate: give preferences to have that done for you, or else answer the mail that comes.",
  ),
  serviceTool("bookings", "booking.cancel", "changes", "Give up one of your bookings."),
  serviceTool("bookings", "booking.list", "reads", "When the robot and other resources are taken."),
];

const text = (description: string) => ({ type: "string", description });

export const MAIL_SEND: McpTool = {
  name: "mail_send",
  description:
    "Send a message, or answer one. It returns once the message is stored; later answers come as " +
    "mail. It also reaches the gateway's services, such as human.ask {question} to workflows for " +
    "your owner, session.search {text} or note.put {key, value} to context, and " +
    "negotiation.accept {id, option} or negotiation.reject {id} to negotiation.",
  schema: objectSchema(
    {
      to: text("An agent's id from describe, capability:TAG, or * for your whole session."),
      text: text("The body, if it is plain text."),
      body: { type: "object", description: "In place of text. As JSON text it may be a list too." },
      type: text("message by default. Answer a goal with a tool.result of {outcome, result}."),
      replyTo: text("The id of the message that this answers."),
      session: text("That of the message that this answers, if you are in several."),
    },
    ["to"],
  ),
  options: ["task"],
  // Its recipient may act on it, and it may itself be a request to the robot.
  effect: "changes",
  reachesOut: true,
  message({ to, text, body, type = "message", replyTo, session, ...unknown }) {
    const [name] = Object.keys(unknown);
    if (name) throw new Refusal("invalid_args", `mail_send: unknown argument "${name}"`);
    if (text !== undefined && body !== undefined) {
      throw new Refusal("invalid_args", "mail_send: expected either text or body");
    }
    // The entrance checks the envelope, as it does an MQTT agent's.
    return { to: to as string, type: type as string, body: text ?? body ?? {}, replyTo, session };
  },
};

import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import type { Gateway } from "../../gateway/gateway.js";
import { commonLimits } from "../../gateway/rights.js";
import { objectSchema } from "../../gateway/tool.js";
import type { Role } from "../../identity/roles.js";
import type { Risk, ToolDescription } from "../../protocol/plan.js";
import { asksForStop } from "../../protocol/stop.js";

type Args = Record<string, unknown>;
type Toolbox = Gateway["toolbox"];

const APPROVAL: Record<Risk, string> = {
  none: "",
  normal: " It waits for an operator's approval, unless a standing grant covers it.",
  sensitive: " It waits for an operator's approval.",
  critical: " It waits for two operators' approval.",
};

/** `describe` lists these among a mission's functions. An assistant needs them as tools. */
const MISSION_TOOLS = ["mission_check", "mission_report", "mission_list"];
const READ_ONLY = [
  ...["observe", "describe", "wait", ...MISSION_TOOLS, "wait_for_request"],
  ...["snapshot", "look", "attachment_read"],
];

/** An assistant gets the picture as image content, so it has no use for an offset. */
const READ_PICTURE: ToolDescription = {
  name: "attachment_read",
  description: "Show a picture that was taken earlier, by the id in its `attachment` field.",
  risk: "none",
  schema: objectSchema({ id: { type: "string" } }, ["id"]),
};

const QUEUE = {
  type: "boolean",
  description: "Wait for your turn if the robot is busy, in place of a device_busy refusal.",
};

/** What an MQTT client does with envelopes, and an assistant can do only with a tool. */
const MCP_TOOLS: ToolDescription[] = [
  {
    name: "mission_run",
    description:
      "Run a whole job under one approval: a short program whose functions are your tools. " +
      "describe gives the language, its functions and the named missions. mission_check shows " +
      "what an approver would see. The answer has the return value, and a record of each call.",
    risk: "normal",
    schema: objectSchema(
      {
        mission: {
          description: 'Its source, or {"name": ...} for a named mission.',
          anyOf: [{ type: "string" }, objectSchema({ name: { type: "string" } }, ["name"])],
        },
        inputs: { type: "object", description: "Values that the mission reads as inputs.NAME." },
        words: { type: "string", description: "What it is for, which the approver reads." },
        queue: QUEUE,
      },
      ["mission"],
    ),
  },
  {
    name: "wait_for_request",
    description:
      'Go on waiting for a call that was answered "pending". It may be so answered again.',
    risk: "none",
    schema: objectSchema({ request: { type: "string" } }, ["request"]),
  },
];

/** A tool of the config that has one of these names keeps it. */
export const isMcpTool = (name: string, toolbox: Toolbox) =>
  MCP_TOOLS.some((tool) => tool.name === name) && !toolbox.get(name);

export function toolsOf(role: Role, toolbox: Toolbox): Tool[] {
  const limits = commonLimits([role.scope]);
  const own = toolbox.describe([role], limits);
  const functions = toolbox.describe([role], limits, true);
  const forMissions = functions.filter(({ name }) => MISSION_TOOLS.includes(name));
  const extra = MCP_TOOLS.filter(({ name }) => isMcpTool(name, toolbox));
  const canRead = functions.some(({ name }) => name === READ_PICTURE.name);
  if (canRead && toolbox.allows("snapshot", [role])) extra.push(READ_PICTURE);
  return [...own, ...forMissions, ...extra].map(({ name, description, risk, schema }) => ({
    name,
    description: description + APPROVAL[risk],
    inputSchema: {
      ...schema,
      type: "object",
      properties: {
        ...(schema.properties as Record<string, object>),
        ...(canQueue(name, toolbox) && { queue: QUEUE }),
      },
    },
    // A hint that a tool is destructive makes assistants ask first, which a stop must not wait for.
    annotations: {
      readOnlyHint: risk === "none" && READ_ONLY.includes(name),
      destructiveHint: risk !== "none",
    },
  }));
}

/** The body of the `tool.request` that a call stands for. */
export function bodyOf(tool: string, args: Args, toolbox: Toolbox): object {
  // A stop's arguments are dropped, so that nothing in them can hold it back.
  if (asksForStop({ tool })) return { tool, args: {} };
  if (isMcpTool(tool, toolbox)) {
    // A client in strict mode sends null for what it does not use.
    const given = Object.entries(args).filter(([, value]) => value !== null);
    return { mission: null, ...Object.fromEntries(given) };
  }
  if (!canQueue(tool, toolbox)) return { tool, args };
  const { queue, ...rest } = args;
  return { tool, args: rest, queue: queue ?? undefined };
}

/** A tool that has an argument of that name keeps it, and is queued from a mission. */
function canQueue(name: string, toolbox: Toolbox): boolean {
  const tool = toolbox.get(name);
  return tool?.device !== undefined && !Object.hasOwn(tool.schema().properties ?? {}, "queue");
}

import type { Gateway } from "../../gateway/gateway.js";
import { commonLimits } from "../../gateway/rights.js";
import { objectSchema, type Tool } from "../../gateway/tool.js";
import type { Role } from "../../identity/roles.js";
import type { Args } from "./arguments.js";
import type { McpTool, Option, Outgoing } from "./mcp-tool.js";

/** `describe` lists these among a mission's functions. An assistant needs them as tools. */
const MISSION_TOOLS = ["mission_check", "mission_report", "mission_list"];
/** A hint that a tool is destructive makes assistants ask first, which these must not wait for. */
const ENDS_MOTION = ["stop", "cancel"];

const MISSION = {
  mission: {
    description: 'Its source, or {"name": ...} for a named mission.',
    anyOf: [{ type: "string" }, objectSchema({ name: { type: "string" } }, ["name"])],
  },
  inputs: { type: "object", description: "Values that the mission reads as inputs.NAME." },
};

/** Built-in tools that an assistant needs described in another way. */
const REDESCRIBED: Record<string, Partial<McpTool>> = {
  mission_check: { schema: objectSchema(MISSION, ["mission"]) },
  // It gets the picture as image content, so it has no use for an offset.
  attachment_read: {
    description: "Show a picture that was taken earlier, by the id in its `attachment` field.",
    schema: objectSchema({ id: { type: "string" } }, ["id"]),
  },
};

export const toolRequest = (tool: string, args: Args): Outgoing => ({
  to: "gateway",
  type: "tool.request",
  body: { tool, args },
});

/** Whole jobs, which an MQTT agent sends as bodies of their own. */
export const JOB_TOOLS: McpTool[] = [
  {
    name: "mission_run",
    description:
      "Run a whole job under one approval: a short program whose functions are your tools. " +
      "describe gives the language, its functions and the named missions. mission_check shows " +
      "what an approver would see. The answer has the return value, and a record of each call.",
    schema: objectSchema(
      {
        ...MISSION,
        words: { type: "string", description: "What it is for, which the approver reads." },
      },
      ["mission"],
    ),
    ...{ risk: "normal", effect: "changes", reachesOut: true },
    options: ["queue", "priority", "task"],
    message: (args) => ({ to: "gateway", type: "tool.request", body: { mission: null, ...args } }),
  },
  {
    name: "goal",
    description:
      "Give the robot's own planner an instruction in words. It plans with your rights, and may " +
      "answer needs_clarification. If you can write the mission yourself, mission_run is surer.",
    schema: objectSchema({ text: { type: "string", maxLength: 2000 } }, ["text"]),
    ...{ risk: "normal", effect: "changes", reachesOut: true },
    options: ["queue", "priority", "task"],
    message: (body) => ({ to: "planning", type: "goal", body }),
  },
];

/** The names of the gateway's tools that a role is shown. */
export function robotToolNames(role: Role, { toolbox }: Gateway): string[] {
  const namesOf = (functions: boolean) =>
    toolbox.describe([role], { zones: [] }, functions).map(({ name }) => name);
  const wanted = [
    ...MISSION_TOOLS,
    ...(toolbox.allows("snapshot", [role]) ? ["attachment_read"] : []),
  ];
  return [...namesOf(false), ...namesOf(true).filter((name) => wanted.includes(name))];
}

/** One of the gateway's tools, with the role's limits in its schema. */
export function robotTool(tool: Tool, role: Role, { config }: Gateway): McpTool {
  const { name, description, risk, repeatable, device } = tool;
  const isDeclared = Object.hasOwn(config.tools, name);
  const endsMotion = ENDS_MOTION.includes(name);
  const reads = risk === "none" && repeatable;
  const options: Option[] = device === undefined ? [] : ["queue", "priority"];
  return {
    ...{ name, description, risk, isDeclared },
    schema: tool.schema(commonLimits([role.scope])),
    options: tool.forEveryone ? options : [...options, "task"],
    effect: reads ? "reads" : endsMotion ? "adds" : "changes",
    repeatable: repeatable || endsMotion,
    reachesOut: !tool.forEveryone || endsMotion,
    message: (args) => toolRequest(name, args),
    ...(!isDeclared && REDESCRIBED[name]),
  };
}

import type { Config } from "../../config/schema.js";
import type { MissionListing } from "../../protocol/mission.js";
import { Refusal } from "../../protocol/problem.js";
import type { Robot } from "../../protocol/robot.js";
import type { Inbox } from "../../router/inbox.js";
import type { Message } from "../../router/message.js";
import type { Attachments } from "../../store/attachments.js";
import { attachmentTool } from "../attachment-tool.js";
import { readOrder } from "../jobs/order.js";
import { type CheckParts, checkOrder } from "../jobs/order-check.js";
import { requestersOf, rolesOf } from "../rights.js";
import { objectSchema, type Tool } from "../tool.js";
import { fitCalls } from "./journal.js";
import type { Missions } from "./missions.js";
import type { NamedMissions } from "./named-missions.js";
import { faceTool, nearestTool, placesTool } from "./place-functions.js";
import { askTool, waitTool, waitUntilTool } from "./waiting-functions.js";

const FUNCTION = { risk: "none", forEveryone: true, isFunction: true, repeatable: true } as const;
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const LISTED = 20;

type Parts = CheckParts & {
  config: Pick<Config, "base">;
  robot: Pick<Robot, "preview" | "run">;
  inbox: Pick<Inbox, "ask">;
  named: Pick<NamedMissions, "resolve">;
  missions: Pick<Missions, "list" | "report">;
  attachments: Pick<Attachments, "require">;
};

/**
 * Adds the built-in functions for missions. An integrator's tool of the same name takes priority.
 */
export function addMissionFunctions(parts: Parts): void {
  const { config, toolbox, site, robot, records, inbox } = parts;
  const functions = [
    ...[waitTool(), waitUntilTool(parts), askTool(records, inbox), tellTool(), nowTool(parts)],
    ...[
      placesTool(site),
      nearestTool(config.base, site, robot),
      faceTool(config.base, site, robot),
    ],
    ...[checkTool(parts), reportTool(parts), listTool(parts), attachmentTool(parts.attachments)],
  ] as Tool[];
  for (const tool of functions) if (!Object.hasOwn(config.tools, tool.name)) toolbox.add(tool);
}

function tellTool(): Tool<{ text: string }> {
  return {
    ...FUNCTION,
    name: "tell",
    description: "Tell the requester something, at once and in the report.",
    schema: () => objectSchema({ text: { type: "string", maxLength: 2000 } }, ["text"]),
    prepare: ({ text }) => ({ summary: `Say ${JSON.stringify(text)}`, told: text, run: () => {} }),
  };
}

function nowTool({ records }: Parts): Tool {
  return {
    ...FUNCTION,
    name: "now",
    description:
      "The time: {iso, seconds} since 1970, and the box's local {hour, minute, weekday}.",
    schema: () => objectSchema(),
    prepare: () => ({
      summary: "Read the time",
      run() {
        const now = new Date(records.clock.wall());
        const local = { hour: now.getHours(), minute: now.getMinutes() };
        const weekday = WEEKDAYS[now.getDay()];
        return { iso: now.toISOString(), seconds: now.getTime() / 1000, ...local, weekday };
      },
    }),
  };
}

function checkTool(parts: Parts): Tool {
  const mission = { description: "its source, or {name}" };
  return {
    ...FUNCTION,
    name: "mission_check",
    description: "Check a mission without running it, and return its outline and limits.",
    // The limits that it returns depend on the pose. This flag also keeps it from being prepared
    // ahead of time, so checking a mission never runs the checks that the mission itself contains.
    dependsOnPose: true,
    schema: () => objectSchema({ mission, inputs: { type: "object" } }, ["mission"]),
    prepare(args, { request }) {
      const order = readOrder(args, parts.toolbox.names(), parts.named);
      const { mission: summary } = checkOrder(order, request, parts);
      return { summary: "Check a mission", run: () => summary };
    },
  };
}

/** An operator reads every mission. An agent reads those that it asked for, while it is a member. */
function mayRead(request: Message, { requesters, session }: MissionListing, { records }: Parts) {
  return requestersOf(rolesOf(request, records)).every(
    ({ id, type }) =>
      type === "operator" || (requesters.includes(id) && records.sessions.admits(session, id)),
  );
}

function reportTool(parts: Parts): Tool<{ id: string; from?: number }> {
  const from = { type: "integer", minimum: 0, description: "how many calls to skip" };
  return {
    ...FUNCTION,
    name: "mission_report",
    description:
      "The report of one of your missions. `callsOmitted` counts calls that did not fit.",
    schema: () => objectSchema({ id: { type: "string", maxLength: 64 }, from }, ["id"]),
    prepare: ({ id, from = 0 }, { request }) => ({
      summary: "Read a mission's report",
      async run() {
        const { calls, ...rest } = await parts.missions.report(id);
        if (!mayRead(request, { ...rest, resumable: false }, parts)) {
          throw new Refusal("not_found", `there is no mission "${id}"`);
        }
        const later = calls.slice(from);
        return { ...rest, ...fitCalls(later, later.length, rest) };
      },
    }),
  };
}

function listTool(parts: Parts): Tool {
  return {
    ...FUNCTION,
    name: "mission_list",
    description: `Your last ${LISTED} missions, newest first.`,
    schema: () => objectSchema(),
    prepare: (_, { request }) => ({
      summary: "List the last missions",
      run() {
        const asker = requestersOf(rolesOf(request, parts.records)).at(-1);
        const own = parts.missions.list(LISTED, asker?.type === "operator" ? undefined : asker?.id);
        return own.filter((listing) => mayRead(request, listing, parts));
      },
    }),
  };
}

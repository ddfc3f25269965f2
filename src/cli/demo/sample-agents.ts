// Teammates' agents for the demo. Each connects over MQTT with the real client, and asks for one job.
import { type Client, connect, type Result } from "../../client/index.js";
import type { Hub } from "../../hub.js";
import type { Operator } from "../../identity/operators.js";
import { attachmentsIn } from "../../protocol/attachment.js";
import { AS_TYPED, printable } from "../command.js";
import { DEMO_MISSION } from "./settings.js";

const SESSION = "demo";
const TOOLS = ["drive", "turn", "go_to", "observe", "snapshot"];
/** A newcomer may approve both at once, and the second should then wait rather than be refused. */
const QUEUED = { queue: true };

const goTo = (client: Client, place: string) =>
  client.goal({ steps: [{ tool: "go_to", args: { place } }] }, QUEUED);

/** Resolves once both are connected. Close the clients when the demo ends. */
export async function startSampleAgents(hub: Hub, operator: Operator): Promise<Client[]> {
  const survey = await join(hub, operator, "survey-bot", "survey team");
  const stock = await join(hub, operator, "stock-bot", "stock team");
  const hasMission = DEMO_MISSION in hub.services.config.missions;
  printEnd(
    survey,
    hasMission ? survey.mission({ name: DEMO_MISSION }, QUEUED) : goTo(survey, "dock"),
  );
  printEnd(stock, goTo(stock, "shelves"));
  return [survey, stock];
}

async function join({ services, urls }: Hub, operator: Operator, id: string, owner: string) {
  const { roles, sessions, store } = services.records;
  const { queue } = services.gateway;
  const by = operator.name;
  // The queue outlives a restart, so the last run's request would wait beside the new one.
  for (const { id: request, requesters } of queue.list()) {
    if (requesters.includes(id)) await queue.cancel(request, operator);
  }
  const password = roles.get(id)
    ? roles.rotate(id, by)
    : roles.addRemote({ id, owner, tools: TOOLS }, by);
  if (!sessions.get(SESSION)) sessions.add({ id: SESSION, members: [] }, by);
  if (!sessions.admits(SESSION, id)) sessions.join(SESSION, id, by);
  await store.committed();
  return connect({
    version: 1,
    robot: services.config.robot.id,
    agent: id,
    session: SESSION,
    via: "direct",
    direct: { url: urls.mqtt, mcp: `${urls.web}/mcp`, password },
  });
}

function printEnd({ id }: Client, final: Promise<Result>): void {
  final.then(
    (result) => console.error(printable(`${id}: ${inWords(result)}`)),
    // The demo ended first.
    () => {},
  );
}

function inWords(final: Result): string {
  if (final.outcome !== "succeeded") return `${final.outcome}: ${final.reason}`;
  const { outcome, result, mission } = final;
  if (!mission) return outcome;
  return [
    `succeeded, and got ${attachmentsIn(result).length} pictures. The report is on the page, under Missions. To save it:`,
    `  ${AS_TYPED} mission show ${mission} --pictures pictures > report.md`,
  ].join("\n");
}

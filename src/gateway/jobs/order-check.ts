import { timeoutOf } from "../../config/lookups.js";
import type { Config } from "../../config/schema.js";
import { contains } from "../../geometry/polygon.js";
import type { Records } from "../../identity/records.js";
import type { Role } from "../../identity/roles.js";
import { type Analysis, analyse, type Conditions } from "../../missions/limits.js";
import { outlineOf } from "../../missions/outline.js";
import type { MissionLimits, OutlineLine } from "../../protocol/mission.js";
import type { Step } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { Robot } from "../../protocol/robot.js";
import type { Message } from "../../router/message.js";
import { topSpeed, topTurnSpeed } from "../base-tools.js";
import { checkPlan, type Plan } from "../plan.js";
import { commonLimits, rolesOf, type Scope } from "../rights.js";
import type { Site } from "../site.js";
import { needsPerson, type Tool } from "../tool.js";
import type { Toolbox } from "../toolbox.js";
import type { MissionOrder, Order } from "./order.js";

export interface CheckParts {
  config: Pick<Config, "tools" | "base" | "approvals" | "missionLimits">;
  records: Records;
  robot: Pick<Robot, "state">;
  toolbox: Toolbox;
  site: Site;
}

/** Throws a Refusal unless identity, permission, schema and range pass. `grants` narrow the plan. */
export function checkOrder(
  order: Order,
  request: Message,
  parts: CheckParts,
  grants: Scope[] = [],
): Plan {
  const chain = rolesOf(request, parts.records);
  if (order.mission) return checkMission(order, { request, chain }, parts, grants);
  const { steps, program } = order;
  const unfit = steps.find(({ tool }, i) => i > 0 && parts.toolbox.get(tool)?.dependsOnPose);
  if (unfit) {
    throw new Refusal("invalid_args", `${unfit.tool} can follow another call only in a mission`);
  }
  const plan = checkPlan({ request, steps, chain }, parts, grants);
  let least: number | undefined;
  plan.leastSeconds = () => {
    least ??= analyse(program, {}, conditionsOf(parts, chain, grants)).leastSeconds;
    return least;
  };
  return plan;
}

interface Reading {
  conditions: string;
  places: Conditions["places"];
  analysis: Analysis;
  outline: OutlineLine[];
}

/**
 * Caches a mission's analysis, since an order is checked once for its roles and again for grants.
 */
const lastReadings = new WeakMap<MissionOrder, Reading>();

function read(order: MissionOrder, conditions: Conditions, tools: Config["tools"]): Reading {
  const { program, mission } = order;
  const { places, topSpeed, topTurnSpeed, pose } = conditions;
  const key = JSON.stringify([topSpeed, topTurnSpeed, pose]);
  const last = lastReadings.get(order);
  if (last?.conditions === key && last.places === places) return last;
  const analysis = analyse(program, mission.inputs, conditions);
  const outline =
    last?.outline ?? outlineOf(program, mission.inputs, (tool) => tools[tool]?.description);
  const reading = { conditions: key, places, analysis, outline };
  lastReadings.set(order, reading);
  return reading;
}

function checkMission(
  order: MissionOrder,
  { request, chain }: { request: Message; chain: Role[] },
  parts: CheckParts,
  grants: Scope[],
): Plan {
  const { toolbox, site, config } = parts;
  const later = order.program.tools.map((name) => toolbox.callable(name, chain));
  const conditions = conditionsOf(parts, chain, grants);
  const { analysis, outline } = read(order, conditions, config.tools);
  const { limits, certain, fastestAsked } = analysis;
  toolbox.checkArguments(certain);
  // An offer with an unknown place is refused now, so that the fleet can try another robot.
  if (order.offer && limits.places !== "any") for (const name of limits.places) site.place(name);
  const isLate = (tool: Tool | undefined) => !tool || needsPerson(tool) || tool.dependsOnPose;
  const steps = leading(certain, ({ tool }) => !isLate(toolbox.get(tool)));
  const plan = checkPlan({ request, steps, chain, later }, parts, grants);
  const { maxSpeed } = plan.bounds;
  const isTooFast =
    fastestAsked.drive > conditions.topSpeed || fastestAsked.turn > conditions.topTurnSpeed;
  if (maxSpeed !== undefined && isTooFast) {
    throw new Refusal("not_permitted", `it may go faster than the ${maxSpeed} m/s that is allowed`);
  }
  for (const zone of plan.boundZones) {
    requireWithin(
      zone,
      limits,
      site,
      grants.some((grant) => grant.zone === zone),
    );
  }
  return {
    ...plan,
    // One approval starts a mission. A sensitive or critical call asks for its own when it is made.
    risk: plan.risk === "none" ? "none" : "normal",
    mission: { ...order.mission, outline, limits },
    startsRelative: analysis.mayStartRelative,
    leastSeconds: () => analysis.leastSeconds,
  };
}

function leading(steps: Step[], holds: (step: Step) => boolean): Step[] {
  const end = steps.findIndex((step) => !holds(step));
  return end < 0 ? steps : steps.slice(0, end);
}

/**
 * Refuses a mission with a destination outside the zone. Unknown destinations pass for a role,
 * whose zone is enforced on each trip, but a grant does not cover them.
 */
function requireWithin(zone: string, limits: MissionLimits, site: Site, isGrant: boolean): void {
  const { places, points } = limits;
  if (isGrant && (places === "any" || points === "any")) {
    throw new Refusal("not_permitted", "the mission's source does not tell where it will go");
  }
  const named = places === "any" ? [] : places.filter((name) => Object.hasOwn(site.places, name));
  const outside = [
    ...named.map((name) => ({ name: `"${name}"`, ...site.place(name) })),
    ...(points === "any" ? [] : points.map(({ x, y }) => ({ name: `(${x}, ${y})`, x, y }))),
  ].find(({ x, y }) => !contains(site.outline(zone), [x, y]));
  if (outside) throw new Refusal("not_permitted", `${outside.name} is outside the zone "${zone}"`);
}

export function placeResolver(site: Pick<Site, "places">): (name: string) => string | undefined {
  return (name) => (Object.hasOwn(site.places, name) ? name : undefined);
}

function conditionsOf(parts: CheckParts, chain: Role[], grants: Scope[]): Conditions {
  const { config, site, robot, toolbox } = parts;
  const limits = commonLimits([...chain.map(({ scope }) => scope), ...grants]);
  const ownTools = Object.entries(config.tools).map(([name, tool]) => [
    name,
    { seconds: timeoutOf(tool) },
  ]);
  return {
    places: site.places,
    resolvePlace: placeResolver(site),
    pose: robot.state?.pose,
    topSpeed: topSpeed(config.base, limits),
    topTurnSpeed: topTurnSpeed(config.base, limits),
    maxDrive: config.base.maxDriveDistance,
    ownTools: Object.fromEntries(ownTools),
    callSeconds: (name) => (needsPerson(toolbox.get(name) as Tool) ? config.approvals.timeout : 0),
    defaults: config.missionLimits,
  };
}

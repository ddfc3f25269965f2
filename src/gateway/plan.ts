import { isDeepStrictEqual } from "node:util";
import { distanceBetween, type Pose, wrapAngle } from "../geometry/pose.js";
import type { Role } from "../identity/roles.js";
import { type Risk, risks, type Step } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { type Bounds, POSE_TOLERANCE, type Preview, type Robot } from "../protocol/robot.js";
import type { Place } from "../protocol/site.js";
import type { Message } from "../router/message.js";
import type { DeviceUse } from "./devices.js";
import { commonLimits, requestersOf, type Scope } from "./rights.js";
import type { Layout, Site } from "./site.js";
import type { Action, Tool } from "./tool.js";
import type { Toolbox } from "./toolbox.js";

/** Steps that passed permission, schema and range, with every default filled in. */
export interface Plan extends DeviceUse {
  steps: Step[];
  tools: Tool[];
  actions: Action[];
  risk: Risk;
  bounds: Bounds;
  /** The names of the zones whose outlines are in `bounds`. */
  boundZones: string[];
  /** The places and zones as they were when it was checked. */
  layout: Layout;
}

export interface PreviewedPlan extends Plan {
  /** Undefined if the plan does not use the base. */
  preview?: Preview;
  /** The operators whose things it touches. */
  owners: string[];
}

export function checkPlan(
  { request, steps, chain }: { request: Message; steps: Step[]; chain: Role[] },
  { toolbox, site }: { toolbox: Toolbox; site: Site },
  grants: Scope[] = [],
): Plan {
  const tools = steps.map((step) => toolbox.permitted(step.tool, chain));
  toolbox.checkArguments(steps);
  const limits = commonLimits([...chain.map((role) => role.scope), ...grants]);
  const actions = tools.map((tool, i) =>
    tool.prepare((steps[i] as Step).args, { limits, request }),
  );
  const devices = [...new Set(tools.flatMap((tool) => tool.device ?? []))];
  const boundZones = devices.includes("base") ? limits.zones : [];
  const within = boundZones.map((zone) => site.outline(zone));
  const isLimited = within.length > 0 || limits.maxSpeed !== undefined;
  const unbounded = tools.find((tool, i) => tool.device === "base" && !isGuarded(actions[i]));
  if (isLimited && unbounded) {
    throw new Refusal("not_permitted", `${unbounded.name} cannot be held to a zone or a speed`);
  }
  return {
    steps,
    tools,
    actions,
    devices,
    risk: risks[Math.max(...tools.map((tool) => risks.indexOf(tool.risk)))] as Risk,
    requesters: requestersOf(chain),
    bounds: { within, maxSpeed: limits.maxSpeed },
    boundZones,
    layout: { places: site.places, zones: site.zones },
    needsPosition: within.length > 0 || actions.some(({ step }) => step?.kind === "go_to"),
  };
}

/** Such a plan runs at once. Any other needs an approval or a grant. */
export function isHarmless({ risk, actions }: Plan): boolean {
  return risk === "none" && !actions.some(({ findOwner }) => findOwner);
}

function isGuarded(action: Action | undefined): boolean {
  return action?.step !== undefined && action.step.kind !== "ros";
}

export async function previewPlan(
  plan: Plan,
  robot: Pick<Robot, "preview">,
  signal: AbortSignal,
): Promise<PreviewedPlan> {
  signal.throwIfAborted();
  const owners = await Promise.all(plan.actions.map((action) => action.findOwner?.(signal)));
  for (const owner of owners) {
    const other = plan.requesters.find(
      (role) => role.scope.ownResourcesOnly && role.owner !== owner,
    );
    if (owner !== undefined && other) {
      throw new Refusal("not_permitted", `${other.id} may touch only what is ${other.owner}'s`);
    }
  }
  signal.throwIfAborted();
  const robotSteps = plan.actions.flatMap(({ step }) => step ?? []);
  const usesBase = plan.devices.includes("base");
  const preview = usesBase ? await robot.preview(robotSteps, plan.bounds, signal) : undefined;
  signal.throwIfAborted();
  return { ...plan, preview, owners: [...new Set(owners.flatMap((owner) => owner ?? []))] };
}

export function startsFrom({ preview }: PreviewedPlan, pose: Pose | undefined): boolean {
  if (!preview) return true;
  return (
    pose !== undefined &&
    distanceBetween(preview.from, pose) <= POSE_TOLERANCE &&
    Math.abs(wrapAngle(preview.from.yaw - pose.yaw)) <= POSE_TOLERANCE
  );
}

/** The zone that the plan must stay within, and that has since been redrawn or removed. */
export function redrawnBound({ boundZones, layout }: Plan, { zones }: Layout): string | undefined {
  return boundZones.find(
    (name) => !isDeepStrictEqual(layout.zones[name]?.polygon, zones[name]?.polygon),
  );
}

/** In words, a change to the places and zones since the plan was checked that bears on its way. */
export function siteChangeUnder(plan: Plan, now: Layout): string | undefined {
  const { layout: then, actions, boundZones, devices } = plan;
  if (!devices.includes("base") || (then.places === now.places && then.zones === now.zones)) {
    return undefined;
  }
  const named = [...boundZones, ...actions.flatMap(({ siteNames = [] }) => siteNames)];
  const spot = (place?: Place) => [place?.x, place?.y, place?.yaw];
  const place = named.find(
    (name) => !isDeepStrictEqual(spot(then.places[name]), spot(now.places[name])),
  );
  if (place !== undefined) return `the place "${place}" was moved`;
  const binding = ({ zones }: Layout) =>
    Object.keys(zones).filter((name) => zones[name]?.kind !== "area");
  const zone = [...named, ...binding(then), ...binding(now)].find(
    (name) => !isDeepStrictEqual(then.zones[name], now.zones[name]),
  );
  return zone === undefined ? undefined : `the zone "${zone}" was changed`;
}

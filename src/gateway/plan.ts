import { isDeepStrictEqual } from "node:util";
import { isApart, type Pose } from "../geometry/pose.js";
import type { Role } from "../identity/roles.js";
import type { MissionSummary } from "../protocol/mission.js";
import { type Risk, risks, type Step } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import {
  type Bounds,
  POSE_TOLERANCE,
  type Preview,
  type Robot,
  type StepTerms,
} from "../protocol/robot.js";
import type { Place } from "../protocol/site.js";
import type { Message } from "../router/message.js";
import type { DeviceUse } from "./devices.js";
import { commonLimits, requestersOf, type Scope } from "./rights.js";
import type { Layout, Site } from "./site.js";
import type { Action, Tool } from "./tool.js";
import type { Toolbox } from "./toolbox.js";

/** Steps that passed permission, schema and range, with every default filled in. */
export interface Plan extends DeviceUse {
  /**
   * For a mission, these are only the first calls that it is certain to make. Each has an action.
   */
  steps: Step[];
  actions: Action[];
  /** The tool of each step, followed by any other that a mission may call. */
  tools: Tool[];
  mission?: MissionSummary;
  /**
   * True if the first base motion may be relative, such as a drive, so that the start pose matters.
   */
  startsRelative: boolean;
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
  /** The operators who own the resources that it uses. Each of them must approve it. */
  owners: string[];
}

/** `later` are the tools that a mission may call after these steps. */
export function checkPlan(
  asked: { request: Message; steps: Step[]; chain: Role[]; later?: Tool[] },
  { toolbox, site }: { toolbox: Toolbox; site: Site },
  grants: Scope[] = [],
): Plan {
  const { request, steps, chain, later = [] } = asked;
  const tools = [...steps.map((step) => toolbox.callable(step.tool, chain)), ...later];
  toolbox.checkArguments(steps);
  const limits = commonLimits([...chain.map((role) => role.scope), ...grants]);
  const actions = steps.map(({ args }, i) => (tools[i] as Tool).prepare(args, { limits, request }));
  const devices = [...new Set(tools.flatMap((tool) => tool.device ?? []))];
  const boundZones = devices.includes("base") ? limits.zones : [];
  const within = boundZones.map((zone) => site.outline(zone));
  const isLimited = within.length > 0 || limits.maxSpeed !== undefined;
  const baseTools = tools.filter(({ device }) => device === "base");
  const unguarded = baseTools.find(({ guarded }) => !guarded);
  if (isLimited && unguarded) {
    throw new Refusal("not_permitted", `${unguarded.name} cannot be held to a zone or a speed`);
  }
  return {
    steps,
    tools,
    actions,
    devices,
    startsRelative: baseTools.length > 0 && baseTools[0]?.name !== "go_to",
    risk: risks[Math.max(0, ...tools.map((tool) => risks.indexOf(tool.risk)))] as Risk,
    requesters: requestersOf(chain),
    bounds: { within, maxSpeed: limits.maxSpeed },
    boundZones,
    layout: { places: site.places, zones: site.zones },
    needsPosition: within.length > 0 || baseTools.some(({ name }) => name === "go_to"),
  };
}

/** A harmless plan runs at once. Any other needs an approval or a grant. */
export function isHarmless({ risk, actions }: Plan): boolean {
  return risk === "none" && !actions.some(({ findOwner }) => findOwner);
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
  return !preview || isAt(preview.from, pose);
}

export function isAt(expected: Pose | undefined, pose: Pose | undefined): boolean {
  return !!expected && !!pose && !isApart(expected, pose, POSE_TOLERANCE);
}

/** One step of a previewed plan, with the bounds that the motion process enforces on it. */
export interface PreviewedCall {
  action: Action;
  bounds: Bounds & StepTerms;
}

export function callsOf({ actions, bounds, preview }: PreviewedPlan): PreviewedCall[] {
  const terms = [...(preview?.terms ?? [])];
  return actions.map((action) => ({
    action,
    bounds: action.step ? { ...bounds, ...terms.shift() } : bounds,
  }));
}

/**
 * Updates the preview of a plan that begins with a `go_to` and now starts from another pose. Only
 * the length of that first trip changes. It must still end as previewed, because the later moves
 * start from there.
 */
export async function previewFromHere(
  plan: PreviewedPlan,
  robot: Pick<Robot, "preview">,
  signal: AbortSignal,
): Promise<PreviewedPlan> {
  if (!plan.preview) return plan;
  const steps = plan.actions.flatMap(({ step }) => step ?? []);
  const trip = steps.findIndex(({ kind }) => kind === "go_to");
  const here = await robot.preview(steps.slice(0, trip + 1), plan.bounds, signal);
  const terms = plan.preview.terms.map((own, i) =>
    i === trip ? { ...own, longestPath: here.terms[i]?.longestPath } : own,
  );
  return { ...plan, preview: { ...plan.preview, from: here.from, terms } };
}

/** The zone that the plan must stay within, and that has since been redrawn or removed. */
export function redrawnBound({ boundZones, layout }: Plan, { zones }: Layout): string | undefined {
  return boundZones.find(
    (name) => !isDeepStrictEqual(layout.zones[name]?.polygon, zones[name]?.polygon),
  );
}

export function isSameSpot(a: Place | undefined, b: Place | undefined): boolean {
  return a?.x === b?.x && a?.y === b?.y && a?.yaw === b?.yaw;
}

/**
 * Describes a change to the places or zones, since the plan was checked, that affects its route.
 */
export function siteChangeUnder(plan: Plan, now: Layout): string | undefined {
  const { layout: then, actions, boundZones, devices, mission } = plan;
  if (!devices.includes("base") || (then.places === now.places && then.zones === now.zones)) {
    return undefined;
  }
  const destinations = Array.isArray(mission?.limits.places) ? mission.limits.places : [];
  const named = [
    ...boundZones,
    ...destinations,
    ...actions.flatMap(({ siteNames = [] }) => siteNames),
  ];
  const place = named.find((name) => !isSameSpot(then.places[name], now.places[name]));
  if (place !== undefined) return `the place "${place}" was moved`;
  const binding = ({ zones }: Layout) =>
    Object.keys(zones).filter((name) => zones[name]?.kind !== "area");
  const zone = [...named, ...binding(then), ...binding(now)].find(
    (name) => !isDeepStrictEqual(then.zones[name], now.zones[name]),
  );
  return zone === undefined ? undefined : `the zone "${zone}" was changed`;
}

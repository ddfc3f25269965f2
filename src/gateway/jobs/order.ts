import { type Mission, missionOfSteps, parseMission } from "../../missions/parse.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import {
  callBodySchema,
  hasField,
  missionBodySchema,
  planBodySchema,
  type Step,
} from "../../protocol/plan.js";
import type { Quote } from "../../protocol/quote.js";
import type { NamedMissions } from "../missions/named-missions.js";

/** A mission as it was asked for, with a name's source and default inputs filled in. */
export interface MissionSource {
  name?: string;
  source: string;
  inputs: Record<string, unknown>;
}

/** What a request asks the gateway to run: flat steps or a mission. Both run as `program`. */
export type Order = {
  program: Mission;
  words?: string;
  /** `words`, split into parts by author. */
  quotes?: Quote[];
  queue?: boolean;
  /** It waits in the queue, and then for its requester's claim. docs/guides/fleet.md says why. */
  offer?: boolean;
  /** Why the planner is unsure of it. No grant covers such an order. */
  doubt?: string;
  /** The id of the failed mission that this order continues. */
  continues?: string;
} & ({ steps: Step[]; mission?: undefined } | { mission: MissionSource });

export type MissionOrder = Extract<Order, { mission: MissionSource }>;

export function readOrder(
  body: unknown,
  tools: string[],
  named: Pick<NamedMissions, "resolve">,
): Order {
  if (hasField(body, "mission")) {
    const { mission, inputs, ...rest } = parseOrRefuse(missionBodySchema, body, "invalid_args");
    const source =
      typeof mission === "string"
        ? { source: mission, inputs: inputs ?? {} }
        : { name: mission.name, ...named.resolve(mission.name, inputs) };
    return { ...rest, ...missionOrder(source, tools) };
  }
  if (hasField(body, "steps")) {
    const plan = parseOrRefuse(planBodySchema, body, "invalid_args");
    return { ...plan, program: missionOfSteps(plan.steps) };
  }
  const { queue, ...step } = parseOrRefuse(callBodySchema, body, "invalid_args");
  return { steps: [step], program: missionOfSteps([step]), queue };
}

export function toolsOf(order: Order): string[] {
  return order.mission ? order.program.tools : order.steps.map(({ tool }) => tool);
}

export function missionOrder(mission: MissionSource, tools: string[]): MissionOrder {
  return { mission, program: parseMission(mission.source, tools) };
}

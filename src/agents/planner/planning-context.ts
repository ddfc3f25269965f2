import type { Pose } from "../../geometry/pose.js";
import type { Description, Step, ToolDescription } from "../../protocol/plan.js";
import type { Observation } from "../../protocol/robot.js";

/** The requester's last goal, and what came of it. */
export interface Earlier {
  text?: string;
  /** It was answered with this question. */
  question?: string;
  /** What it asked the gateway to run. */
  mission?: string;
  /** The calls of that, as far as they are known. */
  steps?: Step[];
  succeeded?: boolean;
  /** Where the robot stood before it. */
  from?: Pose;
}

export interface PlanningContext extends Pick<Description, "places" | "impossible"> {
  /** With the functions that only a mission can call. */
  tools: ToolDescription[];
  zones?: string[];
  /** Undefined if the requester may not observe, or the robot is silent. */
  observation?: Observation;
  earlier?: Earlier;
  /** The requester's last jobs, in words. It is read only to answer a question about them. */
  lastJobs?(): Promise<string[]>;
}

export const toolNamed = ({ tools }: Pick<PlanningContext, "tools">, name: string) =>
  tools.find((tool) => tool.name === name);

type Property = { type?: string; enum?: unknown[]; maximum?: number; description?: string };

export function parametersOf({ schema }: ToolDescription) {
  const properties = (schema.properties ?? {}) as Record<string, Property>;
  const required = (schema.required ?? []) as string[];
  const optional = Object.keys(properties).filter((name) => !required.includes(name));
  return { properties, required, optional };
}

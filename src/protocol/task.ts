import type { Code } from "./problem.js";

/** One run of a workflow, as agents, commands and the page see it. */
export interface TaskStatus {
  id: number;
  workflow: string;
  session: string;
  /** The `task` of its messages and audit rows. */
  task: string;
  startedBy: string;
  /** RFC 3339. */
  startedAt: string;
  state: "running" | "succeeded" | "failed" | "cancelled";
  stage: string;
  /** The stages that it has entered, in order. */
  path: string[];
  /** The agents that have run. */
  agents: string[];
  waitingFor: string[];
  /** It waits for a person. */
  blocked: boolean;
  code?: Code;
  reason?: string;
}

// What a Job is given: the request to run, and the parts of the gateway that it may use.
import type { Config } from "../../config/schema.js";
import type { Progress, Result } from "../../protocol/plan.js";
import type { Received } from "../../router/message.js";
import type { Transaction } from "../../store/store.js";
import type { Grants } from "../grants.js";
import type { Plan } from "../plan.js";
import type { Scope } from "../rights.js";
import type { Order } from "./order.js";
import type { Run, RunParts, Started } from "./run.js";

/** What every job of one gateway works with. */
export type JobParts = RunParts & {
  config: Pick<Config, "limits">;
  grants: Pick<Grants, "list" | "whyEnded">;
};

export interface JobSpec {
  id: string;
  request: Received;
  order: Order;
  /** Milliseconds between its `sentAt` and its arrival, if both clocks were set. */
  age: number | undefined;
  /**
   * Set for a resumed or continued mission, which needs no new approval: who approved it, and how
   * to narrow its plan to what they approved.
   */
  agreed?: { signers: string[]; scopes: Scope[]; narrow(plan: Plan): Plan };
}

/** The callbacks through which a job reports to the gateway. */
export interface JobHost {
  report(progress: Progress): void;
  /** Called when a queued job changes state, since the queue may be able to advance. */
  changed(): void;
  /** Creates the job's Run, inside the transaction that records its start. */
  start(tx: Transaction, started: Started): Run;
  ended(result: Result): void;
}

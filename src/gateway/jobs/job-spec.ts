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
  /** For a mission that people have agreed to already: who, and the plan as they agreed to it. */
  agreed?: { signers: string[]; scopes: Scope[]; narrow(plan: Plan): Plan };
}

/** What the gateway does for a job. */
export interface JobHost {
  report(progress: Progress): void;
  /** It may be ready for its turn now, or no longer in another's way. */
  changed(): void;
  /** Inside the transaction that records the start. */
  start(tx: Transaction, started: Started): Run;
  ended(result: Result): void;
}

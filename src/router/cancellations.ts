import type { Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";
import type { Origin } from "./message.js";

/** The end of a task, or of a part of one. */
export interface Cancellation {
  task: string;
  /** Whether the work that this message began is to end. */
  covers(origin: Origin): boolean;
  why: Refusal;
}

type Listener = (tx: Transaction, cancellation: Cancellation) => void;

/** Cancelling a task ends all that it started. Each part that keeps open work listens here. */
export class Cancellations {
  private readonly listeners: Listener[] = [];

  listen(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** `within` narrows it to a part of the task. Agents choose tasks' names, so the session counts. */
  cancel(
    tx: Transaction,
    { session, task }: Pick<Origin, "session" | "task">,
    why: Refusal,
    within: (origin: Origin) => boolean = () => true,
  ): void {
    const covers = (origin: Origin) =>
      origin.task === task && origin.session === session && within(origin);
    for (const listener of this.listeners) listener(tx, { task, covers, why });
  }
}

import { Refusal } from "../protocol/problem.js";
import type { Store, Transaction } from "../store/store.js";
import type { Cancellation } from "./cancellations.js";
import type { Origin } from "./message.js";

interface Open {
  agent: string;
  origin: Origin;
  controller: AbortController;
  unlink: () => void;
}

/** Requests to hosted agents that still owe their one final answer. */
export class OpenRequests {
  private readonly live = new Map<number, Open>();

  constructor(private readonly store: Store) {}

  /** Cancelling `parent`, the request that this one serves, cancels this one too. */
  open(tx: Transaction, request: Origin, agent: string, parent: number | undefined): AbortSignal {
    const { seq } = request;
    tx.defer("open_requests", "INSERT INTO open_requests VALUES (?)", seq);
    const signal = this.watch(request, agent, parent);
    tx.afterCommit(undefined, () => {
      const open = this.live.get(seq);
      this.forget(seq);
      open?.controller.abort(new Refusal("unavailable", "the request could not be stored"));
    });
    return signal;
  }

  /** Makes a stored request cancellable. After a restart, that is what takes it up again. */
  watch(request: Origin, agent: string, parent: number | undefined): AbortSignal {
    const { seq, session, task, chain } = request;
    const controller = new AbortController();
    const above = this.live.get(parent ?? 0)?.controller.signal;
    const follow = () => controller.abort(above?.reason);
    if (above?.aborted) follow();
    above?.addEventListener("abort", follow);
    const unlink = () => above?.removeEventListener("abort", follow);
    this.live.set(seq, { agent, origin: { seq, session, task, chain }, controller, unlink });
    return controller.signal;
  }

  isOpen(seq: number): boolean {
    return this.store.sql("SELECT 1 FROM open_requests WHERE message = ?").get(seq) !== undefined;
  }

  close(tx: Transaction, seq: number): void {
    tx.defer("open_requests", "DELETE FROM open_requests WHERE message = ?", seq);
    tx.afterCommit(() => this.forget(seq));
  }

  cancel(seq: number, why: Refusal): void {
    this.live.get(seq)?.controller.abort(why);
  }

  cancelAll({ covers, why }: Cancellation): void {
    const covered = [...this.live.values()].filter(({ origin }) => covers(origin));
    for (const { controller } of covered) controller.abort(why);
  }

  countFor(agent: string): number {
    return [...this.live.values()].filter((open) => open.agent === agent).length;
  }

  /** Those that nobody works on. Newest first, so that each is closed before the one it served. */
  abandoned(): number[] {
    const stored = this.store.sql<number>("SELECT * FROM open_requests ORDER BY 1 DESC");
    return stored
      .pluck()
      .all()
      .filter((seq) => !this.live.has(seq));
  }

  private forget(seq: number): void {
    this.live.get(seq)?.unlink();
    this.live.delete(seq);
  }
}

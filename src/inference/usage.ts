import type { Clock } from "../protocol/clock.js";
import { Refusal } from "../protocol/problem.js";
import type { Store } from "../store/store.js";
import type { Completion } from "./inference.js";

export interface AgentUsage {
  agent: string;
  requests: number;
  promptTokens: number;
  outputTokens: number;
}

/** Counts each agent's tokens by UTC day, in the store, so that a restart refills no quota. */
export class Usage {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  today(): AgentUsage[] {
    return this.store
      .sql<AgentUsage>(
        `SELECT agent, requests, prompt_tokens AS promptTokens, output_tokens AS outputTokens
         FROM model_usage WHERE day = ?`,
      )
      .all(this.day());
  }

  /** A request that starts under the quota may end over it. */
  requireUnder(agent: string, quota: number | undefined): void {
    if (quota === undefined) return;
    const used = this.today().find((row) => row.agent === agent);
    if ((used ? used.promptTokens + used.outputTokens : 0) < quota) return;
    throw new Refusal("rate_limited", `${agent} has used its ${quota} model tokens for today`);
  }

  add(agent: string, { promptTokens, outputTokens }: Completion): void {
    this.store.writeEventually((tx) =>
      tx
        .sql(
          `INSERT INTO model_usage VALUES (?, ?, 1, ?, ?) ON CONFLICT DO UPDATE SET
           requests = requests + 1,
           prompt_tokens = prompt_tokens + excluded.prompt_tokens,
           output_tokens = output_tokens + excluded.output_tokens`,
        )
        .run(this.day(), agent, promptTokens, outputTokens),
    );
  }

  private day(): string {
    return new Date(this.clock.wall()).toISOString().slice(0, 10);
  }
}

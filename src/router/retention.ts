import type { Records } from "../identity/records.js";
import { AuditRetention } from "../store/audit-retention.js";
import { RetentionHorizon } from "../store/retention-horizon.js";
import type { Inbox } from "./inbox.js";
import type { LoopGuard } from "./loop-guard.js";
import type { MessageLog } from "./message-log.js";
import { MessageRetention } from "./message-retention.js";
import type { OpenRequests } from "./open-requests.js";
import type { SpentIds } from "./spent-ids.js";

interface Parts {
  records: Records;
  log: Pick<MessageLog, "forget">;
  requests: OpenRequests;
  inbox: Pick<Inbox, "heldMessages">;
  spentIds: SpentIds;
  loopGuard: Pick<LoopGuard, "prune">;
}

/** Data outside the router that goes by the same age. */
export interface Prunable {
  prune(cutoff: number): Promise<void>;
}

/** Keeps the database bounded: by age, and each kind of data by its own budget. */
export class Retention {
  private readonly horizon: RetentionHorizon;
  private readonly messages: MessageRetention;
  private readonly audit: AuditRetention;

  constructor(
    private readonly parts: Parts,
    days: number,
    private readonly others: Prunable[] = [],
  ) {
    this.horizon = new RetentionHorizon(parts.records, days);
    this.messages = new MessageRetention(parts);
    this.audit = new AuditRetention(parts.records);
  }

  async prune(): Promise<void> {
    const { records, loopGuard } = this.parts;
    const cutoff = this.horizon.cutoff();
    await this.messages.prune(cutoff);
    for (const other of this.others) await other.prune(cutoff);
    await records.budgets.enforce();
    await loopGuard.prune(cutoff);
    const auditRows = await this.audit.prune(cutoff);
    const messages = this.messages.takeRemoved();
    if (messages + auditRows > 0)
      records.audit.record("pruned", "gateway", { messages, auditRows });
  }
}

import type { Store, Transaction } from "./store.js";

/** A message that waits for an agent's acknowledgement. */
export interface Delivery {
  agent: string;
  /** Its priority; 0 is the highest. */
  rank: number;
  position: number;
  /** Its number in the message log. */
  message: number;
  session: string;
  /** The agent whose share of the mail it counts against. */
  account: string;
  bytes: number;
  /** 1 if the agent may be waiting for it, so that it must not queue behind unhandled mail. */
  answer: number;
  /** 1 if there is no sender to refuse, so that a full pile drops its oldest for it instead. */
  droppable: number;
}

/** A delivery's fields, in the order of the columns of the deliveries table. */
export function columnsOf(delivery: Delivery) {
  const { agent, rank, position, message, session, account, bytes, answer, droppable } = delivery;
  return [agent, rank, position, message, session, account, bytes, answer, droppable] as const;
}

function fromColumns(columns: ReturnType<typeof columnsOf>): Delivery {
  const [agent, rank, position, message, session, account, bytes, answer, droppable] = columns;
  return { agent, rank, position, message, session, account, bytes, answer, droppable };
}

/**
 * The newest deliveries. Most are acknowledged within milliseconds, so a row and its indexes for each
 * would be wasted. Those of one commit are stored together in one row, and are looked up in memory.
 */
export class RecentDeliveries {
  private cached: Delivery[] | undefined;
  /** Those that the open batch will write when it commits. */
  private unwritten: Delivery[] = [];

  constructor(private readonly store: Store) {
    store.onStale(() => {
      this.cached = undefined;
    });
    store.beforeCommit((tx) => {
      if (this.unwritten.length === 0) return;
      const list = JSON.stringify(this.unwritten.map(columnsOf));
      tx.sql("INSERT INTO recent_deliveries VALUES (?)").run(list);
      this.unwritten = [];
    });
  }

  /** By position. */
  get all(): readonly Delivery[] {
    this.cached ??= this.store
      .sql<string>("SELECT json(list) FROM recent_deliveries ORDER BY rowid")
      .pluck()
      .all()
      .flatMap((list) => JSON.parse(list).map(fromColumns))
      .concat(this.unwritten);
    return this.cached;
  }

  add(tx: Transaction, delivery: Delivery): void {
    this.restoreOnRollback(tx);
    this.unwritten.push(delivery);
    this.cached?.push(delivery);
  }

  keepOnly(tx: Transaction, kept: Delivery[]): void {
    this.restoreOnRollback(tx);
    tx.sql("DELETE FROM recent_deliveries").run();
    [this.unwritten, this.cached] = [[...kept], [...kept]];
  }

  private restoreOnRollback(tx: Transaction): void {
    const { unwritten } = this;
    const { length } = unwritten;
    tx.onUndo(() => {
      unwritten.length = length;
      [this.unwritten, this.cached] = [unwritten, undefined];
    });
  }
}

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

export type PileKey = Pick<Delivery, "agent" | "account" | "droppable">;

/** What waits for one agent on one account, of the droppable sort or of the other. */
export interface Pile {
  count: number;
  bytes: number;
  /** The bytes of all piles that share an allowance with this one. */
  allowance: { bytes: number };
}

const SELECT = "SELECT * FROM deliveries";

/** The deliveries table, with running totals, so that a limit costs a message no query. */
export class Deliveries {
  private readonly piles = new Map<string, Map<string, Pile>>();
  private readonly allowances = new Map<string, Pile["allowance"]>();
  private readonly total = { count: 0, bytes: 0 };
  /** The agents whose piles must be added up again before they are next used. */
  private readonly stale = new Set<string>();
  private changedOutside = true;

  constructor(private readonly store: Store) {
    store.onOutsideChange(() => {
      this.changedOutside = true;
    });
  }

  get bytes(): number {
    this.settle();
    return this.total.bytes;
  }

  pile(key: PileKey): Readonly<Pile> {
    this.settle();
    return this.pileOf(key);
  }

  countFor(agent: string): number {
    this.settle();
    return this.counted(agent);
  }

  /** The bytes that wait, for anyone, on an agent's account. */
  bytesOn(account: string): number {
    this.settle();
    return ["mail", "answers", "notices"].reduce(
      (sum, sort) => sum + (this.allowances.get(`${sort}/${account}`)?.bytes ?? 0),
      0,
    );
  }

  lastPosition(): number {
    return this.store.sql<number>("SELECT max(position) FROM deliveries").pluck().get() ?? 0;
  }

  /** The next few of one priority, in order. */
  next(agent: string, rank: number, after: number, through: number): Delivery[] {
    return this.store
      .sql<Delivery>(
        `${SELECT} WHERE agent = ? AND rank = ? AND position > ? AND position <= ?
         ORDER BY position LIMIT 32`,
      )
      .all(agent, rank, after, through);
  }

  /** The next few answers, of any priority. */
  nextAnswers(agent: string, after: number, through: number): Delivery[] {
    return this.store
      .sql<Delivery>(
        `${SELECT} INDEXED BY deliveries_answers
         WHERE answer AND agent = ? AND position > ? AND position <= ? ORDER BY position LIMIT 32`,
      )
      .all(agent, after, through);
  }

  /** The messages, of those from `first` to `last`, that someone has yet to acknowledge. */
  messagesBetween(first: number, last: number): Set<number> {
    const rows = this.store.sql<number>(
      "SELECT message FROM deliveries WHERE message BETWEEN ? AND ?",
    );
    return new Set(rows.pluck().all(first, last));
  }

  add(tx: Transaction, delivery: Delivery, committed?: () => void): void {
    const { agent, rank, position, message, session, account, bytes, answer, droppable } = delivery;
    this.settle();
    tx.sql("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)").run(
      agent,
      rank,
      position,
      message,
      session,
      account,
      bytes,
      answer,
      droppable,
    );
    this.tally(delivery, 1, bytes);
    tx.afterCommit(committed, () => this.stale.add(agent));
  }

  /** Takes deliveries of one agent and one priority. Some may be gone already. */
  remove(tx: Transaction, deliveries: Delivery[]): void {
    const [first] = deliveries;
    if (!first) return;
    this.settle();
    const remove = tx.sql(
      `DELETE FROM deliveries WHERE agent = ? AND rank = ?
       AND position IN (SELECT value FROM json_each(?))`,
    );
    const removeAll = (some: Delivery[]) => {
      const positions = JSON.stringify(some.map(({ position }) => position));
      const { changes } = remove.run(first.agent, first.rank, positions);
      if (changes === some.length) for (const one of some) this.tally(one, -1, -one.bytes);
      else if (changes > 0) this.stale.add(first.agent);
    };
    removeAll(deliveries.filter(({ droppable }) => !droppable));
    // One by one, because any of these may have been dropped since it was sent.
    for (const one of deliveries) if (one.droppable) removeAll([one]);
    tx.afterCommit(undefined, () => this.stale.add(first.agent));
  }

  dropOldest(tx: Transaction, { agent, account }: PileKey): void {
    const oldest = this.store.sql<Delivery>(
      `${SELECT} INDEXED BY deliveries_droppable WHERE droppable AND agent = ? AND account = ?
       ORDER BY position LIMIT 1`,
    );
    this.remove(tx, oldest.all(agent, account));
  }

  /** Removes all that waits for an agent, or all from one session. */
  removeFor(tx: Transaction, agent: string, session: string | null = null): void {
    tx.sql("DELETE FROM deliveries WHERE agent = ? AND session = coalesce(?, session)").run(
      agent,
      session,
    );
    this.stale.add(agent);
    tx.afterCommit(undefined, () => this.stale.add(agent));
  }

  private settle(): void {
    if (this.changedOutside) this.findStale();
    if (this.stale.size === 0) return;
    for (const agent of this.stale) this.recount(agent);
    this.stale.clear();
  }

  /** Another process only ever removes rows, so a count shows it. Counting is quicker than adding up. */
  private findStale(): void {
    const { store } = this;
    if (store.sql<number>("SELECT count(*) FROM deliveries").pluck().get() !== this.total.count) {
      const rows = store.sql<[string, number]>(
        "SELECT agent, count(*) FROM deliveries GROUP BY agent",
      );
      const counts = new Map(rows.raw().all());
      for (const agent of [...counts.keys(), ...this.piles.keys()]) {
        if ((counts.get(agent) ?? 0) !== this.counted(agent)) this.stale.add(agent);
      }
    }
    this.changedOutside = false;
  }

  private recount(agent: string): void {
    const sums = this.store
      .sql<PileKey & { count: number; bytes: number }>(
        `SELECT agent, account, droppable, count(*) AS count, sum(bytes) AS bytes FROM deliveries
         WHERE agent = ? GROUP BY account, droppable`,
      )
      .all(agent);
    for (const pile of this.piles.get(agent)?.values() ?? [])
      this.change(pile, -pile.count, -pile.bytes);
    for (const sum of sums) this.tally(sum, sum.count, sum.bytes);
  }

  private counted(agent: string): number {
    return [...(this.piles.get(agent)?.values() ?? [])].reduce((sum, { count }) => sum + count, 0);
  }

  private tally(key: PileKey, count: number, bytes: number): void {
    this.change(this.pileOf(key), count, bytes);
  }

  private change(pile: Pile, count: number, bytes: number): void {
    pile.count += count;
    pile.bytes += bytes;
    pile.allowance.bytes += bytes;
    this.total.count += count;
    this.total.bytes += bytes;
  }

  /** An agent's mail to others, its own answers and the notices that it causes have an allowance each. */
  private pileOf({ agent, account, droppable }: PileKey): Pile {
    const key = droppable ? `/${account}` : account;
    const known = this.piles.get(agent)?.get(key);
    if (known) return known;
    const sort = !droppable ? "mail" : agent === account ? "answers" : "notices";
    const allowance = this.allowances.get(`${sort}/${account}`) ?? { bytes: 0 };
    const pile = { count: 0, bytes: 0, allowance };
    this.allowances.set(`${sort}/${account}`, allowance);
    this.piles.set(agent, (this.piles.get(agent) ?? new Map()).set(key, pile));
    return pile;
  }
}

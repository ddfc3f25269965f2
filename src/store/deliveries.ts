import { columnsOf, type Delivery, RecentDeliveries } from "./recent-deliveries.js";
import type { Store, Transaction } from "./store.js";

export type { Delivery };

export type PileKey = Pick<Delivery, "agent" | "account" | "droppable">;

/** What waits for one agent on one account, of the droppable sort or of the other. */
export interface Pile {
  count: number;
  bytes: number;
  /** The bytes of all piles that share an allowance with this one. */
  allowance: { bytes: number };
}

const SELECT = "SELECT * FROM deliveries";
const PAGE = 32;
/** Moving this many into the table takes a few milliseconds. */
const MOST_RECENT = 2048;

/**
 * All that waits for an acknowledgement, with running totals, so that a limit costs a message no
 * query. A delivery begins among the recent ones, and moves to the table if it has to wait. So the
 * table's positions all come before the recent ones'.
 */
export class Deliveries {
  private readonly piles = new Map<string, Map<string, Pile>>();
  private readonly allowances = new Map<string, Pile["allowance"]>();
  private readonly total = { count: 0, bytes: 0 };
  /** The agents whose piles must be added up again before they are next used. */
  private readonly stale = new Set<string>();
  private changedOutside = true;
  private readonly recent: RecentDeliveries;
  /** The newest position when acknowledged deliveries were last removed. */
  private seenThrough = 0;

  constructor(private readonly store: Store) {
    this.recent = new RecentDeliveries(store);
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
    const last = this.store.sql<number>("SELECT max(position) FROM deliveries").pluck().get();
    return this.recent.all.at(-1)?.position ?? last ?? 0;
  }

  /** The next few of one priority, in order. */
  next(agent: string, rank: number, after: number, through: number): Delivery[] {
    const rows = this.store
      .sql<Delivery>(
        `${SELECT} WHERE agent = ? AND rank = ? AND position > ? AND position <= ?
         ORDER BY position LIMIT ${PAGE}`,
      )
      .all(agent, rank, after, through);
    if (rows.length > 0) return rows;
    return this.recentFor(agent, after, through).filter((one) => one.rank === rank);
  }

  /** The next few answers, of any priority. */
  nextAnswers(agent: string, after: number, through: number): Delivery[] {
    const rows = this.store
      .sql<Delivery>(
        `${SELECT} INDEXED BY deliveries_answers
         WHERE answer AND agent = ? AND position > ? AND position <= ? ORDER BY position LIMIT ${PAGE}`,
      )
      .all(agent, after, through);
    if (rows.length > 0) return rows;
    return this.recentFor(agent, after, through).filter(({ answer }) => answer);
  }

  /** The messages, of those from `first` to `last`, that someone has yet to acknowledge. */
  messagesBetween(first: number, last: number): Set<number> {
    const rows = this.store.sql<number>(
      "SELECT message FROM deliveries WHERE message BETWEEN ? AND ?",
    );
    const recent = this.recent.all.map(({ message }) => message);
    return new Set([
      ...rows.pluck().all(first, last),
      ...recent.filter((message) => message >= first && message <= last),
    ]);
  }

  add(tx: Transaction, delivery: Delivery, committed?: () => void): void {
    this.settle();
    if (this.recent.all.length >= MOST_RECENT) this.moveAllToTable(tx);
    this.recent.add(tx, delivery);
    this.tally(delivery, 1, delivery.bytes);
    tx.afterCommit(committed, () => this.stale.add(delivery.agent));
  }

  /** Some may be gone already. A recent delivery that outlasts two calls moves to the table. */
  remove(tx: Transaction, deliveries: Delivery[]): void {
    this.settle();
    tx.onUndo(() => {
      for (const { agent } of deliveries) this.stale.add(agent);
    });
    const going = new Map(deliveries.map((one) => [one.position, one]));
    const recent = this.recent.all;
    const kept: Delivery[] = [];
    for (const one of recent) {
      if (going.delete(one.position)) this.tally(one, -1, -one.bytes);
      else if (one.position <= this.seenThrough) this.insert(tx, one);
      else kept.push(one);
    }
    this.seenThrough = recent.at(-1)?.position ?? 0;
    if (kept.length < recent.length) this.recent.keepOnly(tx, kept);
    for (const one of going.values()) this.delete(tx, one);
  }

  dropOldest(tx: Transaction, { agent, account }: PileKey): void {
    const select = () =>
      this.store
        .sql<Delivery>(
          `${SELECT} INDEXED BY deliveries_droppable WHERE droppable AND agent = ? AND account = ?
           ORDER BY position LIMIT 1`,
        )
        .get(agent, account);
    this.settle();
    let oldest = select();
    if (!oldest) {
      this.moveAllToTable(tx);
      oldest = select();
    }
    if (oldest) this.delete(tx, oldest);
    tx.onUndo(() => this.stale.add(agent));
  }

  /** Removes all that waits for an agent, or all from one session. */
  removeFor(tx: Transaction, agent: string, session: string | null = null): void {
    this.moveAllToTable(tx);
    tx.sql("DELETE FROM deliveries WHERE agent = ? AND session = coalesce(?, session)").run(
      agent,
      session,
    );
    this.stale.add(agent);
    tx.onUndo(() => this.stale.add(agent));
  }

  private recentFor(agent: string, after: number, through: number): Delivery[] {
    return this.recent.all.filter(
      (one) => one.position > after && one.position <= through && one.agent === agent,
    );
  }

  private moveAllToTable(tx: Transaction): void {
    for (const one of this.recent.all) this.insert(tx, one);
    this.recent.keepOnly(tx, []);
  }

  private insert(tx: Transaction, delivery: Delivery): void {
    tx.sql("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)").run(...columnsOf(delivery));
  }

  private delete(tx: Transaction, delivery: Delivery): void {
    const { changes } = tx
      .sql("DELETE FROM deliveries WHERE agent = ? AND rank = ? AND position = ?")
      .run(delivery.agent, delivery.rank, delivery.position);
    if (changes > 0) this.tally(delivery, -1, -delivery.bytes);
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
    const inTable = store.sql<number>("SELECT count(*) FROM deliveries").pluck().get() ?? 0;
    if (inTable + this.recent.all.length !== this.total.count) {
      const rows = store.sql<[string, number]>(
        "SELECT agent, count(*) FROM deliveries GROUP BY agent",
      );
      const counts = new Map(rows.raw().all());
      for (const { agent } of this.recent.all) counts.set(agent, (counts.get(agent) ?? 0) + 1);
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
    const recent = this.recent.all.filter((one) => one.agent === agent);
    for (const pile of this.piles.get(agent)?.values() ?? [])
      this.change(pile, -pile.count, -pile.bytes);
    for (const sum of sums) this.tally(sum, sum.count, sum.bytes);
    for (const one of recent) this.tally(one, 1, one.bytes);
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

import { EventEmitter } from "node:events";
import type { Records } from "../identity/records.js";
import { priorities } from "../protocol/envelope.js";
import { Refusal } from "../protocol/problem.js";
import { LEAST_SHARE } from "../store/budgets.js";
import type { Delivery, Pile, PileKey } from "../store/deliveries.js";
import { isStoreError, type Transaction } from "../store/store.js";
import { Line, type LineSource, type Outlet } from "./line.js";
import type { Message } from "./message.js";
import type { MessageLog } from "./message-log.js";
import type { Pacer } from "./pacer.js";
import { RateLimiter } from "./rate-limiter.js";

/** Acknowledgements are cleared in bulk. One lost to a crash only repeats a delivery. */
const CLEAR_AFTER_MS = 50;
/** This much may always be on its way to an agent that is connected, however small the budget. */
const LEAST_SHARE_ONLINE = 8 * 1024 * 1024;

export interface Mail {
  message: Message;
  payload: Buffer;
  /** The agent whose share it counts against. */
  account: string;
  /** An answer, a notice or a broadcast, which is never refused for want of room. */
  droppable: boolean;
}

/**
 * Mail for remote agents: stored first, then delivered at least once. Each sender has its own pile
 * in each mailbox, so that nobody's traffic takes the room of another's.
 */
export class Mailboxes extends EventEmitter<{ presence: []; fault: [unknown] }> {
  /** An agent's open outlets, oldest first. The newest one gets the mail. */
  private readonly outlets = new Map<string, Outlet[]>();
  private readonly lines = new Map<string, Line>();
  /** The deliveries to clear. */
  private readonly acknowledged: Delivery[] = [];
  private readonly dropRecords: RateLimiter;
  private readonly source: LineSource;
  private lastPosition: number;
  private committedPosition: number;

  /** `limit` is the most messages in one pile. */
  constructor(
    private readonly records: Pick<Records, "store" | "deliveries" | "budgets" | "audit" | "clock">,
    log: Pick<MessageLog, "payloadOf">,
    pacer: Pick<Pacer, "run">,
    private readonly limit: number,
  ) {
    super();
    const { deliveries, clock } = records;
    this.lastPosition = this.committedPosition = deliveries.lastPosition();
    this.dropRecords = new RateLimiter(clock, 1 / 60);
    this.source = {
      deliveries,
      committedPosition: () => this.committedPosition,
      payloadOf: (message) => log.payloadOf(message),
      acknowledged: (delivery) => this.acknowledge(delivery),
      paced: (work) => pacer.run(work),
      guarded: (read) => this.guarded(read),
    };
    // The first reading adds the totals up, which must not wait until the robot moves.
    void deliveries.bytes;
  }

  isOnline(agent: string): boolean {
    return this.lines.has(agent);
  }

  waitingFor(agent: string): number {
    return this.records.deliveries.countFor(agent);
  }

  /** Returns the function that closes the outlet. */
  open(agent: string, outlet: Outlet): () => void {
    this.connect(agent, [...(this.outlets.get(agent) ?? []), outlet]);
    return () => this.connect(agent, this.outlets.get(agent)?.filter((o) => o !== outlet) ?? []);
  }

  /** Refuses one more message from `sender` to `agent`, if too much of its mail waits already. */
  requireRoom(sender: string, agent: string): void {
    const key = { agent, account: sender, droppable: 0 };
    const pile = this.records.deliveries.pile(key);
    if (pile.count >= this.limit) {
      throw new Refusal("unavailable", `${this.limit} of your messages wait for ${agent}`);
    }
    if (this.isOverShare(agent, pile)) {
      throw new Refusal(
        "unavailable",
        "your undelivered mail fills your share of retention.megabytes",
      );
    }
  }

  post(tx: Transaction, agent: string, mail: Mail): void {
    const { message, payload, account } = mail;
    const delivery: Delivery = {
      agent,
      rank: priorities.indexOf(message.priority ?? "normal"),
      position: ++this.lastPosition,
      message: message.seq,
      session: message.session,
      account,
      bytes: payload.length,
      // A refusal must also arrive before the acknowledgement of what it refuses.
      answer: message.replyTo !== undefined || message.from === "gateway" ? 1 : 0,
      droppable: mail.droppable ? 1 : 0,
    };
    if (mail.droppable) this.makeRoom(tx, delivery);
    this.records.deliveries.add(tx, delivery, () => {
      this.committedPosition = delivery.position;
      this.lines.get(agent)?.offer(delivery, payload);
    });
  }

  /** For an answer that is not stored. False if the agent is not there, or is not reading. */
  sendUnstored(agent: string, payload: Buffer, session: string): boolean {
    return this.lines.get(agent)?.sendUnstored(payload, session) ?? false;
  }

  clearAcknowledged(): void {
    const { store, deliveries } = this.records;
    const acknowledged = this.acknowledged.splice(0);
    if (acknowledged.length === 0) return;
    store.writeEventually((tx) => {
      deliveries.remove(tx, acknowledged);
      for (const delivery of acknowledged) this.lines.get(delivery.agent)?.forget(delivery);
    });
  }

  private isOverShare(agent: string, { bytes, allowance }: Pile): boolean {
    const { deliveries, budgets } = this.records;
    if (bytes <= LEAST_SHARE || (bytes <= LEAST_SHARE_ONLINE && this.isOnline(agent))) return false;
    return !budgets.leavesRoom("mail", allowance.bytes, deliveries.bytes);
  }

  /** A few at a time, so that a pile which is far over its limit shrinks without a long pause. */
  private makeRoom(tx: Transaction, key: PileKey): void {
    const { deliveries, audit } = this.records;
    const MOST_AT_ONCE = 1000;
    let dropped = 0;
    for (; dropped < MOST_AT_ONCE; dropped++) {
      const pile = deliveries.pile(key);
      if (pile.count < this.limit && !this.isOverShare(key.agent, pile)) break;
      deliveries.dropOldest(tx, key);
    }
    if (dropped > 0 && this.dropRecords.allows(key.agent)) {
      audit.record("mail.dropped", key.account, { to: key.agent });
    }
  }

  private acknowledge(delivery: Delivery): void {
    if (this.acknowledged.push(delivery) === 1)
      setTimeout(() => this.clearAcknowledged(), CLEAR_AFTER_MS).unref();
  }

  private connect(agent: string, outlets: Outlet[]): void {
    const outlet = outlets.at(-1);
    if (outlet) this.outlets.set(agent, outlets);
    else this.outlets.delete(agent);
    if (outlet === this.lines.get(agent)?.outlet) return;
    this.lines.get(agent)?.close();
    this.lines.delete(agent);
    if (outlet) {
      this.clearAcknowledged();
      const line = new Line(agent, outlet, this.source);
      this.lines.set(agent, line);
      line.catchUp();
    }
    this.emit("presence");
  }

  /** A page of the database that cannot be read holds up one agent's mail, not the hub. */
  private guarded(read: () => void): void {
    try {
      if (this.records.store.db.open) read();
    } catch (error) {
      if (!isStoreError(error)) throw error;
      this.emit("fault", error);
    }
  }
}

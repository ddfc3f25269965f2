import { priorities } from "../protocol/envelope.js";
import type { Deliveries, Delivery } from "../store/deliveries.js";

/**
 * How much may be unacknowledged on one connection. The rest waits in the store, not in memory. An
 * agent that leaves its mail unacknowledged must still get its answers, so they have more room, and
 * those to what it asks now have the most.
 */
const WINDOWS = {
  mail: { count: 512, bytes: 4 * 1024 * 1024 },
  storedAnswers: { count: 1024, bytes: 8 * 1024 * 1024 },
  freshAnswers: { count: 16_384, bytes: 16 * 1024 * 1024 },
};

/** One way to reach a remote agent: a connection, or a link through the bridge. */
export interface Outlet {
  /** Until `delivered` is called, the message stays in the store and is sent to the next outlet. */
  send(payload: Buffer, session: string, delivered: () => void): void;
}

/** What a line needs of the mailboxes. */
export interface LineSource {
  deliveries: Pick<Deliveries, "next" | "nextAnswers">;
  /** Nothing past this position is on disk yet. */
  committedPosition(): number;
  /** Undefined if the message is damaged. */
  payloadOf(message: number): Buffer | undefined;
  acknowledged(delivery: Delivery): void;
  /** Runs `work` now if the hub has time, and else in a later turn. */
  paced(work: () => void): void;
  /** Runs `read`, and reports it if the store fails. */
  guarded(read: () => void): void;
}

/** Feeds one agent's mail to one outlet, by priority and in order, as fast as it is acknowledged. */
export class Line {
  private readonly inFlight = { count: 0, bytes: 0 };
  /** The store holds mail that the outlet has not been sent, and perhaps answers among it. */
  private behind = true;
  private answersBehind = true;
  /** The last position that was sent in its turn, for each priority. */
  private readonly sent = priorities.map(() => 0);
  /** The answers that were sent ahead of their turn, and how far the search for more has come. */
  private readonly ahead = new Set<number>();
  private answersSearched = 0;
  private scheduled = false;
  private closed = false;

  constructor(
    private readonly agent: string,
    readonly outlet: Outlet,
    private readonly source: LineSource,
  ) {}

  /** Takes a delivery that has just been stored. */
  offer(delivery: Delivery, payload: Buffer): void {
    this.behind ||= !this.hasRoom("mail");
    if (!this.behind) this.sent[delivery.rank] = delivery.position;
    else if (delivery.answer && this.hasRoom("freshAnswers")) this.ahead.add(delivery.position);
    else {
      this.answersBehind ||= delivery.answer === 1;
      return;
    }
    this.transmit(payload, delivery.session, delivery);
  }

  /** False if the agent is not reading. */
  sendUnstored(payload: Buffer, session: string): boolean {
    const hasRoom = this.hasRoom("freshAnswers");
    if (hasRoom) this.transmit(payload, session);
    return hasRoom;
  }

  /** For a delivery that has left the store. */
  forget({ position }: Delivery): void {
    this.ahead.delete(position);
  }

  /** Filling a window opens hundreds of messages, so agents that connect together take turns. */
  catchUp(): void {
    this.scheduled = true;
    this.source.paced(() => {
      this.scheduled = false;
      if (!this.closed && this.behind) this.source.guarded(() => this.sendWhatFits());
    });
  }

  close(): void {
    this.closed = true;
  }

  private sendWhatFits(): void {
    if (this.sendInTurn()) {
      this.behind = this.answersBehind = false;
      this.ahead.clear();
    } else if (this.answersBehind) this.answersBehind = !this.sendAnswers();
  }

  /** Returns whether all has been sent. */
  private sendInTurn(): boolean {
    const { agent, source, sent } = this;
    for (const rank of priorities.keys()) {
      for (;;) {
        if (!this.hasRoom("mail")) return false;
        const next = source.deliveries.next(
          agent,
          rank,
          sent[rank] ?? 0,
          source.committedPosition(),
        );
        if (next.length === 0) break;
        for (const delivery of next) {
          if (!this.hasRoom("mail")) return false;
          if (!this.ahead.has(delivery.position)) this.sendStored(delivery);
          sent[rank] = delivery.position;
        }
      }
    }
    return true;
  }

  /** Returns whether every answer has been sent. */
  private sendAnswers(): boolean {
    const { agent, source } = this;
    while (this.hasRoom("storedAnswers")) {
      const next = source.deliveries.nextAnswers(
        agent,
        this.answersSearched,
        source.committedPosition(),
      );
      if (next.length === 0) return true;
      for (const delivery of next) {
        const { rank, position } = delivery;
        if (!this.hasRoom("storedAnswers")) return false;
        if (position > (this.sent[rank] ?? 0) && !this.ahead.has(position)) {
          this.sendStored(delivery);
          this.ahead.add(position);
        }
        this.answersSearched = position;
      }
    }
    return false;
  }

  private sendStored(delivery: Delivery): void {
    const payload = this.source.payloadOf(delivery.message);
    if (payload) this.transmit(payload, delivery.session, delivery);
    else this.source.acknowledged(delivery);
  }

  private transmit(payload: Buffer, session: string, delivery?: Delivery): void {
    const { inFlight } = this;
    const bytes = payload.length;
    inFlight.count++;
    inFlight.bytes += bytes;
    this.outlet.send(payload, session, () => {
      inFlight.count--;
      inFlight.bytes -= bytes;
      if (delivery) this.source.acknowledged(delivery);
      if (this.behind) this.catchUpSoon();
    });
  }

  /** Deferred, so that a burst of acknowledgements costs one query, and nothing re-enters `catchUp`. */
  private catchUpSoon(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => this.catchUp());
  }

  private hasRoom(window: keyof typeof WINDOWS): boolean {
    const { count, bytes } = WINDOWS[window];
    return this.inFlight.count < count && this.inFlight.bytes < bytes;
  }
}

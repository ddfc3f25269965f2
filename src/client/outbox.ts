import { Refusal } from "../protocol/problem.js";
import type { Transport } from "./transport.js";

const WINDOW = 256;
const WINDOW_BYTES = 4 * 1024 * 1024;
const MAX_WAITING = 100_000;
/** The gateway's allowance is full again after this long. */
const RATE_PAUSE_MS = 1000;

export interface Letter {
  id: string;
  session: string;
  payload: Buffer;
  /** A stop goes ahead of everything that waits. */
  urgent: boolean;
  stored(): void;
  failed(error: unknown): void;
}

/** Holds each message until the gateway has stored it, and sends it again when it must. */
export class Outbox {
  private transport: Transport | undefined;
  private waiting: Letter[] = [];
  /** By id, which is all that a refusal names. Each attempt is an object of its own. */
  private readonly inFlight = new Map<string, { letter: Letter }>();
  private inFlightBytes = 0;
  private turnedAway: Letter[] = [];
  private pause: NodeJS.Timeout | undefined;

  add(letter: Letter): void {
    if (letter.urgent) this.waiting.unshift(letter);
    else if (this.waiting.length < MAX_WAITING) this.waiting.push(letter);
    else throw new Refusal("unavailable", `${MAX_WAITING} messages are waiting to be sent`);
    this.pump();
  }

  /** Takes back what has not been stored, so that it is not sent, or not sent again. */
  withdraw(id: string): void {
    this.land(id);
    this.waiting = this.waiting.filter((letter) => letter.id !== id);
    this.turnedAway = this.turnedAway.filter((letter) => letter.id !== id);
  }

  /** Undefined when the route is down. */
  use(transport: Transport | undefined): void {
    this.transport = transport;
    this.requeue(this.recall());
  }

  /** For an error, which comes ahead of the acknowledgement. False if no letter has that id. */
  refuse(id: string, why: Refusal): boolean {
    const letter = this.land(id);
    if (!letter) return false;
    if (why.code === "rate_limited") {
      this.turnedAway.push(letter);
      this.pause ??= setTimeout(() => this.resume(), RATE_PAUSE_MS);
    } else letter.failed(why);
    this.pump();
    return true;
  }

  fail(error: unknown): void {
    clearTimeout(this.pause);
    this.transport = undefined;
    for (const letter of [...this.recall(), ...this.waiting.splice(0)]) letter.failed(error);
  }

  private recall(): Letter[] {
    const unanswered = [...this.inFlight.keys()].flatMap((id) => this.land(id) ?? []);
    return [...this.turnedAway.splice(0), ...unanswered];
  }

  private resume(): void {
    this.pause = undefined;
    this.requeue(this.turnedAway.splice(0));
  }

  private requeue(letters: Letter[]): void {
    this.waiting = [...letters, ...this.waiting];
    this.waiting.sort((a, b) => Number(b.urgent) - Number(a.urgent));
    this.pump();
  }

  private land(id: string): Letter | undefined {
    const letter = this.inFlight.get(id)?.letter;
    this.inFlight.delete(id);
    this.inFlightBytes -= letter?.payload.length ?? 0;
    return letter;
  }

  private hasRoomFor({ id, urgent }: Letter): boolean {
    if (this.inFlight.has(id)) return false;
    const full = this.inFlight.size >= WINDOW || this.inFlightBytes >= WINDOW_BYTES;
    return urgent || !(full || this.pause);
  }

  private pump(): void {
    while (this.transport && this.waiting[0] && this.hasRoomFor(this.waiting[0])) {
      const letter = this.waiting.shift() as Letter;
      const attempt = { letter };
      this.inFlight.set(letter.id, attempt);
      this.inFlightBytes += letter.payload.length;
      this.transport.send(letter.session, letter.payload, () => {
        if (this.inFlight.get(letter.id) !== attempt) return;
        this.land(letter.id)?.stored();
        this.pump();
      });
    }
  }
}

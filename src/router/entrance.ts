import { isDeepStrictEqual } from "node:util";
import { decodeJson, type Envelope, isRequest, parseEnvelope } from "../protocol/envelope.js";
import { refused } from "../protocol/plan.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import { looksLikeStop } from "../protocol/stop.js";
import { isStoreError, type Transaction } from "../store/store.js";
import { causeOf } from "./causes.js";
import type { Message } from "./message.js";
import { RateLimiter } from "./rate-limiter.js";
import { gatewayFinal, type Router } from "./router.js";
import { isStop, isWellFormedStop } from "./stops.js";
import { Throttle } from "./throttle.js";

const BULK_BYTES = 8 * 1024;

type About = Partial<Pick<Envelope, "session" | "replyTo">>;

/** Called once a message is stored or refused. With an error it was neither, and must be sent again. */
type Settled = (error?: unknown) => void;

/** A payload as far as it could be read. */
interface Arrival {
  value?: unknown;
  outcome: Envelope | Refusal;
}

/** Where everything from a remote agent comes in, whatever carried it. */
export class Entrance {
  private readonly throttle: Throttle;
  private readonly floodRecords: RateLimiter;

  constructor(
    private readonly router: Router,
    private readonly options: { messagesPerSecond: number; stop: (by: string) => void },
  ) {
    this.throttle = new Throttle(router.records.clock, options.messagesPerSecond, router.pacer);
    this.floodRecords = new RateLimiter(router.records.clock, 1);
  }

  /**
   * Takes a payload from an authenticated agent. `settled` says when to acknowledge it. Returns true
   * if it waits, for its rate or a busy hub: the carrier must read on meanwhile, since a stop may follow.
   * With `mayWait` false it is refused instead, for a caller who is there to hear that.
   */
  receive(agent: string, payload: Uint8Array, settled: Settled, mayWait = true): boolean {
    const mustYield = mayWait && !this.router.pacer.isFree;
    // Parsing is work too, and in one turn each socket can bring megabytes.
    if (mustYield && isBulk(payload)) {
      const take = () => {
        const arrival = read(agent, payload);
        if (this.isStop(agent, payload, arrival)) this.stop(agent, arrival, settled);
        else this.store(agent, arrival, settled);
      };
      if (this.hold(agent, payload.length, take, settled)) return true;
    }
    const arrival = read(agent, payload);
    if (this.isStop(agent, payload, arrival)) {
      this.stop(agent, arrival, settled);
      return false;
    }
    return this.admit(agent, arrival, settled, mayWait ? payload.length : undefined);
  }

  /** As `receive`, for a refusal that the carrier makes, such as a publish on another's topic. */
  refuse(agent: string, why: Refusal, settled: Settled): boolean {
    return this.admit(agent, { outcome: why }, settled, 0);
  }

  close(): void {
    this.throttle.close();
  }

  private isStop(agent: string, payload: Uint8Array, { value }: Arrival): boolean {
    if (value === undefined) return looksLikeStop(payload);
    return isStop(agent, value, this.router.records.roles);
  }

  /** Only a message whose size is given may wait. */
  private admit(agent: string, arrival: Arrival, settled: Settled, bytes?: number): boolean {
    const take = () => this.store(agent, arrival, settled);
    const mustYield = bytes !== undefined && !this.router.pacer.isFree;
    if (!mustYield && this.throttle.allows(agent)) {
      take();
      return false;
    }
    const waits = bytes !== undefined && this.hold(agent, bytes, take, settled);
    if (!waits) this.turnAway(agent, arrival, settled);
    return waits;
  }

  /** False if too much waits already. */
  private hold(agent: string, bytes: number, take: () => void, settled: Settled): boolean {
    const { roles } = this.router.records;
    const secretHash = roles.secretHashOf(agent);
    return this.throttle.hold(agent, bytes, () => {
      if (roles.secretHashOf(agent) === secretHash) take();
      else settled(new Refusal("not_permitted", "the password was revoked or rotated"));
    });
  }

  private store(agent: string, { value, outcome }: Arrival, settled: Settled): void {
    const { router } = this;
    try {
      try {
        if (outcome instanceof Error) throw outcome;
        router.write((tx) => this.accept(tx, outcome), "writeAfterChecks");
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const about = aboutOf(value);
        router.write((tx) => {
          router.records.audit.record("message.refused", agent, {
            id: about.replyTo,
            code: error.code,
          });
          router.sendError(tx, agent, error, about);
        });
      }
    } catch (error) {
      if (!isStoreError(error)) router.emit("fault", agent, error);
      settled(error);
      return;
    }
    router.records.store.afterCommit(settled, settled);
  }

  private accept(tx: Transaction, envelope: Envelope): void {
    const { log, records } = this.router;
    const sender = records.roles.get(envelope.from);
    if (!sender) throw new Refusal("not_permitted", `${envelope.from} is revoked`);
    if (this.router.spentIds.has(envelope)) throw noLongerKept(envelope);
    const earlier = log.sent(envelope.from, envelope.id);
    if (earlier && this.repeats(envelope, earlier)) {
      const answer = this.answerToResend(earlier);
      if (!answer && this.wasAnswered(earlier)) throw noLongerKept(envelope);
      if (answer && records.sessions.admits(answer.session, sender.id))
        this.router.deliver(tx, answer);
      return;
    }
    this.router.route(tx, sender, envelope, causeOf(this.router, sender, envelope));
  }

  /** A request to a part of the hub is open until it has had its final. */
  private wasAnswered(request: Message): boolean {
    const { records, requests } = this.router;
    const isService = records.roles.get(request.recipient)?.type === "service";
    return isService && isRequest(request) && !requests.isOpen(request.seq);
  }

  private answerToResend(message: Message): Message | undefined {
    const isService = this.router.records.roles.get(message.recipient)?.type === "service";
    return isService || isRequest(message) ? this.router.log.finalAnswerTo(message) : undefined;
  }

  /** False for a later version of a draft. Any other second use of an id is refused. */
  private repeats(envelope: Envelope, earlier: Message): boolean {
    const [version, stored] = [envelope.version ?? 1, earlier.version ?? 1];
    const refuse = (cause: string) =>
      new Refusal("invalid_envelope", `id: "${envelope.id}" ${cause}`);
    if (version < stored) throw refuse(`is at version ${stored} already`);
    if (version > stored && earlier.status === "final") throw refuse("is final already");
    if (version > stored) return false;
    if (!sameContent(envelope, earlier)) throw refuse("was already used for other content");
    return true;
  }

  /**
   * A stop latches each time that it comes, before the store is read and before anything can refuse
   * it. A needless stop after a resend is the lesser harm. One that cannot go the way of other
   * requests is answered from here.
   */
  private stop(agent: string, { value, outcome }: Arrival, settled: Settled): void {
    const { router } = this;
    this.options.stop(agent);
    const answer = () => {
      this.sendUnstored(agent, "tool.result", { outcome: "succeeded" }, aboutOf(value));
      settled();
    };
    const route = (tx: Transaction, envelope: Envelope) => {
      if (router.log.sent(agent, envelope.id)) return false;
      this.accept(tx, envelope);
      return true;
    };
    let routed = false;
    try {
      if (!(outcome instanceof Error) && isWellFormedStop(outcome) && this.throttle.allows(agent)) {
        routed = router.write((tx) => route(tx, outcome));
      }
    } catch (error) {
      if (!(error instanceof Refusal || isStoreError(error))) router.emit("fault", agent, error);
    }
    router.records.store.afterCommit(routed ? settled : answer, answer);
  }

  /**
   * The answer is not stored, or a flood would cost as much as the traffic that it displaces. If the
   * agent is not there to hear it, the message gets no acknowledgement.
   */
  private turnAway(agent: string, { value }: Arrival, settled: Settled): void {
    const { store, audit } = this.router.records;
    const why = new Refusal("rate_limited", `over ${this.throttle.perSecond} messages a second`);
    if (this.floodRecords.allows(agent)) audit.record("message.refused", agent, { code: why.code });
    if (this.sendUnstored(agent, "error", refused(problemOf(why)), aboutOf(value))) {
      store.afterCommit(settled, () => settled());
    } else settled(why);
  }

  private sendUnstored(agent: string, type: "error" | "tool.result", body: unknown, about: About) {
    const { records, diversions, mailboxes } = this.router;
    const envelope = gatewayFinal(agent, type, body, about);
    const diverted = diversions.of(agent, envelope);
    diverted?.(envelope);
    const session = records.sessions.admits(envelope.session, agent) ? envelope.session : "";
    return (
      !!diverted || mailboxes.sendUnstored(agent, Buffer.from(JSON.stringify(envelope)), session)
    );
  }
}

/** Large, and with no sign of a call of `stop`. If it is one after all, it latches when it is read. */
function isBulk({ buffer, byteOffset, length }: Uint8Array): boolean {
  return length > BULK_BYTES && !Buffer.from(buffer, byteOffset, length).includes('"stop"');
}

function noLongerKept({ id }: Envelope): Refusal {
  return new Refusal(
    "expired",
    `id: "${id}" was acted on before, and its answer is no longer kept`,
  );
}

function read(agent: string, payload: Uint8Array): Arrival {
  let value: unknown;
  try {
    value = decodeJson(payload);
    const outcome = parseEnvelope(value);
    if (outcome.from === agent) return { value, outcome };
    throw new Refusal("not_permitted", `from: this connection belongs to ${agent}`);
  } catch (error) {
    return { value, outcome: error as Refusal };
  }
}

/** `sentAt` is left out, because a client may stamp each attempt. */
function sameContent(a: Envelope, b: Envelope): boolean {
  const content = ({ to, session, status, type, body, replyTo, priority = "normal" }: Envelope) =>
    // Through JSON, as the stored one has been: -0 becomes 0.
    JSON.parse(JSON.stringify([to, session, status, type, body, replyTo, priority]));
  return isDeepStrictEqual(content(a), content(b));
}

/** What can be read of an envelope that may be broken, to address the answer. */
function aboutOf(value: unknown): About {
  const { id, session } = (value ?? {}) as Record<string, unknown>;
  const usable = (field: unknown) =>
    typeof field === "string" && field.length > 0 && field.length <= 128 ? field : undefined;
  return { replyTo: usable(id), session: usable(session) };
}

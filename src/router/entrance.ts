import { isDeepStrictEqual } from "node:util";
import type { Role } from "../identity/roles.js";
import { decodeJson, type Envelope, isRequest, parseEnvelope } from "../protocol/envelope.js";
import { refused } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { isStoreError, type Transaction } from "../store/store.js";
import type { Message } from "./message.js";
import { RateLimiter } from "./rate-limiter.js";
import { gatewayFinal, type Router } from "./router.js";

const MOST_STORED_REFUSALS = 10_000;

type About = Partial<Pick<Envelope, "session" | "replyTo">>;

/** Where everything from a remote agent comes in, whatever carried it. */
export class Entrance {
  private readonly rate: RateLimiter;
  private readonly floodRecords: RateLimiter;

  constructor(
    private readonly router: Router,
    private readonly options: { messagesPerSecond: number; stop: (by: string) => void },
  ) {
    this.rate = new RateLimiter(router.records.clock, options.messagesPerSecond);
    this.floodRecords = new RateLimiter(router.records.clock, 1);
  }

  /**
   * Takes a payload from an authenticated agent. `settled` is called once it is stored or refused,
   * which is when to acknowledge it. With an error it was neither, and must be sent again.
   */
  receive(agent: string, payload: Uint8Array, settled: (error?: unknown) => void): void {
    let value: unknown;
    let outcome: Envelope | Refusal;
    try {
      value = decodeJson(payload);
      outcome = parseEnvelope(value);
      if (outcome.from !== agent) {
        throw new Refusal("not_permitted", `from: this connection belongs to ${agent}`);
      }
    } catch (error) {
      outcome = error as Refusal;
    }
    if (!(outcome instanceof Error) && this.isNewStop(outcome)) this.stop(outcome, settled);
    else if (!this.rate.allows(agent)) this.turnAway(agent, value, settled);
    else this.store(agent, outcome, value, settled);
  }

  /** For a refusal that the carrier makes, such as a publish on another agent's topic. */
  refuse(agent: string, why: Refusal, settled: (error?: unknown) => void): void {
    if (this.rate.allows(agent)) this.store(agent, why, undefined, settled);
    else this.turnAway(agent, undefined, settled);
  }

  private store(
    agent: string,
    outcome: Envelope | Refusal,
    value: unknown,
    settled: (error?: unknown) => void,
  ): void {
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
    const earlier = log.sent(envelope.from, envelope.id);
    if (earlier && this.repeats(envelope, earlier)) {
      const answer = isRequest(earlier)
        ? log.finalAnswerTo(earlier)
        : this.serviceAnswerTo(earlier);
      if (answer && records.sessions.admits(answer.session, sender.id))
        this.router.deliver(tx, answer);
      return;
    }
    this.router.route(tx, sender, envelope, this.causeOf(sender, envelope));
  }

  private serviceAnswerTo(message: Message): Message | undefined {
    const answered = this.router.records.roles.get(message.recipient)?.type === "service";
    return answered ? this.router.log.finalAnswerTo(message) : undefined;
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

  private causeOf(sender: Role, envelope: Envelope): Message | undefined {
    const { log } = this.router;
    const { replyTo, session, task } = envelope;
    const answered = replyTo === undefined ? undefined : log.answeredBy(envelope);
    return answered ?? (task === undefined ? undefined : log.lastTo(sender.id, session, task));
  }

  /** A client that sends its stop again after a reconnect must not undo a release since then. */
  private isNewStop(envelope: Envelope): boolean {
    const { type, status, to, body, from, id } = envelope;
    if (type !== "tool.request" || status !== "final" || to !== "gateway") return false;
    if ((body as { tool?: unknown } | null)?.tool !== "stop") return false;
    const earlier = this.router.log.sent(from, id);
    return !earlier || !sameContent(envelope, earlier) || earlier.sentAt !== envelope.sentAt;
  }

  /** A stop acts before anything can refuse it, and is answered even if it cannot be stored. */
  private stop(envelope: Envelope, settled: () => void): void {
    const { from, id, session } = envelope;
    this.options.stop(from);
    const answerUnstored = () => {
      this.sendUnstored(from, "tool.result", { outcome: "succeeded" }, { session, replyTo: id });
      settled();
    };
    try {
      if (!this.rate.allows(from)) throw new Refusal("rate_limited", "over the rate");
      this.router.write((tx) => this.accept(tx, envelope));
      this.router.records.store.afterCommit(settled, answerUnstored);
    } catch {
      answerUnstored();
    }
  }

  /**
   * The answer is not stored if the agent is there to hear it, or a flood would cost as much as the
   * traffic that it displaces. A message that can get no answer at all gets no acknowledgement.
   */
  private turnAway(agent: string, value: unknown, settled: (error?: unknown) => void): void {
    const { store, audit } = this.router.records;
    const code = "rate_limited";
    const reason = `over ${this.rate.perSecond} messages a second`;
    if (this.floodRecords.allows(agent)) audit.record("message.refused", agent, { code });
    if (this.sendUnstored(agent, "error", refused({ code, reason }), aboutOf(value))) {
      // MQTT acknowledgements keep their order, so this one waits for those before it.
      store.afterCommit(settled, () => settled());
    } else if (this.router.mailboxes.waitingFor(agent) < MOST_STORED_REFUSALS) {
      this.store(agent, new Refusal(code, reason), value, settled);
    } else settled(new Refusal(code, reason));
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

import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Config } from "../config/schema.js";
import type { Records } from "../identity/records.js";
import type { Role, RoleInput } from "../identity/roles.js";
import { type DeliveredEnvelope, type Envelope, isRequest } from "../protocol/envelope.js";
import { failed, refused } from "../protocol/plan.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import { isStoreError, type Transaction } from "../store/store.js";
import { Askers } from "./askers.js";
import { Cancellations } from "./cancellations.js";
import { chainOf } from "./chain.js";
import { Diversions } from "./diversions.js";
import { Inbox } from "./inbox.js";
import { LoopGuard } from "./loop-guard.js";
import { Mailboxes } from "./mailboxes.js";
import { type Message, ownTask, type Received } from "./message.js";
import { MessageLog } from "./message-log.js";
import { OpenRequests } from "./open-requests.js";
import { Pacer } from "./pacer.js";
import { type Handler, Port } from "./port.js";
import { type Availability, recipientOf } from "./routes.js";
import { SpentIds } from "./spent-ids.js";
import { Suspensions } from "./suspensions.js";

const NEVER = new AbortController().signal;

interface RouterEvents {
  /** Inside the transaction that stores it. */
  message: [Message];
  /** A hosted agent threw something other than a Refusal. */
  fault: [agent: string, error: unknown];
}

/** Stores each message with its task and chain, and delivers it. Every agent talks through it. */
export class Router extends EventEmitter<RouterEvents> implements Availability {
  readonly log: MessageLog;
  readonly askers: Askers;
  readonly spentIds: SpentIds;
  readonly mailboxes: Mailboxes;
  readonly inbox: Inbox;
  readonly requests: OpenRequests;
  readonly loopGuard: LoopGuard;
  readonly pacer: Pacer;
  readonly cancellations = new Cancellations();
  readonly diversions = new Diversions((agent) => this.isService(agent));
  readonly suspensions: Suspensions;
  private readonly ports = new Map<string, Port>();
  private readonly relays = new Set<string>();
  private readonly remoteLoad = new Map<string, number>();
  /** Deliveries to hosted agents, made when the outermost `write` ends. */
  private readonly due: [Port, Received][] = [];
  private writing = false;

  constructor(
    readonly records: Records,
    limits: Config["limits"],
  ) {
    super();
    this.pacer = new Pacer(records.clock);
    this.log = new MessageLog(records);
    this.askers = new Askers(records, this.log);
    this.spentIds = new SpentIds(records);
    this.mailboxes = new Mailboxes(records, this.log, this.pacer, limits.mailbox);
    this.mailboxes.on("fault", (error) => this.emit("fault", "mailboxes", error));
    this.inbox = new Inbox(records, (change) => this.write(change), limits.inboxItems);
    this.requests = new OpenRequests(records.store);
    this.cancellations.listen((tx, ended) => tx.afterCommit(() => this.requests.cancelAll(ended)));
    this.loopGuard = new LoopGuard(records, limits.exchanges);
    this.suspensions = new Suspensions(this, records, this.loopGuard);
  }

  /** Registers an agent that runs in the hub. A `relay` passes requests on, and their answers back. */
  host(role: RoleInput, handler: Handler, { relay = false } = {}): Port {
    if (relay) this.relays.add(role.id);
    this.records.roles.register(role);
    const port = new Port(role.id, this, handler);
    this.ports.set(role.id, port);
    return port;
  }

  /**
   * Takes up a request that the last run left open, with those of the relays that it came through.
   * It gives nothing if the request served any other hosted agent, which has stopped waiting for it.
   */
  carryOn(seq: number): Received | undefined {
    const request = this.requests.isOpen(seq) ? this.log.get(seq) : undefined;
    if (!request) return undefined;
    const parent = this.log.parentOf(seq);
    if (parent !== undefined && this.requests.isOpen(parent)) {
      const served = this.relays.has(request.from) ? this.carryOn(parent) : undefined;
      if (!served) return undefined;
      this.ports.get(request.from)?.relay(request, served);
    }
    return { ...request, signal: this.requests.watch(request, request.recipient, parent) };
  }

  /** Answers the other requests that the last run left open. Call it once every agent is hosted. */
  recover(): void {
    this.inbox.withdrawTransient();
    const result = failed({ code: "interrupted", reason: "the gateway restarted before it ended" });
    for (const seq of this.requests.abandoned()) {
      const request = this.log.get(seq);
      if (request) new Port(request.recipient, this, () => {}).answer(request, result);
      else this.records.store.writeEventually((tx) => this.requests.close(tx, seq));
    }
  }

  isOnline(agent: string): boolean {
    return this.ports.has(agent) || this.mailboxes.isOnline(agent);
  }

  load(agent: string): number {
    return this.ports.has(agent)
      ? this.requests.countFor(agent)
      : (this.remoteLoad.get(agent) ?? 0);
  }

  /**
   * As `store.write`. Hosted agents get what `change` sent them after it returns and in the same
   * transaction, so a message and the changes of state that it causes are stored together.
   */
  write<T>(change: (tx: Transaction) => T, how: "write" | "writeAfterChecks" = "write"): T {
    const outermost = !this.writing;
    const mark = this.due.length;
    this.writing = true;
    try {
      return this.records.store[how]((tx) => {
        const result = change(tx);
        if (outermost) for (const [port, message] of this.due) this.handOver(port, message);
        return result;
      });
    } catch (error) {
      this.due.length = mark;
      throw error;
    } finally {
      if (outermost) {
        this.writing = false;
        this.due.length = 0;
      }
    }
  }

  /** Stores and delivers an envelope whose sender is known. If it refuses, it has written nothing. */
  route(tx: Transaction, sender: Role, envelope: Envelope, cause: Message | undefined): Message {
    const recipient = recipientOf(envelope, this.records, this);
    if (recipient === "*" && isRequest(envelope)) {
      throw new Refusal("invalid_envelope", "to: a request goes to one agent, not to *");
    }
    if (sender.type !== "service" && recipient !== "*")
      this.mailboxes.requireRoom(sender.id, recipient);
    const task = cause?.task ?? envelope.task ?? ownTask(envelope);
    const delivered = withChain(envelope, task, chainOf(sender, cause));
    const opensTask = !cause && envelope.task === undefined;
    if (!opensTask) this.suspensions.requireOpen(sender, delivered, recipient);
    const [message, payload] = this.store(tx, delivered, recipient, envelope.session, cause);
    if (cause && isRequest(cause) && cause.recipient === sender.id && envelope.status === "final") {
      this.changeLoad(sender.id, -1);
    }
    // An agent in the hub names the cause of all that it sends.
    if (!this.ports.has(recipient)) {
      if (isRequest(message) || sender.type === "service") this.log.remember(message);
      if (!opensTask) this.askers.note(tx, message);
    }
    this.emit("message", message);
    if (opensTask || !this.suspensions.holds(tx, sender, message, cause)) {
      this.deliver(tx, message, payload, cause);
    }
    return message;
  }

  /** Tells an agent what went wrong, even if it is not in the session that it named. */
  sendError(
    tx: Transaction,
    to: string,
    why: Refusal,
    about: Partial<Pick<Envelope, "session" | "replyTo" | "task">>,
  ) {
    const envelope = gatewayFinal(to, "error", refused(problemOf(why)), about);
    const admitted = this.records.sessions.admits(envelope.session, to);
    const [message, payload] = this.store(tx, envelope, to, admitted ? envelope.session : "");
    this.deliverTo(tx, to, message, payload);
  }

  /** Delivers a stored message to its recipient once more. */
  deliver(tx: Transaction, message: Message, payload = payloadOf(message), cause?: Message): void {
    const { recipient, session, from } = message;
    const everyone = () => [...(this.records.sessions.get(session)?.members ?? [])];
    const agents = recipient === "*" ? everyone().filter((agent) => agent !== from) : [recipient];
    for (const agent of agents) this.deliverTo(tx, agent, message, payload, cause);
  }

  private store(
    tx: Transaction,
    envelope: DeliveredEnvelope,
    recipient: string,
    session: string,
    cause?: Message,
  ) {
    const payload = Buffer.from(JSON.stringify(envelope));
    const account = this.accountOf(envelope, recipient);
    const seq = this.log.append(tx, envelope, payload, {
      recipient,
      session,
      parent: cause?.seq,
      account,
    });
    const { id, type, status, from, task } = envelope;
    this.records.audit.record("message", from, { id, to: recipient, session, type, status }, task);
    // Set in place, because a copy is slow on this path.
    const message = envelope as Message;
    message.seq = seq;
    message.recipient = recipient;
    return [message, payload] as const;
  }

  private deliverTo(
    tx: Transaction,
    agent: string,
    message: Message,
    payload: Buffer,
    cause?: Message,
  ): void {
    const port = this.ports.get(agent);
    if (port) {
      const signal = isRequest(message)
        ? this.requests.open(tx, message, agent, cause?.seq)
        : NEVER;
      this.due.push([port, received(message, signal)]);
    } else if (this.records.roles.get(agent)?.type === "remote") {
      const diverted = this.diversions.of(agent, message);
      if (isRequest(message)) this.changeLoad(agent, 1);
      if (diverted) tx.afterCommit(() => diverted(message));
      else {
        const account = this.accountOf(message, agent);
        const droppable = message.recipient === "*" || this.isService(message.from);
        this.mailboxes.post(tx, agent, { message, payload, account, droppable });
      }
    }
  }

  private handOver(port: Port, message: Received): void {
    try {
      this.write((tx) => port.receive(tx, message));
    } catch (error) {
      if (isStoreError(error)) throw error;
      port.reject(message, error);
    }
  }

  /** Whose share a message counts against: the last agent in its chain that is no part of the hub. */
  private accountOf({ from, chain }: DeliveredEnvelope, recipient: string): string {
    if (!this.isService(from)) return from;
    return chain.findLast((agent) => !this.isService(agent)) ?? recipient;
  }

  private isService(agent: string): boolean {
    return agent === "gateway" || this.records.roles.get(agent)?.type === "service";
  }

  private changeLoad(agent: string, change: number): void {
    this.remoteLoad.set(agent, Math.max(0, (this.remoteLoad.get(agent) ?? 0) + change));
  }
}

/** Field by field, because spreading objects of many shapes is slow on this path. */
function withChain(envelope: Envelope, task: string, chain: string[]): DeliveredEnvelope {
  const { id, from, to, session, status, type, body, priority, version, replyTo, sentAt } =
    envelope;
  return {
    id,
    from,
    to,
    session,
    status,
    type,
    body,
    priority,
    version,
    replyTo,
    sentAt,
    task,
    chain,
  };
}

function received(message: Message, signal: AbortSignal): Received {
  const copy = withChain(message, message.task, message.chain) as Received;
  copy.seq = message.seq;
  copy.recipient = message.recipient;
  copy.signal = signal;
  return copy;
}

/** A final from the gateway that follows from no stored message. */
export function gatewayFinal(
  to: string,
  type: "error" | "tool.result",
  body: unknown,
  { session = "", replyTo, task }: Partial<Pick<Envelope, "session" | "replyTo" | "task">>,
): DeliveredEnvelope {
  const id = randomUUID();
  const from = "gateway";
  task ??= ownTask(replyTo === undefined ? { from, id } : { from: to, id: replyTo });
  return { id, from, to, session, status: "final", type, body, replyTo, task, chain: [from] };
}

function payloadOf({ seq: _seq, recipient: _recipient, ...envelope }: Message): Buffer {
  return Buffer.from(JSON.stringify(envelope));
}

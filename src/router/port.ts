import { randomUUID } from "node:crypto";
import type { Records } from "../identity/records.js";
import type { Role } from "../identity/roles.js";
import { type Envelope, isRequest } from "../protocol/envelope.js";
import { failed, type Progress, type Result, refused } from "../protocol/plan.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";
import type { Message, Outgoing, Received } from "./message.js";
import type { MessageLog } from "./message-log.js";
import type { OpenRequests } from "./open-requests.js";

/**
 * Runs inside the transaction that stores the message. If it throws, or its promise rejects, the
 * sender is told why. Before any effect outside the store, it must await `store.committed()`.
 */
export type Handler = (message: Received, tx: Transaction) => void | Promise<void>;

/** What a port needs of the router. */
export interface PortHost {
  records: Pick<Records, "store" | "roles" | "sessions">;
  requests: Pick<OpenRequests, "isOpen" | "close">;
  log: Pick<MessageLog, "is">;
  write<T>(change: (tx: Transaction) => T, how?: "write" | "writeAfterChecks"): T;
  route(tx: Transaction, sender: Role, envelope: Envelope, cause: Message | undefined): Message;
  emit(event: "fault", agent: string, error: unknown): void;
}

interface Waiter {
  /** Set once the request is stored. A hosted agent may answer before that. */
  recipient?: string;
  hear(message: Message): void;
}

/** How an agent in the hub talks: through the router, like any other. */
export class Port {
  private readonly waiters = new Map<string, Waiter>();

  constructor(
    readonly id: string,
    private readonly router: PortHost,
    private readonly handler: Handler,
  ) {}

  send(outgoing: Outgoing): Message {
    const { cause, to, type, body, replyTo, task, sentAt } = outgoing;
    // Field by field, because spreading objects of many shapes is slow on this path.
    const envelope: Envelope = {
      id: outgoing.id ?? randomUUID(),
      from: this.id,
      to,
      session: cause ? cause.session : outgoing.session,
      status: outgoing.status ?? "final",
      type,
      body,
      priority: outgoing.priority ?? cause?.priority,
      replyTo,
      task,
      sentAt,
    };
    const role = this.router.records.roles.get(this.id);
    if (!role) throw new Refusal("not_permitted", `${this.id} is revoked`);
    return this.router.write(
      (tx) => this.router.route(tx, role, envelope, cause),
      "writeAfterChecks",
    );
  }

  /** For news that must not be lost to a full disk. */
  sendEventually(outgoing: Outgoing): void {
    this.eventually(() => this.send(outgoing));
  }

  /** Answers the sender of `cause`, unless that has since left the session. */
  reply(cause: Message, content: Pick<Outgoing, "type" | "body" | "status">): void {
    if (!this.router.records.sessions.admits(cause.session, cause.from)) return;
    this.send({ ...content, to: cause.from, replyTo: cause.id, cause });
  }

  /** A draft for an open request. */
  report(request: Message, progress: Progress | object): void {
    this.whileOpen(request, () =>
      this.reply(request, { type: "tool.result", status: "draft", body: progress }),
    );
  }

  /** The one final of a request. A second one is dropped. `alongside` is stored with it. */
  answer(request: Message, result: Result, alongside?: (tx: Transaction) => void): void {
    this.whileOpen(request, (tx) => {
      this.router.requests.close(tx, request.seq);
      alongside?.(tx);
      this.reply(request, { type: "tool.result", body: result });
    });
  }

  /** Sends a request and resolves with its final. The wait is in memory, and a restart ends it. */
  request(outgoing: Outgoing, onDraft?: (body: unknown) => void): Promise<Result> {
    const id = outgoing.id ?? randomUUID();
    return new Promise<Result>((resolve) => {
      const end = (result: Result) => {
        this.waiters.delete(id);
        resolve(result);
      };
      const waiter: Waiter = {
        hear: ({ status, body }) => (status === "final" ? end(body as Result) : onDraft?.(body)),
      };
      this.waiters.set(id, waiter);
      try {
        this.router.write(() => {
          waiter.recipient = this.send({ ...outgoing, id }).recipient;
        });
        this.router.records.store.afterCommit(undefined, (error) => end(failed(problemOf(error))));
      } catch (error) {
        end(refused(problemOf(error)));
      }
    });
  }

  /** After a restart: passes the answers to `sent` on to the request that it served. */
  relay(sent: Message, served: Message): void {
    const hear = ({ status, body }: Message) => {
      if (status === "draft") return this.report(served, body as Progress);
      this.waiters.delete(sent.id);
      this.answer(served, body as Result);
    };
    this.waiters.set(sent.id, { recipient: sent.recipient, hear });
  }

  /** For the router. */
  receive(tx: Transaction, message: Received): void {
    const waiter = this.waiters.get(message.replyTo ?? "");
    if (waiter?.recipient === message.from) waiter.hear(message);
    else this.handler(message, tx)?.catch((error) => this.reject(message, error));
  }

  /** Tells the sender that its message could not be handled. */
  reject(message: Message, error: unknown): void {
    if (!(error instanceof Refusal)) this.router.emit("fault", this.id, error);
    const result = refused(problemOf(error));
    if (isRequest(message)) this.answer(message, result);
    // An error about an answer, or about an error, could echo for ever.
    else if (message.status === "final" && !["error", "tool.result"].includes(message.type)) {
      this.eventually(() => this.reply(message, { type: "error", body: result }));
    }
  }

  private whileOpen(request: Message, change: (tx: Transaction) => void): void {
    this.eventually((tx) => {
      // After a rollback, the request's number may be another message's.
      const stored = this.router.requests.isOpen(request.seq) && this.router.log.is(request);
      if (stored) change(tx);
    });
  }

  private eventually(change: (tx: Transaction) => void): void {
    this.router.records.store.writeEventually(() => {
      try {
        this.router.write(change);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.router.emit("fault", this.id, error);
      }
    });
  }
}

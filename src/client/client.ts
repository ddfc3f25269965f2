import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import type { Attachment, AttachmentPart } from "../protocol/attachment.js";
import { type DeliveredEnvelope, type Envelope, MAX_ENVELOPE_BYTES } from "../protocol/envelope.js";
import type { Invitation, Route } from "../protocol/invitation.js";
import type { MissionReport, MissionSummary } from "../protocol/mission.js";
import type { Description, Progress, Result, Step } from "../protocol/plan.js";
import { type Problem, Refusal } from "../protocol/problem.js";
import type { PublicState } from "../protocol/status.js";
import { asksForStop } from "../protocol/stop.js";
import { readWhole } from "./attachment.js";
import { directTransport } from "./direct.js";
import { Inbox } from "./inbox.js";
import { Outbox } from "./outbox.js";
import { RecentSet } from "./recent-set.js";
import type { FleetRobot, Transport, TransportEvents } from "./transport.js";
import { UpstreamTransport } from "./upstream.js";

/** The message whose handler the running code was started from, across awaits and timers. */
const handling = new AsyncLocalStorage<{ client: Client; message: DeliveredEnvelope }>();

export interface ClientOptions {
  /** By default, as the connection file says. */
  via?: Route;
  session?: string;
  /**
   * Gets each message once, but for the answers that `request` waits for. The gateway keeps a message
   * until this has returned, or its promise has resolved. Whatever it sends joins the message's task,
   * and so has only the rights that it shares with those who asked.
   */
  onMessage?(message: DeliveredEnvelope, client: Client): unknown;
  onState?(state: PublicState): void;
  /** The client reconnects by itself. */
  onConnection?(status: { connected: boolean; reason?: string }): void;
  /** A handler threw, or the credentials were revoked. By default it is printed. */
  onError?(error: unknown): void;
}

/** An envelope, less what the client fills in. */
export type Outgoing = Pick<Envelope, "to" | "body"> & Partial<Omit<Envelope, "from">>;

export interface RequestOptions
  extends Partial<Pick<Envelope, "id" | "session" | "task" | "priority">> {
  onProgress?(progress: Progress): void;
  /** Waits its turn for a busy robot, where the answer would be `device_busy`. */
  queue?: boolean;
  /** Aborting cancels the request and rejects. `AbortSignal.timeout` makes it a deadline. */
  signal?: AbortSignal;
}

/** A mission's source, or the name of one in the gateway's config. */
export type Mission = string | { name: string };

export interface MissionOptions extends RequestOptions {
  /** The mission reads them as `inputs`. */
  inputs?: Record<string, unknown>;
}

interface Waiter {
  to: string;
  onProgress?: (progress: Progress) => void;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** One agent's connection to one robot. `connect` makes it. */
export class Client {
  readonly id: string;
  readonly robot: string;
  /** The last that was heard. */
  state: PublicState | undefined;
  connected = false;
  /** Why it is closed, if it is. */
  ended: Refusal | undefined;
  private readonly session: string | undefined;
  private readonly transport: Transport;
  private readonly outbox = new Outbox();
  private readonly waiters = new Map<string, Waiter>();
  private readonly inbox = new Inbox((error) => this.report(error));
  /** The ids of this client's own requests. */
  private readonly asked = new RecentSet();
  private closing: Promise<void> | undefined;

  constructor(
    invitation: Invitation,
    private readonly options: ClientOptions,
    openRoute = transportFor,
  ) {
    this.id = invitation.agent;
    this.robot = invitation.robot;
    this.session = options.session ?? invitation.session;
    const events: TransportEvents = {
      up: () => this.setConnected(true),
      down: (reason) => this.setConnected(false, reason),
      refused: (why) => {
        void this.end(why);
        this.report(why);
      },
      message: (message, acknowledge) => this.receive(message, acknowledge),
      state: (state) => {
        this.state = state;
        this.guarded(() => options.onState?.(state));
      },
    };
    this.transport = openRoute(events, invitation, options.via ?? invitation.via);
  }

  get isClosed(): boolean {
    return this.ended !== undefined;
  }

  /** Resolves with its id once the gateway has stored it, and rejects with a Refusal if refused. */
  send(outgoing: Outgoing): Promise<string> {
    const message = this.inTask(outgoing);
    return new Promise((resolve, failed) => {
      if (this.ended) throw this.ended;
      const { id = randomUUID(), type = "message", status = "final", body } = message;
      const urgent = (type === "goal" || type === "tool.request") && asksForStop(body);
      // A stop acts whatever session it names, so the lack of one must not hold it back.
      const session = message.session ?? this.session ?? (urgent ? "none" : undefined);
      if (!session) throw new Refusal("invalid_args", "session: the connection file names none");
      const sentAt = message.sentAt ?? new Date().toISOString();
      const envelope = { ...message, id, from: this.id, session, status, type, sentAt };
      const payload = Buffer.from(JSON.stringify(envelope));
      if (payload.length > MAX_ENVELOPE_BYTES) {
        throw new Refusal("invalid_envelope", `larger than ${MAX_ENVELOPE_BYTES} bytes`);
      }
      if (typeof id !== "string" || id.length < 1 || id.length > 128) {
        throw new Refusal("invalid_envelope", "id: expected 1 to 128 characters");
      }
      this.outbox.add({ id, session, payload, urgent, stored: () => resolve(id), failed });
    });
  }

  /** Answers a message. The answer to a request is a `tool.result`. */
  reply(to: DeliveredEnvelope, body: unknown, fields: Partial<Outgoing> = {}): Promise<string> {
    const type = to.type === "goal" || to.type === "tool.request" ? "tool.result" : "message";
    return this.send({ to: to.from, session: to.session, replyTo: to.id, type, body, ...fields });
  }

  /** Resolves with the body of the final answer, whatever its outcome. */
  request(message: Outgoing, options: RequestOptions = {}): Promise<Result> {
    const { onProgress, signal, queue, ...fields } = options;
    const id = fields.id ?? message.id ?? randomUUID();
    const body = queue ? { ...(message.body as object), queue } : message.body;
    const outgoing = this.inTask({ ...message, ...fields, id, body });
    if (this.waiters.has(id)) {
      return Promise.reject(new Refusal("conflict", `"${id}" is waiting for its answer already`));
    }
    const cancel = () => this.cancel(outgoing, signal?.reason);
    return new Promise<Result>((resolve, reject) => {
      signal?.throwIfAborted();
      signal?.addEventListener("abort", cancel);
      this.waiters.set(id, { to: message.to, onProgress, resolve, reject });
      this.asked.add(id);
      this.send(outgoing).catch(reject);
    }).finally(() => {
      signal?.removeEventListener("abort", cancel);
      this.waiters.delete(id);
    });
  }

  call(tool: string, args: object = {}, options?: RequestOptions): Promise<Result> {
    return this.request({ to: "gateway", type: "tool.request", body: { tool, args } }, options);
  }

  goal(body: { text: string } | { steps: Step[] }, options?: RequestOptions): Promise<Result> {
    return this.request({ to: "capability:planning", type: "goal", body }, options);
  }

  /** Its final has the mission's `result`, its `calls`, and in `mission` the id of its report. */
  mission(mission: Mission, { inputs, ...options }: MissionOptions = {}): Promise<Result> {
    const body = { mission, inputs };
    return this.request({ to: "gateway", type: "tool.request", body }, options);
  }

  /** Runs nothing. A fault in the source rejects with a Refusal that names its line. */
  checkMission(mission: Mission, { inputs, ...options }: MissionOptions = {}) {
    return this.resultOf<MissionSummary>("mission_check", { mission, inputs }, options);
  }

  missionReport(id: string, options?: RequestOptions) {
    return this.resultOf<MissionReport>("mission_report", { id }, options);
  }

  /** The bytes of an attachment, such as a snapshot. Ask in the session that it was made in. */
  attachment(which: string | Attachment, options?: Omit<RequestOptions, "id">): Promise<Buffer> {
    const id = typeof which === "string" ? which : which.attachment;
    return readWhole((offset) =>
      this.resultOf<AttachmentPart>("attachment_read", { id, offset }, options),
    );
  }

  stop(): Promise<Result> {
    return this.call("stop");
  }

  describe(options?: RequestOptions) {
    return this.resultOf<Description>("describe", {}, options);
  }

  /** Every robot at the site's broker; on a direct connection, this one. */
  robots(): Promise<FleetRobot[]> {
    return this.transport.robots();
  }

  /** Whatever still waits is rejected. Mail whose handler has not finished stays with the gateway. */
  close(): Promise<void> {
    // A handler that closes the client has dealt with its message, and could not say so afterwards.
    const current = handling.getStore();
    if (current?.client === this) this.inbox.finish(current.message);
    return this.end(new Refusal("unavailable", "the client is closed"));
  }

  private async resultOf<T>(tool: string, args: object, options?: RequestOptions): Promise<T> {
    const answer = await this.call(tool, args, options);
    if (answer.outcome !== "succeeded") throw Refusal.of(answer);
    return answer.result as T;
  }

  /** In a handler, what names no task and answers nothing goes on with the handled message's task. */
  private inTask<Message extends Outgoing>(message: Message): Message {
    const current = handling.getStore();
    if (current?.client !== this || (message.task ?? message.replyTo) !== undefined) return message;
    const { task, session } = current.message;
    return { ...message, task, session: message.session ?? session };
  }

  private end(why: Refusal): Promise<void> {
    this.ended ??= why;
    this.connected = false;
    this.outbox.fail(why);
    for (const waiter of this.waiters.values()) waiter.reject(why);
    this.closing ??= this.transport.close();
    return this.closing;
  }

  private cancel({ id, session }: Outgoing & { id: string }, reason: unknown): void {
    this.waiters.get(id)?.reject(reason);
    this.outbox.withdraw(id);
    this.call("cancel", { request: id }, { session }).catch(() => {});
  }

  private setConnected(connected: boolean, reason?: string): void {
    if (this.ended) return;
    this.connected = connected;
    this.outbox.use(connected ? this.transport : undefined);
    this.guarded(() => this.options.onConnection?.({ connected, reason }));
  }

  private receive(message: DeliveredEnvelope, acknowledge: () => void): void {
    const { onMessage } = this.options;
    if (this.ended) return;
    if (this.takeAnswer(message)) this.inbox.settle(message, acknowledge);
    else if (onMessage) {
      const run = () => handling.run({ client: this, message }, () => onMessage(message, this));
      this.inbox.handle(message, acknowledge, run);
    }
    // With no handler, only late answers to its own requests are the client's to discard.
    else if (this.asked.has(message.replyTo ?? "")) acknowledge();
  }

  /** True if it is for a request that waits, or refuses a message that is on its way. */
  private takeAnswer(message: DeliveredEnvelope): boolean {
    const { from, type, status, body, replyTo = "" } = message;
    const isError = from === "gateway" && type === "error";
    const waiter = this.waiters.get(replyTo);
    const answers = !!waiter && speaksFor(from, waiter.to);
    // The outbox sends it again, so this is not the end of the request.
    const retried = isError && (body as Problem).code === "rate_limited";
    const isNew = this.inbox.isNew(message);
    if (answers && status === "final" && !retried) waiter.resolve(body as Result);
    else if (answers && isNew && !retried)
      this.guarded(() => waiter.onProgress?.(body as Progress));
    const refusedOurs =
      isError && isNew && this.outbox.refuse(replyTo, Refusal.of(body as Problem));
    return answers || refusedOurs;
  }

  /** An error in the agent's own code must not break the connection. */
  private guarded(handler: () => unknown): void {
    (async () => handler())().catch((error) => this.report(error));
  }

  private report(error: unknown): void {
    (this.options.onError ?? console.error)(error);
  }
}

function transportFor(events: TransportEvents, invitation: Invitation, via: Route): Transport {
  if (via === "direct") return directTransport(invitation, events);
  if (invitation.upstream) return new UpstreamTransport(invitation, invitation.upstream, events);
  throw new Refusal("invalid_args", "the connection file names no upstream broker");
}

/** The gateway may answer for anyone. Behind a capability, or everyone, it chooses who answers. */
function speaksFor(from: string, addressee: string): boolean {
  return (
    from === "gateway" ||
    from === addressee ||
    addressee === "*" ||
    addressee.startsWith("capability:")
  );
}

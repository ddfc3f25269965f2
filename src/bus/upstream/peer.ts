import { randomUUID } from "node:crypto";
import { type Enrolment, sessionKeysOf } from "../../identity/upstream-keys.js";
import type { DeliveredEnvelope } from "../../protocol/envelope.js";
import { failed } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { DataHeader } from "../../protocol/upstream/frame.js";
import { Keyring, type KeyTable } from "../../protocol/upstream/keyring.js";
import { Link, type LinkOptions } from "../../protocol/upstream/link.js";
import type { Outlet } from "../../router/line.js";
import type { BridgeServices } from "./services.js";

/** With the parts before it in a frame, this stays under the broker's limit. */
const MAX_PART_BYTES = 832 * 1024;

/** The hub's end of one agent's link: the counterpart of a direct Connection. */
export class Peer implements Outlet {
  readonly id = randomUUID();
  readonly agent: string;
  /** The agent has signed a frame with this link's id, which no recording can have. */
  inUse = false;
  private readonly link: Link;
  private readonly table: KeyTable;
  private readonly keyring: Keyring;
  private closeOutlet: (() => void) | undefined;
  private closed = false;
  /** The envelopes that the agent has yet to deal with, by their number on this link. */
  private readonly unhandled = new Map<number, () => void>();
  private envelopesSent = 0;
  /** The agent says which envelopes it has handled. Otherwise a frame's acknowledgement says it. */
  private reportsHandled = false;
  private state: "sent" | "in flight" | "outdated" = "sent";

  constructor(
    private readonly services: BridgeServices,
    readonly enrolment: Enrolment,
    readonly client: string,
    private readonly owner: Pick<LinkOptions, "publish"> & { closed(): void },
  ) {
    const { clock } = services.records;
    this.agent = enrolment.agent;
    this.table = sessionKeysOf(services.records, enrolment);
    this.keyring = new Keyring(enrolment.sealingKey, this.table);
    this.link = new Link({ id: this.id, clock, defer: queueMicrotask, publish: owner.publish });
  }

  welcome(nonce: string): void {
    const keys = this.keyring.seal("", Buffer.from(JSON.stringify(this.table)));
    this.owner.publish({ kind: "welcome", nonce, link: this.id }, [keys]);
  }

  /** Takes a frame whose signature has been checked. Returns why, if it is refused. */
  receive(header: DataHeader, parts: Buffer[]): string | undefined {
    if (!this.isAllowed) {
      this.reset();
      return "unknown or revoked key";
    }
    this.reportsHandled ||= header.handled !== undefined;
    const verdict = this.link.receive(header, parts, (part, settled) => this.take(part, settled));
    if (verdict === "accepted") {
      this.begin();
      for (const number of header.handled ?? []) this.noteHandled(number);
    } else if (verdict !== "replayed") this.reset();
    return verdict === "accepted" ? undefined : verdict;
  }

  send(payload: Buffer, session: string, delivered: () => void): void {
    if (this.closed) return;
    if (this.isAllowed && this.hasCurrentKey(session)) {
      const number = ++this.envelopesSent;
      this.unhandled.set(number, delivered);
      this.link.send(this.keyring.seal(session, withinLimit(payload)), () => {
        if (!this.reportsHandled) this.noteHandled(number);
      });
    } else {
      this.link.close();
      // Not now, because the mailbox is in the middle of sending.
      queueMicrotask(() => this.reset());
    }
  }

  /** One state is in flight at most, and whatever is newest when it lands goes next. */
  sendState(): void {
    if (!this.inUse || !this.isAllowed) return;
    if (this.state !== "sent") {
      this.state = "outdated";
      return;
    }
    this.state = "in flight";
    const text = JSON.stringify({ state: this.services.stateFeed.current });
    this.link.send(this.keyring.seal("", Buffer.from(text)), () => {
      const outdated = this.state === "outdated";
      this.state = "sent";
      if (outdated) this.sendState();
    });
  }

  /** An agent learns new keys by opening a new link, so a change of keys ends this one. */
  review(): void {
    const current = this.table.every(({ session }) => this.hasCurrentKey(session));
    if (this.link.isDead || !this.isAllowed || !current) this.reset();
    else if (this.inUse) this.link.beat();
  }

  /** Closes the link, and tells the agent to open another. */
  reset(): void {
    if (this.closed) return;
    this.close();
    this.owner.publish({ kind: "reset", link: this.id }, []);
  }

  close(): void {
    this.closed = true;
    this.link.close();
    this.closeOutlet?.();
    this.owner.closed();
  }

  private get isAllowed(): boolean {
    return this.services.records.roles.holds(this.agent, this.enrolment.secretHash);
  }

  /** Mail for a session that the agent is not in is a refusal, under the agent's own key. */
  private hasCurrentKey(session: string): boolean {
    const { vault, sessions } = this.services.records;
    const key = sessions.admits(session, this.agent) ? vault.currentKey(session) : undefined;
    return this.keyring.idOf(session) === (key?.id ?? 0);
  }

  private noteHandled(number: number): void {
    this.unhandled.get(number)?.();
    this.unhandled.delete(number);
  }

  private begin(): void {
    if (this.inUse || this.closed) return;
    const { records, router } = this.services;
    this.inUse = true;
    records.audit.record("login", this.agent, { via: "upstream" });
    this.closeOutlet = router.mailboxes.open(this.agent, this);
    this.sendState();
  }

  private take(part: Buffer, settled: () => void): void {
    const { entrance } = this.services;
    // Before the first part, or a refusal of it would have nowhere to go.
    this.begin();
    const done = (error?: unknown) => (error ? queueMicrotask(() => this.reset()) : settled());
    const payload = this.keyring.open(part);
    if (payload) entrance.receive(this.agent, payload, done);
    else entrance.refuse(this.agent, new Refusal("invalid_envelope", "it does not open"), done);
  }
}

/** A frame over the broker's limit would cut the whole robot off, and again at each retry. */
function withinLimit(payload: Buffer): Buffer {
  if (payload.length <= MAX_PART_BYTES) return payload;
  const envelope: DeliveredEnvelope = JSON.parse(payload.toString());
  const reason = `its ${payload.length} bytes are too many for the broker; connect directly`;
  const body = failed({ code: "unavailable", reason });
  return Buffer.from(JSON.stringify({ ...envelope, type: "error", body }));
}

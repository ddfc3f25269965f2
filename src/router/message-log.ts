import type { Records } from "../identity/records.js";
import type { DeliveredEnvelope } from "../protocol/envelope.js";
import { Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";
import { type Message, openerOf, originOf, ownTask } from "./message.js";

interface Row {
  seq: number;
  recipient: string;
  sealed: Buffer;
}

/** Where a message is filed. */
interface Filing {
  recipient: string;
  /** "" for a message that the session named in it must not see. */
  session: string;
  /** The message that caused it. */
  parent?: number;
  /** The agent whose share it counts against. */
  account: string;
}

/** What is stored beside a message, and can be read without opening it. */
export interface Header {
  seq: number;
  id: string;
  sender: string;
  recipient: string;
  final: number;
  at: number;
  bytes: number;
}

type Addressed = Pick<Header, "seq" | "sender" | "recipient"> & { session: string };

/** The bodies of these are their sender's alone: notes, and preferences for a negotiation. */
const PRIVATE = /^(note\.|negotiation\.preferences$|booking\.request$)/;

export const withoutSecrets = (message: Message): Message =>
  PRIVATE.test(message.type) ? { ...message, body: "(private)" } : message;

const SELECT = "SELECT seq, recipient, sealed FROM messages";
/** Asked for every message that arrives, so its text is put together once. */
const SENT = `${SELECT} WHERE id = ? AND sender = ? ORDER BY version DESC LIMIT 1`;
/** So many of a task's last messages are searched. `Askers` knows who spoke before them. */
const LATELY = 256;
/** An answer mostly follows its question closely, which then need not be looked up and unsealed. */
const REMEMBERED = 256;
const HEADERS =
  "SELECT seq, id, sender, recipient, final, at, length(sealed) AS bytes FROM messages";

/**
 * Every accepted message, sealed. A damaged one reads as absent, except where that would let an id
 * act twice or a chain be forgotten: there it is a Refusal.
 */
export class MessageLog {
  /**
   * The ids of the messages of the open batch, whose rows may be deferred. They are well formed,
   * because SQLite may store two ids that are not as the same text.
   */
  private readonly idsInBatch = new Set<string>();
  /** The last questions to remote agents, without their bodies, by id. */
  private remembered = new Map<string, Message>();
  private rememberedBefore = new Map<string, Message>();

  constructor(private readonly records: Pick<Records, "store" | "vault" | "clock">) {
    records.store.onStale(() => this.forget());
    records.store.beforeCommit(() => this.idsInBatch.clear());
  }

  append(
    tx: Transaction,
    envelope: DeliveredEnvelope,
    payload: Buffer,
    { recipient, session, parent, account }: Filing,
  ): number {
    const { vault, clock } = this.records;
    this.idsInBatch.add(envelope.id.toWellFormed());
    const seq = tx.nextRowId("messages");
    tx.defer(
      "messages",
      "INSERT OR FAIL INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      seq,
      envelope.id,
      envelope.from,
      envelope.version ?? 1,
      recipient,
      session,
      envelope.task === ownTask(envelope) ? null : envelope.task,
      parent ?? null,
      envelope.status === "final" ? 1 : 0,
      clock.wall(),
      vault.seal(session, payload),
      account === envelope.from ? null : account,
    );
    return seq;
  }

  get(seq: number): Message | undefined {
    return this.first("seq = ?", seq);
  }

  get lastSeq(): number {
    return this.records.store.sql<number>("SELECT max(seq) FROM messages").pluck().get() ?? 0;
  }

  /** The number of the message that caused it. */
  parentOf(seq: number): number | undefined {
    const select = this.records.store.sql<number | null>(
      "SELECT parent FROM messages WHERE seq = ?",
    );
    return select.pluck().get(seq) ?? undefined;
  }

  /** The envelope as it is delivered. */
  payloadOf(seq: number): Buffer | undefined {
    const row = this.row("seq = ?", seq);
    return row && this.records.vault.tryOpen(row.sealed, `message ${seq}`);
  }

  /** Whether the message is stored under its number. */
  is({ seq, from, id }: Message): boolean {
    const stored = this.records.store.sql(
      "SELECT 1 FROM messages WHERE seq = ? AND id = ? AND sender = ?",
    );
    return stored.get(seq, id, from) !== undefined;
  }

  /** The newest version of what `sender` sent under this id. */
  sent(sender: string, id: string): Message | undefined {
    const { store } = this.records;
    const select = this.idsInBatch.has(id.toWellFormed())
      ? store.sql<Row>(SENT)
      : store.sqlWithoutDeferred<Row>(SENT);
    return this.openOrRefuse(select.get(id, sender));
  }

  /** As `get`, for a message that must not be taken for absent if it is damaged. */
  require(seq: number): Message | undefined {
    return this.openOrRefuse(this.row("seq = ?", seq));
  }

  /** For a message that is likely to be answered. A draft is left out, since a later version may replace it. */
  remember(message: Message): void {
    if (message.status === "draft") return;
    if (this.remembered.size >= REMEMBERED)
      [this.rememberedBefore, this.remembered] = [this.remembered, new Map()];
    this.remembered.set(message.id, originOf(message));
  }

  /** The last message that was remembered under this id, if that was lately. It has no body. */
  recall(id: string): Message | undefined {
    return this.remembered.get(id) ?? this.rememberedBefore.get(id);
  }

  /** Call it when messages are removed. */
  forget(): void {
    this.remembered.clear();
    this.rememberedBefore.clear();
  }

  /** Each sender's last message with this id, of those from or to `agent` or to "*". Newest first. */
  withId(id: string, agent: string): Addressed[] {
    // With max(), SQLite takes the other columns from the row that has it.
    return this.records.store
      .sql<Addressed>(
        `SELECT max(seq) AS seq, sender, recipient, session FROM messages
         WHERE id = ? AND (recipient IN (?, '*') OR sender = ?) GROUP BY sender`,
      )
      .all(id, agent, agent)
      .sort((a, b) => b.seq - a.seq);
  }

  /** The last `limit` messages up to `through` that joined a task, newest first. */
  inTasks(through: number, limit: number): (Addressed & { task: string })[] {
    return this.records.store
      .sql<Addressed & { task: string }>(
        `SELECT seq, sender, recipient, session, task FROM messages
         WHERE seq <= ? AND +task IS NOT NULL ORDER BY seq DESC LIMIT ?`,
      )
      .all(through, limit);
  }

  /** The last thing that `agent` was told lately in a task, apart from the message that opened it. */
  lastTo(agent: string, session: string, task: string): Message | undefined {
    // The gateway's notices about a task follow from no message, and so do not say who asked.
    return this.openOrRefuse(
      this.row(
        `task = @task AND +session = @session AND recipient IN (@agent, '*') AND sender != @agent
         AND (sender != 'gateway' OR parent IS NOT NULL)
         AND seq > coalesce((SELECT seq FROM messages WHERE task = @task
           ORDER BY seq DESC LIMIT 1 OFFSET ${LATELY}), 0)
         ORDER BY seq DESC`,
        { task, session, agent },
      ),
    );
  }

  /**
   * The final in which the recipient of `message` answered it. A service may also send the sender
   * other things because of it, such as a workflow's asks.
   */
  finalAnswerTo({ seq, id, from, recipient }: Message): Message | undefined {
    return this.records.store
      .sql<Row>(
        `${SELECT} WHERE parent = ? AND final AND recipient = ? AND sender IN (?, 'gateway')
         ORDER BY seq DESC LIMIT 16`,
      )
      .all(seq, from, recipient)
      .map((row) => this.open(row))
      .findLast((reply) => reply?.replyTo === id);
  }

  /** The last final before `message` that went the same way, within both bounds. */
  lastBefore(message: Message, within: { messages: number; since: number }): Message | undefined {
    const { session, from, recipient, seq } = message;
    return this.first(
      `final AND session = ? AND sender = ? AND recipient = ? AND seq BETWEEN ? AND ? AND at > ?
       ORDER BY seq DESC`,
      ...[session, from, recipient, seq - within.messages, seq - 1, within.since],
    );
  }

  /** The first final that the recipient of `cause` sent to `agent` because of it. */
  passedOn(cause: Message, agent: string): Message | undefined {
    const where = "final AND parent = ? AND sender = ? AND recipient = ? ORDER BY seq";
    return this.first(where, cause.seq, cause.recipient, agent);
  }

  /** Whether a final has gone to `recipient` in the task, later than the message `after`. */
  hasReached(recipient: string, task: string, after: number): boolean {
    const found = this.records.store.sql(
      "SELECT 1 FROM messages WHERE task = ? AND seq > ? AND recipient = ? AND final",
    );
    return found.get(task, after, recipient) !== undefined;
  }

  /** Newest first. The rows are read as they are asked for. */
  headersOfSession(session: string, before: number): Iterable<Header> {
    return this.records.store
      .sql<Header>(`${HEADERS} WHERE session = ? AND seq < ? ORDER BY seq DESC`)
      .iterate(session, before);
  }

  /** Newest first. */
  headersOfTask(task: string, limit: number): Header[] {
    const { id = null, from = null } = openerOf(task) ?? {};
    return this.records.store
      .sql<Header>(
        // Each side is read from an index in order, so a long task costs no more than a short one.
        `SELECT * FROM (${HEADERS} WHERE task = @task ORDER BY seq DESC LIMIT @limit)
         UNION ALL SELECT * FROM (${HEADERS} WHERE +task IS NULL AND id = @id AND sender = @sender
           ORDER BY version DESC LIMIT @limit)
         ORDER BY seq DESC LIMIT @limit`,
      )
      .all({ task, limit, id, sender: from });
  }

  /** The tasks of the last `messages` messages, newest first. It opens none of them. */
  recentTasks(messages: number, limit: number) {
    return this.records.store
      .sql<{ name: string; session: string; at: number; messages: number; senders: string }>(
        `SELECT coalesce(task, sender || '/' || id) AS name, session, max(at) AS at,
           count(*) AS messages, json_group_array(DISTINCT sender) AS senders
         FROM messages WHERE seq > (SELECT max(seq) FROM messages) - ?
         GROUP BY name ORDER BY max(seq) DESC LIMIT ?`,
      )
      .all(messages, limit)
      .map(({ name, senders, ...rest }) => ({
        task: name,
        senders: JSON.parse(senders) as string[],
        ...rest,
      }));
  }

  /** The message that opened a task of its own. */
  rootOf(task: string): Message | undefined {
    const opener = openerOf(task);
    const root = opener && this.sent(opener.from, opener.id);
    return root?.task === task ? root : undefined;
  }

  private row(where: string, ...values: unknown[]): Row | undefined {
    return this.records.store.sql<Row>(`${SELECT} WHERE ${where} LIMIT 1`).get(...values);
  }

  private first(where: string, ...values: unknown[]): Message | undefined {
    const row = this.row(where, ...values);
    return row && this.open(row);
  }

  private openOrRefuse(row: Row | undefined): Message | undefined {
    const message = row && this.open(row);
    if (row && !message) throw new Refusal("expired", "the message that this refers to is damaged");
    return message;
  }

  private open({ seq, recipient, sealed }: Row): Message | undefined {
    const envelope = this.records.vault.tryOpenJson<DeliveredEnvelope>(sealed, `message ${seq}`);
    return envelope && Object.assign(envelope, { seq, recipient });
  }
}

import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import type { InboxAnswer, InboxItem } from "../protocol/inbox.js";
import { Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";

/** It may return a Refusal, if it has closed the item without following the answer. */
type Handler = (
  item: InboxItem,
  answer: InboxAnswer,
  operator: Operator,
  tx: Transaction,
) => unknown;

type Entry = Pick<InboxItem, "kind" | "task" | "transient"> & { causedBy: string; held?: number };

/** What waits for a person, across restarts. Approvals are apart, because a restart voids them. */
export class Inbox extends EventEmitter<{ added: [InboxItem]; changed: [id: string] }> {
  private readonly handlers = new Map<InboxItem["kind"], Handler>();
  /** Oldest first. With it, nothing but the start has to unseal more than one item. */
  private readonly index = new Map<string, Entry>();
  private readonly waiters = new Map<string, (answer: InboxAnswer) => void>();
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "audit" | "clock">,
    private readonly write: (change: (tx: Transaction) => void) => void,
    private readonly perAgent: number,
  ) {
    super();
    for (const item of this.list()) this.note(item.id, entryOf(item));
  }

  /** The handler runs in the transaction that removes the item. If it throws, the item stays. */
  handle(kind: InboxItem["kind"], handler: Handler): void {
    this.handlers.set(kind, handler);
  }

  get size(): number {
    return this.index.size;
  }

  /** Oldest first. */
  ids(matches: (entry: Entry) => boolean = () => true): string[] {
    return [...this.index].flatMap(([id, entry]) => (matches(entry) ? id : []));
  }

  /** The messages that suspended tasks go on with when they are resumed. */
  heldMessages(): Set<number> {
    return new Set([...this.index.values()].flatMap(({ held }) => held ?? []));
  }

  get(id: string): InboxItem | undefined {
    const { store, vault } = this.records;
    const sealed = store.sql<Buffer>("SELECT sealed FROM inbox WHERE id = ?").pluck().get(id);
    return sealed && vault.tryOpenJson(sealed, `the inbox item ${id}`);
  }

  /** Oldest first. It unseals every item, so a running hub goes by `ids` instead. */
  list(): InboxItem[] {
    const ids = this.records.store.sql<string>("SELECT id FROM inbox ORDER BY rowid").pluck().all();
    return ids.flatMap((id) => this.get(id) ?? []);
  }

  /** Why the agent may put no further item before people, if it may not. Ask before each `add`. */
  whyFull(agent: string): Refusal | undefined {
    if ((this.counts.get(agent) ?? 0) < this.perAgent) return undefined;
    const reason = `${this.perAgent} items that ${agent} caused wait for a person already`;
    return new Refusal("rate_limited", reason);
  }

  add(tx: Transaction, content: Omit<InboxItem, "id" | "at">): InboxItem {
    const { vault, audit, clock } = this.records;
    const item = { ...content, id: randomUUID(), at: new Date(clock.wall()).toISOString() };
    tx.sql("INSERT INTO inbox VALUES (?, ?)").run(item.id, vault.sealJson(item.session, item));
    this.change(tx, item.id, entryOf(item));
    audit.record("inbox.added", item.from, { id: item.id, kind: item.kind }, item.task);
    tx.afterCommit(() => this.emit("added", item));
    return item;
  }

  /** Adds an item and waits for its answer. The item is withdrawn when the signal aborts. */
  async ask(content: Omit<InboxItem, "id" | "at">, signal: AbortSignal): Promise<InboxAnswer> {
    const { store } = this.records;
    const full = this.whyFull(content.causedBy ?? content.from);
    if (full) throw full;
    signal.throwIfAborted();
    const { id } = store.write((tx) => this.add(tx, { ...content, transient: true }));
    let giveUp = () => {};
    try {
      return await new Promise((resolve, reject) => {
        giveUp = () => reject(signal.reason);
        signal.addEventListener("abort", giveUp);
        store.afterCommit(undefined, reject);
        this.waiters.set(id, resolve);
      });
    } finally {
      signal.removeEventListener("abort", giveUp);
      this.waiters.delete(id);
      if (this.index.has(id)) store.writeEventually((tx) => this.remove(tx, id));
    }
  }

  /** For the start: nobody waits for these any more. */
  withdrawTransient(): void {
    for (const id of this.ids(({ transient }) => !!transient)) {
      this.records.store.writeEventually((tx) => this.remove(tx, id));
    }
  }

  remove(tx: Transaction, id: string): void {
    tx.sql("DELETE FROM inbox WHERE id = ?").run(id);
    this.change(tx, id, undefined);
  }

  async answer(id: string, answer: InboxAnswer, operator: Operator): Promise<void> {
    const { store, audit } = this.records;
    requireRole(operator, "operator", "answering");
    let outcome: unknown;
    this.write((tx) => {
      const item = this.get(id);
      if (!item) throw new Refusal("not_found", "that item is no longer waiting");
      checkAnswer(item, answer, operator);
      this.remove(tx, id);
      audit.record("inbox.answered", operator.name, { id, choice: answer.choice }, item.task);
      if (item.transient) tx.afterCommit(() => this.waiters.get(id)?.(answer));
      else outcome = this.handlers.get(item.kind)?.(item, answer, operator, tx);
    });
    await store.committed();
    if (outcome instanceof Refusal) throw outcome;
  }

  private change(tx: Transaction, id: string, entry: Entry | undefined): void {
    const before = this.index.get(id);
    this.note(id, entry);
    tx.afterCommit(
      () => this.emit("changed", id),
      () => {
        this.note(id, before);
        this.emit("changed", id);
      },
    );
  }

  private note(id: string, entry: Entry | undefined): void {
    const count = (of: Entry | undefined, change: number) =>
      of && this.counts.set(of.causedBy, (this.counts.get(of.causedBy) ?? 0) + change);
    count(this.index.get(id), -1);
    count(entry, 1);
    if (entry) this.index.set(id, entry);
    else this.index.delete(id);
  }
}

function entryOf({ kind, task, from, causedBy = from, state, transient }: InboxItem): Entry {
  return {
    kind,
    task,
    transient,
    causedBy,
    held: kind === "suspended" ? (state as number) : undefined,
  };
}

function checkAnswer(item: InboxItem, { choice, text }: InboxAnswer, operator: Operator): void {
  if (item.for !== undefined && item.for !== operator.name && operator.role !== "admin") {
    throw new Refusal("not_permitted", `this is for ${item.for}, or an admin, to answer`);
  }
  const choices = item.choices.map(({ id }) => id);
  if (choices.length > 0 && !choices.includes(choice ?? "")) {
    throw new Refusal("invalid_args", `choice: expected one of ${choices.join(", ")}`);
  }
  if (choices.length === 0 && !text) throw new Refusal("invalid_args", "text: an answer is needed");
}

import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import type { InboxAnswer, InboxItem } from "../protocol/inbox.js";
import { Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";

type Handler = (item: InboxItem, answer: InboxAnswer, operator: Operator, tx: Transaction) => void;

/** What waits for a person, across restarts. Approvals are apart, because a restart voids them. */
export class Inbox extends EventEmitter<{ added: [InboxItem]; changed: [] }> {
  private readonly handlers = new Map<InboxItem["kind"], Handler>();

  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "audit" | "clock">,
    private readonly write: (change: (tx: Transaction) => void) => void,
  ) {
    super();
  }

  /** The handler runs in the transaction that removes the item. If it throws, the item stays. */
  handle(kind: InboxItem["kind"], handler: Handler): void {
    this.handlers.set(kind, handler);
  }

  /** Oldest first. */
  list(): InboxItem[] {
    const { store, vault } = this.records;
    const rows = store.sql<Buffer>("SELECT sealed FROM inbox ORDER BY rowid").pluck().all();
    return rows.map((sealed) => vault.openJson(sealed));
  }

  add(tx: Transaction, content: Omit<InboxItem, "id" | "at">): InboxItem {
    const { vault, audit, clock } = this.records;
    const item = { ...content, id: randomUUID(), at: new Date(clock.wall()).toISOString() };
    tx.sql("INSERT INTO inbox VALUES (?, ?)").run(item.id, vault.sealJson(item.session, item));
    audit.record("inbox.added", item.from, { id: item.id, kind: item.kind }, item.task);
    tx.afterCommit(() => this.emit("added", item));
    tx.afterCommit(() => this.emit("changed"));
    return item;
  }

  remove(tx: Transaction, id: string): void {
    tx.sql("DELETE FROM inbox WHERE id = ?").run(id);
    tx.afterCommit(() => this.emit("changed"));
  }

  async answer(id: string, answer: InboxAnswer, operator: Operator): Promise<void> {
    const { store, vault, audit } = this.records;
    requireRole(operator, "operator", "answering");
    this.write((tx) => {
      const sealed = store.sql<Buffer>("SELECT sealed FROM inbox WHERE id = ?").pluck().get(id);
      if (!sealed) throw new Refusal("not_found", "that item is no longer waiting");
      const item = vault.openJson<InboxItem>(sealed);
      checkAnswer(item, answer, operator);
      this.remove(tx, id);
      audit.record("inbox.answered", operator.name, { id, choice: answer.choice }, item.task);
      this.handlers.get(item.kind)?.(item, answer, operator, tx);
    });
    await store.committed();
  }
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

import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { requestersOf, rolesOf } from "../../gateway/rights.js";
import type { Operator } from "../../identity/operators.js";
import { bytesOf, nameSchema } from "../../protocol/envelope.js";
import type { InboxAnswer, InboxItem } from "../../protocol/inbox.js";
import { Refusal } from "../../protocol/problem.js";
import { type Message, originOf } from "../../router/message.js";
import { agentIdOf } from "../../router/operator-ports.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import { History } from "../history.js";
import { hostService, notify, operation } from "../service.js";
import { firstPage } from "../text.js";
import {
  applyWrite,
  countOf,
  type Document,
  EMPTY,
  groupByField,
  type View,
  viewOf,
  type Write,
} from "./document.js";
import { ONE_BY_ONE, type Ties, tieCard, tiesOf } from "./ties.js";

const MAX_DOCUMENT_BYTES = 200 * 1024;
const MAX_VALUES = 512;
const MAX_DOCUMENTS = 1000;

const fieldName = z.string().regex(/^[\p{L}\p{N}][^\p{C}]{0,63}$/u, "expected a short name");
const writeSchema = z.strictObject({
  document: nameSchema,
  base: z.record(z.string(), z.int().min(0)).default({}),
  fields: z
    .record(fieldName, z.unknown())
    .refine((fields) => Object.keys(fields).length > 0, "expected at least one field"),
});

const readSchema = z.strictObject({ document: nameSchema.optional() });
const historySchema = z.strictObject({ document: nameSchema, before: z.int().optional() });
export const documentBodies = {
  "document.read": readSchema,
  "document.write": writeSchema,
  "document.history": historySchema,
};

interface Stored extends Document {
  /** The inbox item of each tied field. They share one, unless an earlier version stored them. */
  ties: [field: string, item: string][];
}

/** What a conflict's inbox item keeps. */
interface TieState {
  origin: Message;
  document: string;
  /** Set if the card is for this field alone, and the next field gets the next card. */
  field?: string;
}

/** How the next card of a document is made, if it needs one. */
type CardTerms = { causedBy: string; oneByOne: boolean };

/** The `documents` service: each session's shared documents. */
export class Documents {
  private readonly port: Port;
  private readonly history: History;

  constructor(private readonly router: Router) {
    this.port = hostService(router, "documents", {
      "document.read": operation(readSchema, ({ document }, { session }) =>
        document ? viewOf(this.get(session, document)) : { documents: this.names(session) },
      ),
      "document.write": operation(writeSchema, ({ document, base, fields }, message, tx) => {
        // Asking an agent of higher priority to write gains nothing.
        const requesters = requestersOf(rolesOf(message, router.records));
        const priority = Math.min(...requesters.map((role) => role.priority));
        const write = { agent: message.from, priority, base, fields };
        return this.write(tx, originOf(message), document, write);
      }),
      "document.history": operation(historySchema, ({ document, before }, { session }) => ({
        writes: firstPage(this.writes(session, document, before)),
      })),
    });
    router.inbox.handle("conflict", (...event) => this.breakTie(...event));
    this.history = new History(router.records, "document_writes");
  }

  /** Removes a batch of the history from before a time. False if there was none. */
  prune(tx: Transaction, before: number): boolean {
    return this.history.prune(tx, before);
  }

  private write(
    tx: Transaction,
    origin: Message,
    name: string,
    write: Write,
    card?: CardTerms,
  ): View {
    const { vault, audit, clock, budgets } = this.router.records;
    const { session, task } = origin;
    const stored = this.get(session, name);
    for (const [agent, count] of Object.entries(write.base)) {
      if (count <= countOf(stored.version, agent)) continue;
      throw new Refusal("invalid_args", "base: the document has never had that version");
    }
    if (stored.candidates.length === 0 && this.names(session).length >= MAX_DOCUMENTS) {
      throw new Refusal("out_of_range", `a session holds at most ${MAX_DOCUMENTS} documents`);
    }
    const next = applyWrite(stored, write);
    if (next.candidates.length > MAX_VALUES || bytesOf(next) > MAX_DOCUMENT_BYTES) {
      const limits = `${MAX_VALUES} values and ${MAX_DOCUMENT_BYTES} bytes`;
      throw new Refusal("out_of_range", `a document holds at most ${limits}`);
    }
    const [before, view] = [viewOf(stored), viewOf(next)];
    const tied = tiesOf(view);
    let { ties } = stored;
    if (card || !isDeepStrictEqual(tiesOf(before), tied)) {
      const terms = card ?? this.cardTermsFor(stored, write.agent);
      ties = this.replaceCard(tx, { origin, document: name }, stored, tied, terms);
    }
    this.put(tx, session, name, { ...next, ties }, write.agent);
    for (const to of newlyStaged(before, view)) {
      if (to !== write.agent)
        this.tell(to, origin, "document.conflict", { document: name, ...view });
    }
    const sealed = vault.sealJson(session, write);
    tx.sql("INSERT INTO document_writes VALUES (NULL, ?, ?, ?, ?, ?)").run(
      session,
      name,
      clock.wall(),
      sealed,
      write.agent,
    );
    budgets.charge(tx, "document_writes", write.agent, sealed.length);
    audit.record(
      "document.written",
      write.agent,
      { session, name, staged: view.staged.length },
      task,
    );
    return view;
  }

  /** A card stays on the account of whoever caused it first. A writer with no room is refused. */
  private cardTermsFor({ ties: [tie] }: Stored, writer: string): CardTerms {
    const { inbox } = this.router;
    const standing = tie && inbox.get(tie[1]);
    const full = !standing && inbox.whyFull(writer);
    if (full) throw full;
    return { causedBy: standing?.causedBy ?? writer, oneByOne: false };
  }

  /** A document has one card. It gets a new id when its ties change, so nobody chooses unseen. */
  private replaceCard(
    tx: Transaction,
    { origin, document }: TieState,
    stored: Stored,
    tied: Ties,
    { causedBy, oneByOne }: CardTerms,
  ): Stored["ties"] {
    const { inbox } = this.router;
    for (const item of new Set(stored.ties.map(([, id]) => id))) inbox.remove(tx, item);
    const [first] = tied;
    if (!first) return [];
    const { id } = inbox.add(tx, {
      kind: "conflict",
      from: "documents",
      causedBy,
      session: origin.session,
      task: origin.task,
      ...tieCard(document, oneByOne ? new Map([first]) : tied),
      state: { origin, document, field: oneByOne ? first[0] : undefined } satisfies TieState,
    });
    return [...tied.keys()].map((field) => [field, id]);
  }

  /** A person's choice is a write that has seen every rival, in each field where the chosen is one. */
  private breakTie(item: InboxItem, { choice }: InboxAnswer, operator: Operator, tx: Transaction) {
    const state = item.state as TieState;
    const { origin, document, field } = state;
    const stored = this.get(origin.session, document);
    const tied = tiesOf(viewOf(stored));
    const oneByOne = choice === ONE_BY_ONE || field !== undefined;
    const card = { causedBy: item.causedBy ?? item.from, oneByOne };
    if (choice === ONE_BY_ONE) {
      const ties = this.replaceCard(tx, state, stored, tied, card);
      this.put(tx, origin.session, document, { ...stored, ties }, agentIdOf(operator));
      return;
    }
    const shown = field === undefined ? [...tied.values()].flat() : (tied.get(field) ?? []);
    const chosen = shown.filter(({ agent }) => agent === choice);
    if (chosen.length === 0) throw new Refusal("conflict", "that value is no longer staged");
    const write = {
      agent: agentIdOf(operator),
      priority: Number.MAX_SAFE_INTEGER,
      base: stored.version,
      fields: Object.fromEntries(chosen.map(({ field, value }) => [field, value])),
    };
    const view = this.write(tx, origin, document, write, card);
    const settled = chosen.flatMap(({ field }) => tied.get(field) ?? []);
    for (const agent of new Set(settled.map(({ agent }) => agent))) {
      this.tell(agent, origin, "document.settled", { document, ...view });
    }
  }

  /** A document counts against its last writer, who needs room only if it grows. */
  private put(
    tx: Transaction,
    session: string,
    name: string,
    stored: Stored,
    writer: string,
  ): void {
    const { store, vault, budgets } = this.router.records;
    const sealed = vault.sealJson(session, stored);
    const old = store
      .sql<{ agent: string; bytes: number }>(
        "SELECT agent, length(sealed) AS bytes FROM documents WHERE session = ? AND name = ?",
      )
      .get(session, name);
    if (old) budgets.charge(tx, "documents", old.agent, -old.bytes);
    if (sealed.length > (old?.bytes ?? 0)) budgets.requireRoom("documents", writer, sealed.length);
    budgets.charge(tx, "documents", writer, sealed.length);
    tx.sql("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?)").run(
      session,
      name,
      sealed,
      writer,
    );
  }

  private tell(to: string, cause: Message, type: string, body: unknown): void {
    notify(this.router, this.port, { to, type, body, cause });
  }

  private get(session: string, name: string): Stored {
    const { store, vault } = this.router.records;
    const sealed = store
      .sql<Buffer>("SELECT sealed FROM documents WHERE session = ? AND name = ?")
      .pluck()
      .get(session, name);
    return (
      (sealed && vault.tryOpenJson(sealed, `the document "${name}"`)) ?? { ...EMPTY, ties: [] }
    );
  }

  private names(session: string): string[] {
    const { store } = this.router.records;
    return store.sql<string>("SELECT name FROM documents WHERE session = ?").pluck().all(session);
  }

  private *writes(session: string, name: string, before = Number.MAX_SAFE_INTEGER) {
    const { store, vault } = this.router.records;
    const rows = store.sql<{ seq: number; at: number; sealed: Buffer }>(
      `SELECT seq, at, sealed FROM document_writes
       WHERE session = ? AND name = ? AND seq < ? ORDER BY seq DESC LIMIT 100`,
    );
    for (const { seq, at, sealed } of rows.iterate(session, name, before)) {
      const write = vault.tryOpenJson<Write>(sealed, `write ${seq} of the document "${name}"`);
      if (write) yield { seq, at: new Date(at).toISOString(), ...write };
    }
  }
}

/** The writers who have a value among the staged ones that was not there before. */
function newlyStaged(before: View, now: View): Set<string> {
  const earlier = groupByField(before.staged);
  const fresh = now.staged.filter(
    (value) => !earlier.get(value.field)?.some((was) => isDeepStrictEqual(was, value)),
  );
  return new Set(fresh.map(({ agent }) => agent));
}

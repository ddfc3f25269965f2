import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { requestersOf, rolesOf } from "../../gateway/rights.js";
import type { Operator } from "../../identity/operators.js";
import { nameSchema } from "../../protocol/envelope.js";
import type { InboxAnswer, InboxItem } from "../../protocol/inbox.js";
import { Refusal } from "../../protocol/problem.js";
import type { Message } from "../../router/message.js";
import { agentIdOf } from "../../router/operator-ports.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import { hostService, notify, operation } from "../service.js";
import { bytesOf, excerpt, firstPage } from "../text.js";
import { originOf } from "../work-table.js";
import {
  applyWrite,
  countOf,
  type Document,
  EMPTY,
  type View,
  viewOf,
  type Write,
} from "./document.js";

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

interface Stored extends Document {
  /** The inbox item of each tied field. */
  ties: [field: string, item: string][];
}

interface TieState {
  origin: Message;
  document: string;
  field: string;
}

/** The `documents` service: each session's shared documents. */
export class Documents {
  private readonly port: Port;

  constructor(private readonly router: Router) {
    const read = z.strictObject({ document: nameSchema.optional() });
    const history = z.strictObject({ document: nameSchema, before: z.int().optional() });
    this.port = hostService(router, "documents", {
      "document.read": operation(read, ({ document }, { session }) =>
        document ? viewOf(this.get(session, document)) : { documents: this.names(session) },
      ),
      "document.write": operation(writeSchema, ({ document, base, fields }, message, tx) => {
        // Asking an agent of higher priority to write gains nothing.
        const requesters = requestersOf(rolesOf(message, router.records));
        const priority = Math.min(...requesters.map((role) => role.priority));
        return this.write(tx, originOf(message), document, {
          agent: message.from,
          priority,
          base,
          fields,
        });
      }),
      "document.history": operation(history, ({ document, before }, { session }) => ({
        writes: firstPage(this.writes(session, document, before)),
      })),
    });
    router.inbox.handle("conflict", (...event) => this.breakTie(...event));
  }

  prune(tx: Transaction, before: number, limit: number): number {
    return tx
      .sql(
        "DELETE FROM document_writes WHERE seq IN (SELECT seq FROM document_writes WHERE at < ? LIMIT ?)",
      )
      .run(before, limit).changes;
  }

  private write(tx: Transaction, origin: Message, name: string, write: Write): View {
    const { vault, audit, clock } = this.router.records;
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
    const view = viewOf(next);
    const ties = this.updateStaging(tx, origin, name, stored, view, write.agent);
    tx.sql("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)").run(
      session,
      name,
      vault.sealJson(session, { ...next, ties } satisfies Stored),
    );
    tx.sql("INSERT INTO document_writes VALUES (NULL, ?, ?, ?, ?)").run(
      session,
      name,
      clock.wall(),
      vault.sealJson(session, write),
    );
    audit.record(
      "document.written",
      write.agent,
      { session, name, staged: view.staged.length },
      task,
    );
    return view;
  }

  /** Tells each earlier writer whose value is now staged, and keeps one inbox item for each tie. */
  private updateStaging(
    tx: Transaction,
    origin: Message,
    document: string,
    stored: Stored,
    view: View,
    writer: string,
  ) {
    const before = viewOf(stored);
    const fresh = view.staged.filter(
      (now) => !before.staged.some((was) => isDeepStrictEqual(was, now)),
    );
    for (const to of new Set(fresh.map(({ agent }) => agent))) {
      if (to !== writer) this.tell(to, origin, "document.conflict", { document, ...view });
    }
    const kept = stored.ties.filter(([field, item]) => {
      const stands = isDeepStrictEqual(tiedIn(before, field), tiedIn(view, field));
      if (!stands) this.router.inbox.remove(tx, item);
      return stands;
    });
    const ties = new Map(kept);
    for (const { field, state } of view.staged) {
      if (state !== "tied" || ties.has(field)) continue;
      const rivals = tiedIn(view, field);
      const shown = rivals.map(({ agent, value }) => `${agent}:\n${excerpt(value, 4000, 2)}`);
      const item = this.router.inbox.add(tx, {
        kind: "conflict",
        from: "documents",
        session: origin.session,
        task: origin.task,
        title: `Which "${field}" should ${document} have?`,
        text: shown.join("\n\n"),
        choices: rivals.map(({ agent }) => ({ id: agent, label: `Keep ${agent}'s` })),
        state: { origin, document, field } satisfies TieState,
      });
      ties.set(field, item.id);
    }
    return [...ties];
  }

  /** A person's choice is a write that has seen every rival. */
  private breakTie(
    item: InboxItem,
    { choice }: InboxAnswer,
    operator: Operator,
    tx: Transaction,
  ): void {
    const { origin, document, field } = item.state as TieState;
    const before = viewOf(this.get(origin.session, document));
    const rivals = tiedIn(before, field);
    const chosen = rivals.find(({ agent }) => agent === choice);
    if (!chosen) throw new Refusal("conflict", "that value is no longer staged");
    const view = this.write(tx, origin, document, {
      agent: agentIdOf(operator),
      priority: Number.MAX_SAFE_INTEGER,
      base: before.version,
      fields: { [field]: chosen.value },
    });
    for (const { agent } of rivals)
      this.tell(agent, origin, "document.settled", { document, ...view });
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
    return sealed ? vault.openJson(sealed) : { ...EMPTY, ties: [] };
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
      yield { seq, at: new Date(at).toISOString(), ...vault.openJson<Write>(sealed) };
    }
  }
}

function tiedIn({ staged }: View, field: string) {
  return staged.filter((rival) => rival.field === field && rival.state === "tied");
}

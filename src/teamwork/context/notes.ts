import type { Records } from "../../identity/records.js";
import { bytesOf } from "../../protocol/envelope.js";
import { Refusal } from "../../protocol/problem.js";
import type { Transaction } from "../../store/store.js";

const MAX_NOTES = 256;
const MAX_NOTE_BYTES = 64 * 1024;

/** The private layer of context: what one agent keeps for itself in one session. */
export class Notes {
  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "budgets">,
    private readonly agent: string,
    private readonly session: string,
  ) {}

  get(key: string): unknown {
    const sealed = this.records.store
      .sql<Buffer>("SELECT sealed FROM notes WHERE agent = ? AND session = ? AND key = ?")
      .pluck()
      .get(this.agent, this.session, key);
    return (sealed && this.records.vault.tryOpenJson(sealed, `a note of ${this.agent}`)) ?? null;
  }

  keys(): string[] {
    return this.records.store
      .sql<string>("SELECT key FROM notes WHERE agent = ? AND session = ?")
      .pluck()
      .all(this.agent, this.session);
  }

  /** A value of null deletes the note. */
  put(tx: Transaction, key: string, value: unknown): void {
    const { vault, budgets } = this.records;
    const at = [this.agent, this.session, key];
    if (bytesOf(value) > MAX_NOTE_BYTES) {
      throw new Refusal("out_of_range", `a note holds at most ${MAX_NOTE_BYTES} bytes`);
    }
    const sealed = value === null ? undefined : vault.sealJson("", value);
    const replaced = tx
      .sql<number>(
        "DELETE FROM notes WHERE agent = ? AND session = ? AND key = ? RETURNING length(sealed)",
      )
      .pluck()
      .get(at);
    const growth = (sealed?.length ?? 0) - (replaced ?? 0);
    budgets.requireRoom("notes", this.agent, growth);
    budgets.charge(tx, "notes", this.agent, growth);
    if (!sealed) return;
    if (this.keys().length >= MAX_NOTES) {
      throw new Refusal("out_of_range", `an agent keeps at most ${MAX_NOTES} notes in a session`);
    }
    tx.sql("INSERT INTO notes VALUES (?, ?, ?, ?)").run(...at, sealed);
  }
}

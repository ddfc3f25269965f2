import type { Records } from "../identity/records.js";
import { isRequest } from "../protocol/envelope.js";
import { BATCH_ROWS } from "../store/budgets.js";
import type { Transaction } from "../store/store.js";
import { hears, type Message, type Origin, ownTask } from "./message.js";
import type { MessageLog } from "./message-log.js";

interface Row {
  seq: number;
  recipient: string;
  session: string;
  chain: string;
}

/** A message that an agent may be working for, and the agents on whose behalf it came. */
interface Ask {
  seq: number;
  agents: string[];
}

/**
 * Who has spoken to each remote agent in a task. What it sends in that task may be work for any of
 * them. It is kept beside the messages, so that asking unseals none and costs no more in a long task.
 */
export class Askers {
  constructor(
    private readonly records: Pick<Records, "store" | "roles" | "sessions">,
    private readonly log: Pick<MessageLog, "get" | "inTasks">,
  ) {}

  note(tx: Transaction, message: Message): void {
    const { task, recipient, chain } = message;
    // The name of a message's own task says who asked, and an answer brings no new work.
    if (task === ownTask(message) || (chain.includes(recipient) && !isRequest(message))) return;
    this.put(tx, message);
  }

  /** Reads in the messages that an earlier version stored. Call it before any is taken or pruned. */
  catchUp(): Promise<void> {
    const { store, roles } = this.records;
    return store.inBatches((tx) => {
      const through = store.sql<number>("SELECT through FROM askers_backlog").pluck().get();
      if (through === undefined) return false;
      const batch = this.log.inTasks(through, BATCH_ROWS);
      for (const header of batch) {
        const { seq, sender, recipient } = header;
        // The gateway only answers, and that spares opening most messages.
        if (sender === "gateway") continue;
        if (recipient !== "*" && roles.get(recipient)?.type !== "remote") continue;
        const message = this.log.get(seq);
        if (message) this.note(tx, message);
        else this.put(tx, { ...header, chain: [sender] });
      }
      const last = batch.at(-1);
      if (last) tx.sql("UPDATE askers_backlog SET through = ?").run(last.seq - 1);
      else tx.sql("DELETE FROM askers_backlog").run();
      return true;
    });
  }

  /** Oldest first, from all the agent's sessions: it may take work from one to another. */
  of(agent: string, task: string): Ask[] {
    const { store, sessions } = this.records;
    return store
      .sql<Row>(
        "SELECT seq, recipient, session, chain FROM askers WHERE task = ? AND recipient IN (?, '*')",
      )
      .all(task, agent)
      .filter((row) => hears(sessions, agent, row))
      .map((row) => ({ seq: row.seq, agents: agentsOf(row, agent) }))
      .filter(({ agents }) => agents.length > 0)
      .sort((a, b) => a.seq - b.seq);
  }

  private put(tx: Transaction, message: Origin & Pick<Message, "recipient">): void {
    const { seq, task, recipient, session, chain } = message;
    tx.defer(
      "askers",
      `INSERT INTO askers VALUES (?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)`,
      seq,
      task,
      recipient,
      session,
      JSON.stringify(chain),
    );
  }
}

function agentsOf({ recipient, chain }: Row, agent: string): string[] {
  const agents = JSON.parse(chain) as string[];
  const own = agents.indexOf(agent);
  // As in `chainOf`: a broadcast is never a request, so those whom the agent asked drop out.
  if (recipient === "*" && own >= 0) return agents.slice(0, own);
  return agents.filter((other) => other !== agent);
}

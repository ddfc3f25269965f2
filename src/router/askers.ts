import { isRequest } from "../protocol/envelope.js";
import type { Reader, Transaction } from "../store/store.js";
import { type Message, ownTask } from "./message.js";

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
  constructor(private readonly store: Reader) {}

  note(tx: Transaction, message: Message): void {
    const { seq, task, recipient, session, chain } = message;
    // The name of a message's own task says who asked, and an answer brings no new work.
    if (task === ownTask(message) || (chain.includes(recipient) && !isRequest(message))) return;
    const insert = tx.sql("INSERT OR REPLACE INTO askers VALUES (?, ?, ?, ?, ?)");
    insert.run(seq, task, recipient, session, JSON.stringify(chain));
  }

  /** Oldest first. If nobody asked in this session, the agent may have brought the work from another. */
  of(agent: string, session: string, task: string): Ask[] {
    const rows = this.store
      .sql<Row>(
        `SELECT seq, recipient, session, chain FROM askers
         WHERE task = @task AND recipient = @agent
         UNION ALL SELECT seq, recipient, session, chain FROM askers
         WHERE task = @task AND recipient = '*' AND session = @session`,
      )
      .all({ task, agent, session })
      .map((row) => ({ ...row, agents: agentsOf(row, agent) }))
      .filter(({ agents }) => agents.length > 0)
      .sort((a, b) => a.seq - b.seq);
    const here = rows.filter((row) => row.session === session);
    return here.length > 0 ? here : rows;
  }
}

function agentsOf({ recipient, chain }: Row, agent: string): string[] {
  const agents = JSON.parse(chain) as string[];
  const own = agents.indexOf(agent);
  // As in `chainOf`: a broadcast is never a request, so those whom the agent asked drop out.
  if (recipient === "*" && own >= 0) return agents.slice(0, own);
  return agents.filter((other) => other !== agent);
}

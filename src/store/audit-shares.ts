import type { AuditRow } from "./audit.js";
import type { Share } from "./audit-anchor.js";
import type { Reader } from "./store.js";

/** What people did, and what changed who may do what. */
const LASTING =
  /^(stop|release|started|restored|row\.damaged|approval\.(signed|denied))$|^(jog|grant|mission|queue|charging|site|agent|operator|session)\./;
const ENDS = /^tool\.(succeeded|failed|cancelled)$/;
/** A motion's end is looked for this many spared rows after its start. */
const STARTS_BACK = 200;
/** For this many tasks it is remembered which agent acted last. */
const TASKS_KNOWN = 10_000;

export interface ShareParts {
  store: Reader;
  roles: { get(id: string): { type: string } | undefined };
}

/** Says whose share an audit row counts against, and of which budget. */
export class AuditShares {
  private lastActors = new Map<string, string>();
  private earlierActors = new Map<string, string>();

  constructor(private readonly parts: ShareParts) {}

  /** For the rows that follow those kept so far. They must be given in order. */
  sorter(): (row: AuditRow) => Share {
    const isSpared = this.sparing();
    return (row) => ({
      budget: isSpared(row) ? "spared_audit" : "older_audit",
      account: this.accountOf(row),
    });
  }

  /** What the hub does in a task counts against the agent that last acted there. */
  private accountOf({ actor, task }: AuditRow): string {
    if (task === null) return actor;
    const isHub = actor === "gateway" || this.parts.roles.get(actor)?.type === "service";
    const account = isHub
      ? (this.lastActors.get(task) ?? this.earlierActors.get(task) ?? actor)
      : actor;
    if (this.lastActors.size >= TASKS_KNOWN)
      [this.earlierActors, this.lastActors] = [this.lastActors, new Map()];
    this.lastActors.set(task, account);
    return account;
  }

  /** Rows about motions and people are spared. A request's end is spared if its start was. */
  private sparing(): (row: AuditRow) => boolean {
    const keyOf = ({ actor, detail }: AuditRow) => `${actor}/${detailOf(detail).request}`;
    const recent = this.parts.store
      .sql<AuditRow>(
        `SELECT audit.* FROM audit_kept INDEXED BY audit_kept_spared JOIN audit USING (seq)
         WHERE budget = 'spared_audit' ORDER BY audit_kept.seq DESC LIMIT ${STARTS_BACK}`,
      )
      .all();
    const started = new Set(recent.filter(({ kind }) => kind === "tool.started").map(keyOf));
    return (row) => {
      if (ENDS.test(row.kind)) return started.has(keyOf(row));
      if (row.kind !== "tool.started") return LASTING.test(row.kind);
      const { signers = [], grants = [], motions = [] } = detailOf(row.detail);
      const hadEffect = signers.length + grants.length + motions.length > 0;
      if (hadEffect) started.add(keyOf(row));
      return hadEffect;
    };
  }
}

type Detail = { request?: string } & Partial<Record<"signers" | "grants" | "motions", unknown[]>>;

/** A damaged row must not stop retention. Verification is what reports it. */
function detailOf(json: string): Detail {
  try {
    return JSON.parse(json) ?? {};
  } catch {
    return {};
  }
}

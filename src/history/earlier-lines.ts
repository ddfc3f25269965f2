import type { Records } from "../identity/records.js";
import type { HistoryRecord } from "../protocol/history.js";
import type { Code } from "../protocol/problem.js";
import type { RobotStep } from "../protocol/robot.js";
import { fieldAt } from "../protocol/template.js";
import type { MessageLog } from "../router/message-log.js";
import type { AuditRow } from "../store/audit.js";
import { auditRowsBetween } from "../store/audit-query.js";
import { type NewLine, outcomeOf, RESTARTED } from "./history.js";
import type { HistoryTable, StoredLine } from "./history-table.js";
import { askersOf, jogEnding, jogLine, releaseLine, stopLine } from "./lines.js";

/** Audit rows for one turn of the event loop. */
const BATCH = 200;

interface Parts {
  records: Pick<Records, "store" | "roles">;
  log: Pick<MessageLog, "sent" | "finalAnswerTo">;
  table: Pick<HistoryTable, "backlog" | "clearBacklog" | "put">;
}

/** The fields that the rows of interest have, each in some of them. */
type Detail = Partial<
  Record<"id" | "request" | "direction" | "mission", string> &
    Record<"chain" | "tools" | "signers" | "grants" | "stoppedBy", string[]> & {
      code: Code;
      motions: RobotStep[];
    }
>;

/**
 * After an upgrade, builds history lines from the audit rows of the version that kept no history.
 * It runs in the background, and starts again at the next start if it is interrupted.
 */
export async function addEarlierLines(parts: Parts): Promise<void> {
  const { records, table } = parts;
  const through = table.backlog;
  if (through === undefined) return;
  const reader = new AuditReader(parts);
  let after = 0;
  await records.store.inBatches((tx) => {
    const rows = auditRowsBetween(records.store, after, through, BATCH);
    for (const row of rows) reader.read(row);
    if (rows.length === 0) {
      reader.restart();
      table.clearBacklog(tx);
    }
    for (const { seq, record } of reader.ended.splice(0)) table.put(tx, record, seq);
    after = rows.at(-1)?.seq ?? after;
    return rows.length > 0;
  });
}

class AuditReader {
  readonly ended: StoredLine[] = [];
  /** The requests that have not ended yet. `counts` marks those that did more than read. */
  private readonly open = new Map<string, StoredLine & { counts?: boolean }>();
  private readonly granters = new Map<string, string>();
  private stoppers: string[] = [];

  constructor(private readonly parts: Parts) {}

  read(row: AuditRow): void {
    const { kind, actor } = row;
    if (kind === "message") return;
    const detail = detailOf(row);
    if (kind === "started") this.restart();
    else if (kind === "grant.added") this.granters.set(detail.id ?? "", actor);
    else if (kind === "stop") {
      this.stoppers = [...new Set([...this.stoppers, actor])];
      this.ended.push(lineFrom(row, stopLine(actor)));
    } else if (kind === "release") {
      this.ended.push(lineFrom(row, releaseLine(actor, detail.stoppedBy ?? this.stoppers)));
      this.stoppers = [];
    } else if (kind === "jog.started") {
      const facts = { ...jogLine(actor, detail.direction ?? ""), startedAt: timeOf(row) };
      this.open.set("jog", { ...lineFrom(row, facts), counts: true });
    } else if (kind === "jog.ended") {
      this.end(
        "jog",
        row,
        jogEnding({ code: detail.code ?? "cancelled", reason: `${detail.code}` }),
      );
    } else if (/^(tool|approval)\./.test(kind) && row.task !== null && detail.request) {
      this.readRequest(row, detail, `${row.task}\n${detail.request}`);
    }
  }

  /** Ends the open lines as interrupted, because the gateway restarted at this point of the log. */
  restart(): void {
    for (const { seq, record, counts } of this.open.values()) {
      const cutOff = {
        ...record,
        ...RESTARTED,
        outcome: "interrupted",
        endedAt: undefined,
      } as const;
      if (counts) this.ended.push({ seq, record: cutOff });
    }
    this.open.clear();
  }

  private readRequest(row: AuditRow, detail: Detail, key: string): void {
    const { kind, actor } = row;
    const { chain, tools = [], signers = [], grants = [], motions = [], code } = detail;
    // Retention may have kept a motion's start and end, and not its check.
    if (!this.open.has(key) && (kind === "tool.checked" || kind === "tool.started")) {
      const facts = {
        askers: this.askersOf([actor]),
        what: tools.join(", "),
        task: row.task ?? "",
      };
      this.open.set(key, lineFrom(row, { kind: "job", ...facts }));
    }
    const line = this.open.get(key);
    if (!line) return;
    const { record } = line;
    if (chain) record.askers = this.askersOf(chain);
    record.what ||= tools.join(", ");
    record.mission ??= detail.mission;
    if (kind === "approval.asked") line.counts = true;
    else if (kind === "approval.denied") record.endedBy = [actor];
    else if (kind === "tool.started") {
      line.counts ||= signers.length + grants.length + motions.length > 0;
      record.startedAt ??= timeOf(row);
      record.approvedBy = signers;
      record.grants = grants.map((id) => ({ id, by: this.granters.get(id) }));
      if (motions.length > 0 && !record.mission)
        record.what = motions.map(motionInWords).join("; ");
    } else if (kind.startsWith("tool.") && kind !== "tool.checked") {
      const request = line.counts ? this.requestOf(actor, detail) : undefined;
      const answer = request && this.parts.log.finalAnswerTo(request);
      const said = fieldAt(answer?.body, "reason");
      const known = code === "denied" && record.endedBy ? `${record.endedBy} denied it` : code;
      record.session = request?.session;
      this.end(key, row, { code, reason: code && (typeof said === "string" ? said : known) });
    }
  }

  /** The audit log has no reasons, but the messages may still be there. */
  private requestOf(from: string, { request = "" }: Detail) {
    try {
      return this.parts.log.sent(from, request);
    } catch {
      return undefined;
    }
  }

  private end(key: string, row: AuditRow, ending: Pick<HistoryRecord, "code" | "reason">): void {
    const line = this.open.get(key);
    this.open.delete(key);
    if (!line?.counts) return;
    const { seq, record } = line;
    if (ending.code === "stopped") record.endedBy = this.stoppers;
    const outcome = outcomeOf(ending.code, !!record.startedAt);
    this.ended.push({ seq, record: { ...record, ...ending, outcome, endedAt: timeOf(row) } });
  }

  private askersOf(chain: string[]): HistoryRecord["askers"] {
    return askersOf(chain, this.parts.records.roles);
  }
}

const timeOf = ({ at }: AuditRow) => new Date(at).toISOString();

function lineFrom(row: AuditRow, facts: NewLine): StoredLine {
  const [{ seq }, at] = [row, timeOf(row)];
  return { seq, record: { outcome: "succeeded", ...facts, id: `audit-${seq}`, at, endedAt: at } };
}

/** A damaged row must not keep the rest from being read. Verification is what reports it. */
function detailOf({ detail }: AuditRow): Detail {
  try {
    return JSON.parse(detail) ?? {};
  } catch {
    return {};
  }
}

function motionInWords(step: RobotStep): string {
  if (step.kind === "drive")
    return `Drive ${Math.abs(step.distance)} m ${step.distance < 0 ? "backwards" : "forwards"}`;
  if (step.kind === "turn")
    return `Turn ${Math.round((Math.abs(step.angle) * 180) / Math.PI)}° ${step.angle < 0 ? "right" : "left"}`;
  return step.kind === "go_to" ? `Go to (${step.x}, ${step.y})` : "Move the arm";
}

import type { HistoryRecord } from "../protocol/history.js";
import { capitalised, listInWords, nameOf } from "../protocol/quote.js";

function askerInWords({ id, owner }: HistoryRecord["askers"][number]): string {
  if (id === "ROS") return "A call of the ROS service";
  return owner && !id.startsWith("operator:") ? `${id} (for ${owner})` : nameOf(id);
}

/** Who asked for what. */
export function titleOf({ kind, askers, what }: HistoryRecord): string {
  const [first, ...through] = askers.map(askerInWords);
  if (!first) return capitalised(what);
  if (kind !== "job") return `${first} ${what}`;
  return `${first} asked${through.length > 0 ? `, through ${listInWords(through)}` : ""}: ${what}`;
}

/** Who allowed it, and how it ended. */
export function detailOf(record: HistoryRecord): string {
  if (["stop", "release", "incident"].includes(record.kind)) return "";
  return [approvalOf(record), endingOf(record)].flatMap((one) => (one ? `${one}.` : [])).join(" ");
}

function approvalOf({ kind, startedAt, approvedBy = [], grants = [] }: HistoryRecord) {
  if (kind === "charging") return `Under the standing rule of ${listInWords(approvedBy)}`;
  const granted = grants.map(({ id, by }) => (by ? `${by}'s grant ${id}` : `the grant ${id}`));
  const ways = [
    ...(granted.length > 0 ? [`allowed by ${listInWords(granted)}`] : []),
    ...(approvedBy.length > 0 ? [`approved by ${listInWords(approvedBy)}`] : []),
  ];
  if (ways.length > 0) return capitalised(ways.join(", and "));
  return kind === "job" && startedAt ? "It needed no approval" : undefined;
}

function endingOf(record: HistoryRecord): string {
  const { outcome, startedAt, endedAt, endedBy = [], completed, code, reason = code } = record;
  if (outcome === "waiting") return "It has not started yet";
  if (outcome === "running") return "It is running";
  const ran = startedAt && endedAt && ` after ${span(Date.parse(endedAt) - Date.parse(startedAt))}`;
  if (outcome === "succeeded") return `${record.kind === "jog" ? "Let go" : "Done"}${ran || ""}`;
  const done = completed ? `, with ${completed} ${completed === 1 ? "call" : "calls"} done` : "";
  const isBeforeStart = !startedAt && outcome !== "refused" && outcome !== "denied";
  const when = isBeforeStart ? " before it started" : `${ran || ""}${done}`;
  if (outcome === "stopped" && endedBy.length > 0) {
    return `Stopped by ${listInWords(endedBy.map(nameOf))}${when}`;
  }
  if (outcome === "denied" && !startedAt) return reason?.replace(/\.$/, "") ?? "Denied";
  // A mission can throw any text, which must not pass for the gateway's.
  const why = code === "mission_failed" ? `the mission said ${JSON.stringify(reason)}` : reason;
  return `${capitalised(outcome)}${when}: ${why}`;
}

function span(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds) / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

import { stringify } from "csv-stringify/sync";
import type { CallRecord, MissionReport } from "../protocol/mission.js";
import { fieldsOf } from "./report-fields.js";

const COLUMNS = [
  ...["mission", "part", "call", "at", "seconds", "line", "tool", "args", "x", "y", "yaw"],
  ...["outcome", "code", "reason", "field", "value"],
];

/** A row for the mission, then one for each field of its inputs, its result and its calls' results. */
export function reportAsCsv(report: MissionReport): string {
  const { id, name, askedAt, state, code, reason } = report;
  const rows = [
    { part: "mission", at: askedAt, outcome: state, code, reason, field: "name", value: name },
    ...(["inputs", "result", "gathered"] as const).flatMap((part) =>
      fieldsOf(report[part])
        .filter(([field]) => field !== "" || part === "result")
        .map(([field, value]) => ({ part, field, value })),
    ),
    ...report.calls.flatMap(rowsOfCall),
  ];
  return stringify(
    rows.map((row) => ({ mission: id, ...row })),
    {
      columns: COLUMNS,
      header: true,
      // Without a byte-order mark, Excel reads the file in the computer's own code page.
      bom: true,
      escape_formulas: true,
      // Where the list separator is a semicolon, an unquoted text could begin a cell of its own.
      quoted_string: true,
      cast: { boolean: String },
    },
  );
}

function rowsOfCall({ pose, error, result, ...call }: CallRecord, index: number): object[] {
  const outcome = error ? "failed" : call.seconds === undefined ? "unfinished" : "succeeded";
  const row = { part: "call", call: index + 1, ...call, ...pose, outcome, ...error };
  const fields = fieldsOf(result ?? undefined);
  return fields.length > 0 ? fields.map(([field, value]) => ({ ...row, field, value })) : [row];
}

import type { MissionReport } from "../protocol/mission.js";
import { reportAsCsv } from "./report-csv.js";
import { reportAsMarkdown } from "./report-markdown.js";

/** Each form in which a report can be exported, with its media type. */
export const reportFormats = {
  json: {
    type: "application/json",
    write: (report: MissionReport) => `${JSON.stringify(report, null, 2)}\n`,
  },
  csv: { type: "text/csv", write: reportAsCsv },
  markdown: { type: "text/markdown", write: reportAsMarkdown },
};

export type ReportFormat = keyof typeof reportFormats;

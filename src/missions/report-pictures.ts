import { attachmentsIn } from "../protocol/attachment.js";
import type { MissionReport } from "../protocol/mission.js";
import { type ReportFormat, reportFormats } from "./report.js";
import { pictureCaptions } from "./report-markdown.js";

/** Gives a picture's URL, which may hold the picture itself. Undefined if it is no longer kept. */
export type PictureUrl = (id: string) => Promise<string | undefined>;

export const picturesOf = ({ calls }: MissionReport) =>
  attachmentsIn(calls.map(({ result }) => result));

/**
 * A report with the pictures that its calls took. It comes in pieces, one for each picture, so that
 * a long round is never in memory at once. CSV has only their ids.
 */
export async function* exportReport(
  report: MissionReport,
  format: ReportFormat,
  urlOf: PictureUrl,
): AsyncGenerator<string> {
  const text = reportFormats[format].write(report);
  const ids = picturesOf(report);
  if (ids.length === 0 || format === "csv") {
    yield text;
  } else if (format === "markdown") {
    const captions = pictureCaptions(report);
    yield `${text}\n## Pictures\n`;
    for (const id of ids) {
      const url = await urlOf(id);
      yield `\n${captions.get(id)}\n\n${url ? `![${id}](${url})` : "It is no longer kept."}\n`;
    }
  } else {
    // The object is opened again before its closing brace.
    yield `${text.trimEnd().slice(0, -1).trimEnd()},\n  "attachments": {`;
    for (const [index, id] of ids.entries()) {
      const url = JSON.stringify((await urlOf(id)) ?? null);
      yield `${index > 0 ? "," : ""}\n    "${id}": ${url}`;
    }
    yield "\n  }\n}\n";
  }
}

import { attachmentsIn } from "../protocol/attachment.js";
import type { MissionReport } from "../protocol/mission.js";
import { type ReportFormat, reportFormats } from "./report.js";
import { pictureCaptions } from "./report-markdown.js";

/** Gives a picture's URL, which may hold the picture itself. Undefined if it is no longer kept. */
export type PictureUrl = (id: string) => Promise<string | undefined>;

const picturesOf = ({ calls }: MissionReport) => attachmentsIn(calls.map(({ result }) => result));

/** A report as text, and what is needed to add its pictures. */
export interface RenderedReport {
  format: ReportFormat;
  text: string;
  ids: string[];
  captions: Map<string, string>;
}

export function renderReport(report: MissionReport, format: ReportFormat): RenderedReport {
  const text = reportFormats[format].write(report);
  return { format, text, ids: picturesOf(report), captions: pictureCaptions(report) };
}

/**
 * A report with the pictures that its calls took. It comes in pieces, one for each picture, so that
 * a long round is never in memory at once. CSV has only their ids.
 */
export async function* withPictures(
  { format, text, ids, captions }: RenderedReport,
  urlOf: PictureUrl,
): AsyncGenerator<string> {
  if (ids.length === 0 || format === "csv") {
    yield text;
  } else if (format === "markdown") {
    yield `${text}\n## Pictures\n`;
    for (const id of ids) {
      const url = await urlOf(id);
      yield `\n${captions.get(id)}\n\n${url ? `![${id}](${url})` : "It is no longer kept."}\n`;
    }
  } else {
    // Cut off the report's closing brace, so that the attachments can be streamed in as one more
    // key.
    yield `${text.trimEnd().slice(0, -1).trimEnd()},\n  "attachments": {`;
    for (const [index, id] of ids.entries()) {
      const url = JSON.stringify((await urlOf(id)) ?? null);
      yield `${index > 0 ? "," : ""}\n    "${id}": ${url}`;
    }
    yield "\n  }\n}\n";
  }
}

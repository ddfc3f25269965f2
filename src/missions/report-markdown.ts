import { attachmentsIn, isAttachment } from "../protocol/attachment.js";
import type { CallRecord, MissionReport } from "../protocol/mission.js";
import type { Problem } from "../protocol/problem.js";
import { fieldsOf } from "./report-fields.js";

/** A picture in base64 would bury the readings around it. */
const LONGEST_VALUE = 2000;

/** Whatever a user or a tool wrote stands in a code span, where Markdown reads no markup or link. */
export function reportAsMarkdown(report: MissionReport): string {
  const { id, name, state, code, reason = "", requesters, session, askedAt, endedAt } = report;
  const calls = report.calls.map((call, index) => ({ ...call, number: index + 1 }));
  const sections: [title: string, lines: string[]][] = [
    ["Inputs", Object.keys(report.inputs).length > 0 ? listOf(report.inputs) : []],
    ["Result", listOf(report.result)],
    ["Gathered before it ended", listOf(report.gathered)],
    ["Calls that failed", calls.filter(({ error }) => error).flatMap(linesOfCall)],
    ["Calls", calls.flatMap(linesOfCall)],
    ["Source", codeBlock(report.source)],
  ];
  return [
    `# Mission ${span(name ?? id)}`,
    "",
    `- State: ${state}${code ? `, ${inWords({ code, reason })}` : ""}`,
    `- Id: ${span(id)}`,
    `- Asked by ${requesters.map(span).join(" via ")}, in the session ${span(session)}`,
    `- Asked at ${askedAt}${endedAt ? `, ended at ${endedAt}` : ""}`,
    ...sections.flatMap(([title, lines]) =>
      lines.length > 0 ? ["", `## ${title}`, "", ...lines] : [],
    ),
    "",
  ].join("\n");
}

function linesOfCall(call: CallRecord & { number: number }): string[] {
  const { number, tool, args, line, at, seconds, pose, result, error } = call;
  const written = `${tool}(${Object.keys(args).length > 0 ? JSON.stringify(args) : ""})`;
  const facts = [
    `line ${line}`,
    at,
    ...(seconds === undefined ? [] : [`${seconds.toFixed(1)} s`]),
    ...(pose ? [`ended at ${poseInWords(pose)}`] : []),
  ];
  const ending = seconds === undefined ? "did not end" : "succeeded";
  return [
    `- Call ${number}, ${span(written)} (${facts.join(", ")}) ${error ? `failed, ${inWords(error)}` : ending}`,
    ...listOf(result ?? undefined).map((item) => `  ${item}`),
  ];
}

const inWords = ({ code, reason }: Problem) => `${span(code)}: ${span(reason)}`;

function listOf(value: unknown): string[] {
  return fieldsOf(value, "", isAttachment).map(([path, inner]) => {
    const shown = isAttachment(inner)
      ? `picture ${span(inner.attachment)}`
      : span(JSON.stringify(inner));
    return `- ${path && `${span(path)}: `}${shown}`;
  });
}

/** For each picture, by its id: what the mission called it, and which call took it, when and where. */
export function pictureCaptions({ result, gathered, calls }: MissionReport): Map<string, string> {
  const paths = new Map<string, string>();
  for (const [path, inner] of fieldsOf(result ?? gathered, "", isAttachment)) {
    if (path && isAttachment(inner)) paths.set(inner.attachment, `${span(path)}: `);
  }
  const captions = new Map<string, string>();
  for (const [index, call] of calls.entries()) {
    const where = call.pose ? `, at ${poseInWords(call.pose)}` : "";
    for (const id of attachmentsIn(call.result).filter((one) => !captions.has(one))) {
      captions.set(id, `${paths.get(id) ?? ""}call ${index + 1}, ${call.at}${where}`);
    }
  }
  return captions;
}

const poseInWords = ({ x, y }: { x: number; y: number }) =>
  `x ${x.toFixed(2)} m, y ${y.toFixed(2)} m`;

/** More backticks than any run of them in the text, so that the text cannot close it. */
function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

function span(text: string): string {
  const kept = text.slice(0, LONGEST_VALUE).toWellFormed();
  const line = kept.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, " ");
  const fence = fenceFor(line, 1);
  const padded = /^`|`$|^$/.test(line) ? ` ${line} ` : line;
  const cut = text.length > LONGEST_VALUE ? ` (cut from ${text.length} characters)` : "";
  return fence + padded + fence + cut;
}

function codeBlock(source: string): string[] {
  const fence = fenceFor(source, 3);
  return [`${fence}js`, source.trimEnd(), fence];
}

import { notesInWords, type Progress, type Result } from "./plan.js";

export const isProgress = (answer: Progress | Result): answer is Progress =>
  ["awaiting_approval", "queued", "running"].includes(answer.outcome);

/** What a draft says, in one line for a person or an assistant. */
export function progressInWords(progress: Progress): string {
  if (progress.outcome === "awaiting_approval") {
    const waiting = `Waiting for an operator's approval (${progress.approval})`;
    return [waiting, ...notesInWords(progress)].join(". ");
  }
  if (progress.outcome === "queued") {
    return `Queued at position ${progress.position}: ${progress.waitingFor}`;
  }
  const { waiting, told, doing } = progress;
  if (told !== undefined) return `The mission says: ${JSON.stringify(told)}`;
  const where = positionInWords(progress);
  if (waiting) return `Waiting in ${where}: ${waiting.reason}`;
  return `Running ${where}${doing ? `: ${doing}` : ""}`;
}

/** A mission's calls are counted as they come, since its source may not tell how many there are. */
export function positionInWords({ step, steps, line }: Progress & { outcome: "running" }): string {
  if (steps !== undefined) return `step ${step} of ${steps}`;
  return line === undefined ? "a mission" : `line ${line} of a mission`;
}

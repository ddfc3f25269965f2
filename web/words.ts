import type { Progress, Result } from "../src/protocol/plan.js";

export type Tone = "good" | "busy" | "warn" | "bad";

export interface Outcome {
  text: string;
  tone?: Tone;
}

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The gateway's reasons are clauses. */
export const sentence = (clause: string) =>
  capitalized(clause) + (/[.!?]$/.test(clause) ? "" : ".");

export const nameOf = (agent: string) => agent.replace(/^operator:/, "");

/** Joins the parts that are there. */
export const dotted = (...parts: unknown[]) => parts.filter(Boolean).join(" · ");

/** The entries of a list as people type it, in any script. */
export const listIn = (text: string) =>
  text
    .split(/[,，、]/)
    .map((entry) => entry.trim())
    .filter(Boolean);

export const metres = (value: number) => `${(Math.round(value * 10) / 10 + 0).toFixed(1)} m`;

export const degrees = (radians: number) => Math.round((radians * 180) / Math.PI) + 0;

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.ceil(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes >= 120) return `${Math.floor(minutes / 60)} h`;
  return `${minutes}:${String(whole % 60).padStart(2, "0")}`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function timeOf(at: string | number): string {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

export const spanOf = (start: string, end: string) =>
  calendar.formatRange(new Date(start), new Date(end));

export const withLocalTimes = (text: string) =>
  text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (at) =>
    Number.isNaN(Date.parse(at)) ? at : calendar.format(new Date(at)),
  );

function runningOf(status: Progress & { outcome: "running" }): Outcome {
  const { step, steps, line, doing, waiting } = status;
  const where = steps ? `step ${step} of ${steps}` : line ? `line ${line}` : "the mission";
  if (waiting) return { text: `${capitalized(where)} waits: ${waiting.reason}`, tone: "warn" };
  return { text: `Running ${where}${doing ? `: ${doing}` : ""}`, tone: "busy" };
}

/** A `tool.result` body, as a text and a tone. */
export function outcomeOf(status: Progress | Result): Outcome {
  switch (status.outcome) {
    case "awaiting_approval":
      return { text: "Waits for approval", tone: "warn" };
    case "queued":
      return { text: `Queued, number ${status.position}: ${status.waitingFor}`, tone: "warn" };
    case "running":
      return runningOf(status);
    case "succeeded": {
      const { answer = "Done" } = (status.result ?? {}) as { answer?: string };
      return { text: answer, tone: "good" };
    }
    default: {
      const ended = status.outcome === "refused" ? "Not run" : "Ended";
      const what = status.code === "interrupted" ? "Interrupted" : ended;
      return { text: `${what}: ${withLocalTimes(nameOf(status.reason))}`, tone: "bad" };
    }
  }
}

export const isOpen = ({ outcome }: Progress | Result) =>
  outcome === "awaiting_approval" || outcome === "queued" || outcome === "running";

/** The gateway's reasons are clauses. */
export const sentence = (clause) =>
  clause.charAt(0).toUpperCase() + clause.slice(1) + (/[.!?]$/.test(clause) ? "" : ".");

export const nameOf = (agent) => agent.replace(/^operator:/, "");

export const metres = (value) => `${(Math.round(value * 10) / 10 + 0).toFixed(1)} m`;

export function duration(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes >= 120) return `${Math.floor(minutes / 60)} h`;
  return `${minutes}:${String(whole % 60).padStart(2, "0")}`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function timeOf(at) {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

export const spanOf = (start, end) => calendar.formatRange(new Date(start), new Date(end));

export const withLocalTimes = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (at) =>
    Number.isNaN(Date.parse(at)) ? at : calendar.format(new Date(at)),
  );

/** A `tool.result` body, as a text and a tone. */
export function outcomeOf({ outcome, step, steps, waiting, reason, result }) {
  if (outcome === "awaiting_approval") return { text: "Waits for approval", tone: "warn" };
  if (waiting) return { text: `Step ${step} of ${steps} waits: ${waiting.reason}`, tone: "warn" };
  if (outcome === "running") return { text: `Running step ${step} of ${steps}`, tone: "busy" };
  if (outcome === "succeeded") return { text: result?.answer ?? "Done", tone: "good" };
  const what = outcome === "refused" ? "Not run" : "Ended";
  return { text: `${what}: ${withLocalTimes(nameOf(reason))}`, tone: "bad" };
}

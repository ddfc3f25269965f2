const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The gateway's reasons are clauses. */
export const sentence = (clause) => capitalized(clause) + (/[.!?]$/.test(clause) ? "" : ".");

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

/** Whether a `tool.result` body is a draft. */
export const isOpen = ({ outcome }) => ["awaiting_approval", "queued", "running"].includes(outcome);

function runningOf({ step, steps, line, doing, waiting }) {
  const where = steps ? `step ${step} of ${steps}` : line ? `line ${line}` : "the mission";
  if (waiting) return { text: `${capitalized(where)} waits: ${waiting.reason}`, tone: "warn" };
  return { text: `Running ${where}${doing ? `: ${doing}` : ""}`, tone: "busy" };
}

/** A `tool.result` body, as a text and a tone. */
export function outcomeOf(status) {
  const { outcome, position, waitingFor, reason, result } = status;
  if (outcome === "awaiting_approval") return { text: "Waits for approval", tone: "warn" };
  if (outcome === "queued")
    return { text: `Queued, number ${position}: ${waitingFor}`, tone: "warn" };
  if (outcome === "running") return runningOf(status);
  if (outcome === "succeeded") return { text: result?.answer ?? "Done", tone: "good" };
  const what = outcome === "refused" ? "Not run" : "Ended";
  return { text: `${what}: ${withLocalTimes(nameOf(reason))}`, tone: "bad" };
}

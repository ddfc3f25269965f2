import { batch, computed, signal } from "@preact/signals";
import { historyOutcomes } from "../../src/protocol/history.js";
import { pushed } from "../state.js";
import { capitalized } from "../words.js";

const HOUR = 3_600_000;
const PERIODS = {
  "Last hour": HOUR,
  "Last 2 hours": 2 * HOUR,
  "Last 24 hours": 24 * HOUR,
  "Last 7 days": 168 * HOUR,
};
const BETWEEN = "between";

type Filter = Partial<Record<"person" | "outcome" | "since" | "until", string>>;

const filter = signal<Filter>({});
const period = signal("");
/** The `before` of each page from the second to the one on show. */
export const pageStarts = signal<number[]>([]);

export const query = computed(() => {
  const fields = Object.entries({ ...filter.value, before: pageStarts.value.at(-1) });
  return String(
    new URLSearchParams(fields.flatMap(([key, value]) => (value ? [[key, `${value}`]] : []))),
  );
});

function change(fields: Filter): void {
  batch(() => {
    filter.value = { ...filter.value, ...fields };
    pageStarts.value = [];
  });
}

/** Nothing for a field that is empty or half typed. */
const timeIn = (at: string | number) => new Date(at).toJSON() ?? undefined;

/** It counts back on the gateway's clock, which need not agree with the browser's. */
function choosePeriod(chosen: string): void {
  period.value = chosen;
  const now = pushed.beat.peek()?.wall ?? Date.now();
  change({ since: Number(chosen) ? timeIn(now - Number(chosen)) : undefined, until: undefined });
}

/** As a `datetime-local` field holds it. */
function localTime(at: string | undefined): string {
  const date = new Date(at ?? Number.NaN);
  return timeIn(date.getTime() - date.getTimezoneOffset() * 60_000)?.slice(0, 16) ?? "";
}

const TimeField = ({ name, label }: { name: "since" | "until"; label: string }) => (
  <label>
    {label}
    <input
      type="datetime-local"
      max="9999-12-31T23:59"
      defaultValue={localTime(filter.peek()[name])}
      onChange={({ currentTarget }) => change({ [name]: timeIn(currentTarget.value) })}
    />
  </label>
);

export const Filters = () => (
  <div id="history-filter">
    <input
      type="search"
      aria-label="Person"
      placeholder="Agent, owner or operator"
      maxLength={256}
      autocapitalize="off"
      list="history-people"
      defaultValue={filter.peek().person}
      onInput={({ currentTarget }) => change({ person: currentTarget.value.trim() })}
    />
    <datalist id="history-people">
      {pushed.agents.value?.map(({ id, type }) => type !== "service" && <option value={id} />)}
    </datalist>
    <select
      aria-label="Time"
      value={period.value}
      onChange={({ currentTarget }) => choosePeriod(currentTarget.value)}
    >
      <option value="">Any time</option>
      {Object.entries(PERIODS).map(([name, length]) => (
        <option value={length}>{name}</option>
      ))}
      <option value={BETWEEN}>Between…</option>
    </select>
    <select
      aria-label="Outcome"
      value={filter.value.outcome ?? ""}
      onChange={({ currentTarget }) => change({ outcome: currentTarget.value })}
    >
      <option value="">Any outcome</option>
      {historyOutcomes.map((outcome) => (
        <option value={outcome}>{capitalized(outcome)}</option>
      ))}
    </select>
    {period.value === BETWEEN && (
      <>
        <TimeField name="since" label="From" />
        <TimeField name="until" label="Until" />
      </>
    )}
  </div>
);

import { isDeepStrictEqual } from "node:util";

/** For each writer, how many of its writes have been seen. */
export type VersionVector = Record<string, number>;

export interface Write {
  agent: string;
  priority: number;
  /** The version that the writer had read. */
  base: VersionVector;
  /** A value of null deletes the field. */
  fields: Record<string, unknown>;
}

/** A value of a field that no later write has seen and replaced. */
export interface Candidate {
  field: string;
  value: unknown;
  agent: string;
  counter: number;
  priority: number;
}

export interface Document {
  version: VersionVector;
  candidates: Candidate[];
}

export const EMPTY: Document = { version: {}, candidates: [] };

export function countOf(version: VersionVector, agent: string): number {
  return Object.hasOwn(version, agent) ? (version[agent] as number) : 0;
}

/**
 * A write replaces just the values that its writer had seen, which include its own. All others stay
 * beside it, so the document depends on the set of writes and not on their order of arrival.
 */
export function applyWrite({ version, candidates }: Document, write: Write): Document {
  const { agent, priority, base, fields } = write;
  const counter = countOf(version, agent) + 1;
  const isReplaced = (old: Candidate) =>
    Object.hasOwn(fields, old.field) &&
    (old.agent === agent || old.counter <= countOf(base, old.agent));
  const added = Object.entries(fields).map(([field, value]) => ({
    field,
    value,
    agent,
    counter,
    priority,
  }));
  const order = (a: string, b: string) => Number(a > b) - Number(a < b);
  return {
    version: { ...version, [agent]: counter },
    candidates: [...candidates.filter((old) => !isReplaced(old)), ...added].sort(
      (a, b) => order(a.field, b.field) || b.priority - a.priority || order(a.agent, b.agent),
    ),
  };
}

export interface View {
  version: VersionVector;
  /** A tied field has no value until a person has chosen. */
  value: Record<string, unknown>;
  /** Concurrent values that lost to a higher priority, or that are tied. */
  staged: { field: string; value: unknown; agent: string; state: "lost" | "tied" }[];
}

export function groupByField<Value extends { field: string }>(values: Value[]) {
  const groups = new Map<string, Value[]>();
  for (const value of values) groups.set(value.field, [...(groups.get(value.field) ?? []), value]);
  return groups;
}

export function viewOf({ version, candidates }: Document): View {
  const view: View = { version, value: {}, staged: [] };
  for (const [field, rivals] of groupByField(candidates)) {
    const best = rivals[0] as Candidate;
    const differs = ({ value }: Candidate) =>
      value !== best.value && !isDeepStrictEqual(value, best.value);
    const isTop = ({ priority }: Candidate) => priority === best.priority;
    const tied = rivals.some((rival) => isTop(rival) && differs(rival));
    if (!tied && best.value !== null) view.value[field] = best.value;
    for (const rival of tied ? rivals : rivals.filter(differs)) {
      const { value, agent } = rival;
      view.staged.push({ field, value, agent, state: isTop(rival) ? "tied" : "lost" });
    }
  }
  return view;
}

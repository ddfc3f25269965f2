import type { Description } from "../../protocol/plan.js";

type Places = Description["places"];

/** Characters. A longer list would crowd the context, so only the likely places are shown. */
const LONGEST_LIST = 1200;
const SHORTLIST = 10;
const FADING = 0.85;

const folded = (text: string) => text.normalize("NFKC").toLowerCase().replaceAll("_", " ");
export const namesOf = (places: Places, name: string) => [name, ...(places[name]?.aliases ?? [])];

/** The place that has this name or alias, in any case. */
export function placeCalled(places: Places, called: string): string | undefined {
  if (Object.hasOwn(places, called)) return called;
  const wanted = folded(called);
  return Object.keys(places).find((name) => namesOf(places, name).map(folded).includes(wanted));
}

function listed(places: Places, names: string[]): string {
  const entries = names.map((name) => {
    const aliases = namesOf(places, name).slice(1);
    return aliases.length > 0 ? `${name} (${aliases.join(", ")})` : name;
  });
  return `Places: ${entries.join(", ") || "none"}`;
}

/** Undefined for a site with too many to list. */
export function allPlaces(places: Places): string | undefined {
  const list = listed(places, Object.keys(places));
  return list.length <= LONGEST_LIST ? list : undefined;
}

/** The places whose spelling is closest to some part of `text`, in any script. */
export function likelyPlaces(places: Places, text: string): string {
  const pairsOf = (words: string): string[] =>
    [...` ${folded(words)} `].flatMap((letter, at, all) => (at > 0 ? all[at - 1] + letter : []));
  const said = new Map(pairsOf(text.replace(/\p{P}/gu, " ")).map((pair) => [pair, 1]));
  const likeness = (name: string) => {
    const pairs = pairsOf(name);
    return pairs.reduce((sum, pair) => sum + (said.get(pair) ?? 0), 0) / (pairs.length + 1);
  };
  const names = Object.keys(places);
  const likenessOf = (name: string) => Math.max(...namesOf(places, name).map(likeness));
  const shortlist: string[] = [];
  for (const _ of names.slice(0, SHORTLIST)) {
    const scores = names.map((name) => (shortlist.includes(name) ? -1 : likenessOf(name)));
    const best = names[scores.indexOf(Math.max(...scores))] as string;
    shortlist.push(best);
    // What one name has matched counts for less, so that its lookalikes leave room for other places.
    for (const pair of namesOf(places, best).flatMap(pairsOf))
      said.set(pair, (said.get(pair) ?? 0) * FADING);
  }
  return listed(places, shortlist);
}

/** The places that `text` names letter for letter, as whole words. A longer name hides a shorter. */
export function placesNamedIn(places: Places, text: string): string[] {
  let rest = folded(text);
  const segments = [...new Intl.Segmenter("und", { granularity: "word" }).segment(rest)];
  const edges = new Set([...segments.map(({ index }) => index), rest.length]);
  const found = new Set<string>();
  const spellings = Object.keys(places)
    .flatMap((name) => namesOf(places, name).map((called) => ({ name, called: folded(called) })))
    .sort((a, b) => b.called.length - a.called.length);
  for (const { name, called } of spellings) {
    for (let at = rest.indexOf(called); at >= 0; at = rest.indexOf(called, at + 1)) {
      if (!edges.has(at) || !edges.has(at + called.length)) continue;
      found.add(name);
      rest = rest.slice(0, at) + "\0".repeat(called.length) + rest.slice(at + called.length);
    }
  }
  return [...found];
}

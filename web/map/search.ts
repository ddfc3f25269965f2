import type { Point } from "../../src/geometry/pose.js";
import type { Place, Zone } from "../../src/protocol/site.js";
import { nameKey } from "../../src/protocol/site-checks.js";
import { pushed } from "../state.js";
import { picked, viewport } from "./picking.js";

export type Entry =
  { kind: "places"; name: string; value: Place } | { kind: "zones"; name: string; value: Zone };

export const ZONE_KINDS: Record<Zone["kind"], string> = {
  keep_out: "Keep-out zone",
  keep_in: "Keep-in zone",
  area: "Area",
};

const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;

export const pointsOf = ({ kind, value }: Entry): Point[] =>
  kind === "places" ? [[value.x, value.y]] : value.polygon;

/** The places and zones that have `query` in a name or an alias. An exact match comes first. */
export function search(query: string): Entry[] {
  const { places = {}, zones = {} } = pushed.site.value ?? {};
  const wanted = nameKey(query.trim());
  const keysOf = ({ name, value }: Entry) => [name, ...(value.aliases ?? [])].map(nameKey);
  const all = [
    ...Object.entries(places).map(([name, value]): Entry => ({ kind: "places", name, value })),
    ...Object.entries(zones).map(([name, value]): Entry => ({ kind: "zones", name, value })),
  ].sort((a, b) => inOrder(a.name, b.name));
  const found = all.filter((entry) => keysOf(entry).some((key) => key.includes(wanted)));
  return [...new Set([...found.filter((entry) => keysOf(entry).includes(wanted)), ...found])];
}

export function showOnMap(entry: Entry): void {
  const { kind, name, value } = entry;
  picked.value = kind === "places" ? { point: [value.x, value.y], place: name } : undefined;
  viewport.show(pointsOf(entry));
}

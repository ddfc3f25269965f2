import { EventEmitter } from "node:events";
import type { Polygon } from "../geometry/polygon.js";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import {
  type Place,
  placeSchema,
  siteNameSchema,
  type Zone,
  zoneSchema,
} from "../protocol/site.js";
import { faultOfOutline, nameClashes } from "../protocol/site-checks.js";
import type { Reader, Transaction } from "../store/store.js";

/** Metres that a `go_to` keeps from a place that it avoids. */
const PLACE_CLEARANCE = 1;
const CIRCLE_CORNERS = 16;

/** Its edges touch the circle from outside, so no point outside it is nearer than the clearance. */
function outlineAround({ x, y }: Place): Polygon {
  const radius = PLACE_CLEARANCE / Math.cos(Math.PI / CIRCLE_CORNERS);
  return Array.from({ length: CIRCLE_CORNERS }, (_, corner) => {
    const angle = (2 * Math.PI * corner) / CIRCLE_CORNERS;
    return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
  });
}

const someNames = (all: object) => Object.keys(all).slice(0, 20).join(", ") || "none";

export interface Layout {
  places: Record<string, Place>;
  zones: Record<string, Zone>;
}

/** What admins have saved. It is read as it is, even where an earlier version checked less. */
export function savedLayout(store: Reader): Layout {
  const saved = (kind: keyof Layout) =>
    Object.fromEntries(
      store
        .sql<{ name: string; value: string }>("SELECT name, value FROM site WHERE kind = ?")
        .all(kind)
        .map(({ name, value }) => [name, JSON.parse(value)]),
    );
  return { places: saved("places"), zones: saved("zones") };
}

/** A `value` of null removes the entry. It checks nothing. */
export function putSaved(
  tx: Transaction,
  kind: keyof Layout,
  name: string,
  value: Place | Zone | null,
): void {
  tx.sql("DELETE FROM site WHERE kind = ? AND name = ?").run(kind, name);
  if (value) tx.sql("INSERT INTO site VALUES (?, ?, ?)").run(kind, name, JSON.stringify(value));
}

/** Places and zones: those in the config, and those that an admin saved. */
export class Site extends EventEmitter<{ changed: [] }> implements Layout {
  /** Each is replaced on a change, so a plan can keep the ones that it was checked against. */
  places: Layout["places"];
  zones: Layout["zones"];

  constructor(
    private readonly records: Pick<Records, "store" | "audit">,
    private readonly configured: Layout,
  ) {
    super();
    const saved = savedLayout(records.store);
    this.places = { ...saved.places, ...configured.places };
    this.zones = { ...saved.zones, ...configured.zones };
  }

  place(name: string): Place {
    if (Object.hasOwn(this.places, name)) return this.places[name] as Place;
    const known = someNames(this.places);
    throw new Refusal("invalid_args", `there is no place "${name}"; the places are: ${known}`);
  }

  outline(zone: string): Polygon {
    if (Object.hasOwn(this.zones, zone)) return (this.zones[zone] as Zone).polygon;
    throw new Refusal("not_permitted", `the zone "${zone}" does not exist`);
  }

  /** What a name in `avoid` stands for. A zone and a place of the same name are both avoided. */
  toAvoid(name: string): { name: string; polygon: Polygon }[] {
    const outlines = [];
    if (Object.hasOwn(this.zones, name)) {
      outlines.push({ name: `the zone "${name}"`, polygon: this.outline(name) });
    }
    if (Object.hasOwn(this.places, name)) {
      const polygon = outlineAround(this.place(name));
      outlines.push({ name: `the ${PLACE_CLEARANCE} m around "${name}"`, polygon });
    }
    if (outlines.length > 0) return outlines;
    const known = `the zones are: ${someNames(this.zones)}; the places are: ${someNames(this.places)}`;
    throw new Refusal("invalid_args", `avoid: there is no zone or place "${name}"; ${known}`);
  }

  /** What could not be saved today, but is in force because it was saved earlier. */
  faults(): string[] {
    const outlines = Object.entries(this.zones).flatMap(([name, { polygon }]) => {
      const fault = faultOfOutline(polygon);
      return fault ? `the zone "${name}": ${fault}` : [];
    });
    const clashes = [...nameClashes(this.places), ...nameClashes(this.zones)];
    return [...outlines, ...clashes.map(({ reason }) => reason)];
  }

  /** A `value` of null removes it. What the config declares can be changed only there. */
  async save(kind: keyof Layout, name: string, value: unknown, operator: Operator): Promise<void> {
    const { store, audit } = this.records;
    requireRole(operator, "admin", "changing places and zones");
    parseOrRefuse(siteNameSchema, name, "invalid_args");
    if (Object.hasOwn(this.configured[kind], name)) {
      throw new Refusal("conflict", `"${name}" is declared in the config file; change it there`);
    }
    const schema = kind === "places" ? placeSchema : zoneSchema;
    const checked = parseOrRefuse<Place | Zone | null>(schema.nullable(), value, "invalid_args");
    store.write((tx) => {
      if (checked) this.requireDistinct(kind, name, checked);
      putSaved(tx, kind, name, checked);
      audit.record("site.changed", operator.name, { kind, name, value: checked });
    });
    await store.committed();
    // The other entries stay the same objects, which makes them quick to compare.
    const { [name]: _, ...others } = this[kind];
    Object.assign(this, { [kind]: checked ? { ...this[kind], [name]: checked } : others });
    this.emit("changed");
  }

  /** Against the table, which also has what was saved a moment ago and is not committed yet. */
  private requireDistinct(kind: keyof Layout, name: string, entry: Place | Zone): void {
    const all = { ...savedLayout(this.records.store)[kind], ...this.configured[kind] };
    const clash = nameClashes({ ...all, [name]: entry }).find(
      (pair) => pair.name === name || pair.other === name,
    );
    if (clash) throw new Refusal("conflict", clash.reason);
  }
}

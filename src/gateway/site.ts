import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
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

/** A polygon that encloses the circle of PLACE_CLEARANCE around a place. */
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

/** Says in words what refers to a place or a zone by this name, such as "ada's grant". */
export type UseFinder = (kind: keyof Layout, name: string) => string[];

interface Seen {
  name: string;
  value: unknown;
}

/** The zone that each alias stands for. */
export function zoneAliasesOf(zones: Layout["zones"]): Record<string, string> {
  const pairs = Object.entries(zones).flatMap(([name, { aliases = [] }]) =>
    aliases.map((alias) => [alias, name]),
  );
  return Object.fromEntries(pairs);
}

/**
 * The places and zones that admins have saved. They are not validated again, so that those which an
 * earlier version accepted stay in force.
 */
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
  /**
   * These two are replaced, never modified, so a plan can keep the ones that it was checked
   * against.
   */
  places: Layout["places"];
  zones: Layout["zones"];
  private readonly useFinders: UseFinder[] = [];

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

  /** The name of the zone that has this name or alias. */
  zoneCalled(called: string): string | undefined {
    if (Object.hasOwn(this.zones, called)) return called;
    return Object.keys(this.zones).find((name) => this.zones[name]?.aliases?.includes(called));
  }

  /**
   * The outlines that a name in `avoid` means. If a zone and a place share the name, it means both.
   */
  toAvoid(name: string): { name: string; polygon: Polygon }[] {
    const outlines = [];
    const zone = this.zoneCalled(name);
    if (zone !== undefined) {
      outlines.push({ name: `the zone "${zone}"`, polygon: this.outline(zone) });
    }
    if (Object.hasOwn(this.places, name)) {
      const polygon = outlineAround(this.place(name));
      outlines.push({ name: `the ${PLACE_CLEARANCE} m around "${name}"`, polygon });
    }
    if (outlines.length > 0) return outlines;
    const known = `the zones are: ${someNames(this.zones)}; the places are: ${someNames(this.places)}`;
    throw new Refusal("invalid_args", `avoid: there is no zone or place "${name}"; ${known}`);
  }

  /**
   * Describes the saved places and zones that are in force although today's checks would refuse
   * them.
   */
  faults(): string[] {
    const outlines = Object.entries(this.zones).flatMap(([name, { polygon }]) => {
      const fault = faultOfOutline(polygon);
      return fault ? `the zone "${name}": ${fault}` : [];
    });
    const clashes = [...nameClashes(this.places), ...nameClashes(this.zones)];
    return [...outlines, ...clashes.map(({ reason }) => reason)];
  }

  addUses(finder: UseFinder): void {
    this.useFinders.push(finder);
  }

  /** Describes everything that refers to this name, even if no place or zone has it now. */
  usesOf(kind: keyof Layout, name: string): string[] {
    return [...new Set(this.useFinders.flatMap((find) => find(kind, name)))];
  }

  /**
   * Adds, changes, renames or removes an entry in one step, so a zone is never briefly absent. A
   * `value` of null removes it. `was` is the entry as the operator last saw it, perhaps under
   * another name, or null for a new entry. Without `was`, any entry of that name is replaced.
   */
  async save(
    kind: keyof Layout,
    name: string,
    value: unknown,
    operator: Operator,
    was?: Seen | null,
  ): Promise<void> {
    const { store, audit } = this.records;
    requireRole(operator, "admin", "changing places and zones");
    parseOrRefuse(siteNameSchema, name, "invalid_args");
    const oldName = was?.name ?? name;
    const declared = [oldName, name].find((one) => Object.hasOwn(this.configured[kind], one));
    if (declared !== undefined) {
      throw new Refusal(
        "conflict",
        `"${declared}" is declared in the config file; change it there`,
      );
    }
    const schema = kind === "places" ? placeSchema : zoneSchema;
    const checked = parseOrRefuse<Place | Zone | null>(schema.nullable(), value, "invalid_args");
    const renamedFrom = oldName === name ? undefined : oldName;
    if (renamedFrom !== undefined) {
      if (!checked) throw new Refusal("invalid_args", "value: a new name needs a value");
      this.requireUnused(kind, renamedFrom, name);
    }
    store.write((tx) => {
      // Read the table, which also has the saves that are not committed yet.
      const saved = savedLayout(store)[kind];
      if (was !== undefined) requireAsSeen(saved, was, name);
      const { [oldName]: _, ...others } = saved;
      if (checked) requireDistinct({ ...others, ...this.configured[kind], [name]: checked }, name);
      putSaved(tx, kind, oldName, null);
      putSaved(tx, kind, name, checked);
      audit.record("site.changed", operator.name, { kind, name, value: checked, renamedFrom });
    });
    await store.committed();
    // The other entries stay the same objects, which makes them quick to compare.
    const { [oldName]: _, ...others } = this[kind];
    Object.assign(this, { [kind]: checked ? { ...others, [name]: checked } : others });
    this.emit("changed");
  }

  /** What refers to the old name would break, and what refers to the new one would be redirected. */
  private requireUnused(kind: keyof Layout, oldName: string, newName: string): void {
    const advice = [
      [oldName, "which a new name would break; change that first, or add an alias"],
      [newName, `which would then mean "${oldName}"; change that first, or choose another name`],
    ] as const;
    for (const [name, consequence] of advice) {
      const uses = this.usesOf(kind, name).join(" and ");
      if (uses) throw new Refusal("conflict", `"${name}" is used by ${uses}, ${consequence}`);
    }
  }
}

/** Refuses a save that would overwrite another admin's change unseen. */
function requireAsSeen(saved: Record<string, object>, was: Seen | null, name: string): void {
  if (was && !(Object.hasOwn(saved, was.name) && isDeepStrictEqual(saved[was.name], was.value))) {
    throw new Refusal("conflict", `"${was.name}" was changed or removed meanwhile; open it again`);
  }
  if (name !== was?.name && Object.hasOwn(saved, name)) {
    throw new Refusal("conflict", `"${name}" exists already; choose another name`);
  }
}

function requireDistinct(all: Record<string, object>, name: string): void {
  const clash = nameClashes(all).find((pair) => pair.name === name || pair.other === name);
  if (clash) throw new Refusal("conflict", clash.reason);
}

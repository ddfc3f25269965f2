import "./places.css";
import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { sendTo } from "../../goals.js";
import { picked, viewport } from "../../map/picking.js";
import { type Entry, pointsOf, search, showOnMap, ZONE_KINDS } from "../../map/search.js";
import { hasRole, may, pushed } from "../../state.js";
import { Action, Button, Needs } from "../../ui/actions.js";
import { Row } from "../../ui/rows.js";
import type { Screen } from "../../ui/screen.js";
import { dotted, metres } from "../../words.js";
import { PlaceEditor } from "./place-editor.js";
import { ZoneEditor } from "./zone-editor.js";

const MOST_SHOWN = 50;

const query = signal("");
/** The entry in the editor, or the kind of a new one. */
const edited = signal<Entry | Entry["kind"]>();
const close = () => (edited.value = undefined);

function edit(entry: Entry): void {
  picked.value = undefined;
  if (!pointsOf(entry).every((point) => viewport.shows(point))) viewport.show(pointsOf(entry));
  edited.value = entry;
}

function EntryRow({ entry }: { entry: Entry }) {
  const { kind, name, value } = entry;
  const isAdmin = hasRole("admin");
  const isDeclared = pushed.site.value?.configured[kind].includes(name);
  const detail = dotted(
    kind === "places" ? `${metres(value.x)}, ${metres(value.y)}` : ZONE_KINDS[value.kind],
    value.aliases?.length && `also ${value.aliases.join(", ")}`,
    isAdmin && isDeclared && "set in the config file",
  );
  return (
    <Row title={name} detail={detail}>
      {isAdmin && !isDeclared && (
        <Button class="quiet" label={`Edit ${name}`} onPress={() => edit(entry)}>
          Edit
        </Button>
      )}
      <Button class="quiet" label={`Show ${name}`} onPress={() => showOnMap(entry)}>
        Show
      </Button>
      {kind === "places" && (
        <Action
          class="quiet"
          label={`Go to ${name}`}
          disabled={!may("operator")}
          onPress={() => sendTo({ place: name })}
        >
          Go
        </Action>
      )}
    </Row>
  );
}

function List() {
  const found = search(query.value);
  return (
    <>
      <div class="row">
        <input
          type="search"
          aria-label="Search places and zones"
          placeholder="Search"
          value={query.value}
          onInput={(event) => (query.value = event.currentTarget.value)}
        />
        {hasRole("admin") && (
          <Needs id="new-entry" class="row" least="admin" label="Add to the map">
            <Button onPress={() => (edited.value = "places")}>New place</Button>
            <Button onPress={() => (edited.value = "zones")}>New zone</Button>
          </Needs>
        )}
      </div>
      <ul id="entries" class="rows">
        {found.slice(0, MOST_SHOWN).map((entry) => (
          <EntryRow key={entry.kind + entry.name} entry={entry} />
        ))}
        {found.length > MOST_SHOWN && (
          <li class="muted">Search to find the other {found.length - MOST_SHOWN}.</li>
        )}
      </ul>
    </>
  );
}

function Places() {
  const open = edited.value;
  useLayoutEffect(() => {
    const section = document.getElementById("places");
    section?.scrollTo(0, 0);
    // The button that had the focus has gone.
    if (document.activeElement === document.body) section?.focus();
  }, [open]);
  if (!open) return <List />;
  if (open === "places") return <PlaceEditor close={close} />;
  if (open === "zones") return <ZoneEditor close={close} />;
  if (open.kind === "places") return <PlaceEditor was={open} close={close} />;
  return <ZoneEditor was={open} close={close} />;
}

export const places: Screen = {
  id: "places",
  title: "Places",
  icon: "M10 18s6-5.5 6-10A6 6 0 0 0 4 8c0 4.5 6 10 6 10m0-10h.01",
  Panel: Places,
  withMap: true,
};

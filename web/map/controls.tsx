import { effect, signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { soughtCard } from "../inbox/cards.js";
import { panel } from "../state.js";
import { Button } from "../ui/actions.js";
import { Icon } from "../ui/icon.js";
import { viewport } from "./picking.js";
import { type Entry, search, showOnMap, ZONE_KINDS } from "./search.js";

const MOST_FOUND = 20;

const ICONS = {
  search: "M14 9A5 5 0 1 1 4 9a5 5 0 0 1 10 0m-1.4 3.6L17 17",
  follow: "M15 10a5 5 0 1 1-10 0 5 5 0 0 1 10 0M10 2v3m0 10v3M2 10h3m10 0h3m-8 0h.01",
  full: "M3 8V3h5m4 0h5v5m0 4v5h-5m-4 0H3v-5",
  closer: "M4 10h12m-6-6v12",
  farther: "M4 10h12",
};

/** The map fills all but the top bar, which keeps the stop in reach. */
const isFull = signal(false);
const isSearching = signal(false);

effect(() => void document.body.classList.toggle("full-map", isFull.value));
effect(() => {
  if (panel.value) isFull.value = isSearching.value = false;
});
// A goal that is sent from the map leads on to its card.
effect(() => {
  if (soughtCard.value) isFull.value = false;
});

interface IconProps {
  icon: keyof typeof ICONS;
  label: string;
  isOn?: boolean;
  onPress(): unknown;
}

const IconButton = ({ icon, label, isOn, onPress }: IconProps) => (
  <button type="button" aria-label={label} title={label} aria-pressed={isOn} onClick={onPress}>
    <Icon path={ICONS[icon]} />
  </button>
);

function Search() {
  const query = useSignal("");
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  const found = search(query.value);
  const choose = (entry?: Entry) => {
    isSearching.value = false;
    if (entry) showOnMap(entry);
    document.getElementById("map")?.focus();
  };
  return (
    <div id="map-search" class="box">
      <div class="row">
        <input
          ref={input}
          enterKeyHint="search"
          aria-label="Search the map"
          placeholder="Place or zone"
          onInput={(event) => (query.value = event.currentTarget.value)}
          onKeyDown={({ key, isComposing }) => key === "Enter" && !isComposing && choose(found[0])}
        />
        <Button label="Close the search" onPress={() => choose()}>
          ×
        </Button>
      </div>
      <div id="map-found">
        {found.slice(0, MOST_FOUND).map((entry) => (
          <Button key={entry.kind + entry.name} onPress={() => choose(entry)}>
            {entry.name}{" "}
            <span class="muted">
              {entry.kind === "zones"
                ? ZONE_KINDS[entry.value.kind]
                : entry.value.aliases?.join(", ")}
            </span>
          </Button>
        ))}
        {found.length === 0 && <p class="muted">Nothing has that name.</p>}
        {found.length > MOST_FOUND && <p class="muted">and {found.length - MOST_FOUND} more</p>}
      </div>
    </div>
  );
}

export function MapControls() {
  const isFollowing = viewport.mode.value === "follow";
  return (
    <>
      <div class="map-tools">
        <IconButton icon="search" label="Find a place" onPress={() => (isSearching.value = true)} />
        <IconButton
          icon="follow"
          label="Follow the robot"
          isOn={isFollowing}
          onPress={() => (isFollowing ? viewport.pan(0, 0) : viewport.follow())}
        />
        <IconButton
          icon="full"
          label="Full screen"
          isOn={isFull.value}
          onPress={() => (isFull.value = !isFull.value)}
        />
      </div>
      <div id="zoom" class="map-tools">
        <IconButton icon="closer" label="Zoom in" onPress={() => viewport.zoom(1.5)} />
        <IconButton icon="farther" label="Zoom out" onPress={() => viewport.zoom(1 / 1.5)} />
        <Button label="Fit the map" onPress={() => (viewport.mode.value = "whole")}>
          Fit
        </Button>
      </div>
      {isSearching.value && <Search />}
    </>
  );
}

// What a tap or a key on the live map does.
import { signal } from "@preact/signals";
import type { Point } from "../../src/geometry/pose.js";
import { may, pushed } from "../state.js";
import type { Scene, Sketch } from "./scene.js";
import { Viewport } from "./viewport.js";

/** How near a tap must be to what it means. */
const FINGER_PIXELS = 16;
const KEY_STEP = 0.25;
const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

export const viewport = new Viewport();
export const picked = signal<Scene["picked"]>();
/** While something is drawn, it gets the taps. `reach` is a fingertip's, in metres. */
export const sketch = signal<Sketch & { tap(point: Point, reach: number): void }>();

const inCentimetres = ([x, y]: Point): Point => [
  Math.round(x * 100) / 100,
  Math.round(y * 100) / 100,
];

function placeNear([x, y]: Point, reach: number): Scene["picked"] {
  const [nearest] = Object.entries(pushed.site.value?.places ?? {})
    .map(([name, place]) => ({ name, place, distance: Math.hypot(place.x - x, place.y - y) }))
    .filter(({ distance }) => distance <= reach)
    .sort((a, b) => a.distance - b.distance);
  return nearest && { point: [nearest.place.x, nearest.place.y], place: nearest.name };
}

/** Without localization the map shows odometry, so a point on it is not one of the site. */
const canPick = () => may("operator") && !(sketch.value && pushed.robot.value?.localized === false);

export function tapMap(spot: Point): void {
  if (!canPick()) return;
  const [point, reach] = [inCentimetres(viewport.fromScreen(spot)), FINGER_PIXELS / viewport.scale];
  if (sketch.value) sketch.value.tap(point, reach);
  else picked.value = placeNear(point, reach) ?? { point };
}

export function pressKeyOnMap(event: KeyboardEvent): void {
  if (!canPick()) return;
  const arrow = ARROWS[event.key];
  const pose = pushed.robot.value?.pose;
  const [x, y] = picked.value?.point ?? [pose?.x ?? 0, pose?.y ?? 0];
  if (arrow) {
    picked.value = { point: inCentimetres([x + arrow[0] * KEY_STEP, y + arrow[1] * KEY_STEP]) };
  } else if (event.key !== "Enter" || !picked.value) return;
  else if (sketch.value) sketch.value.tap([x, y], KEY_STEP * 0.75);
  else document.getElementById("go-here")?.focus();
  event.preventDefault();
}

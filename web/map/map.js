import { act } from "../api.js";
import { $, setText, toast } from "../dom.js";
import { sendTo } from "../panels/drive.js";
import { hasRole, isLive, on, set, state } from "../state.js";
import { metres } from "../words.js";
import { Floor } from "./floor.js";
import { Painter } from "./painter.js";
import { Viewport } from "./viewport.js";

const TAP_PIXELS = 6;
const PLACE_PIXELS = 16;
const KEY_STEP = 0.25;
const OBSTACLE_RADIUS = 0.25;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const canvas = $("map");
const [viewport, floor] = [new Viewport(), new Floor()];
const painter = new Painter(canvas, viewport, floor);
let size = { width: 0, height: 0 };
let due = false;

function redraw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    if (size.width === 0) return;
    viewport.fit(size.width, size.height, state);
    painter.paint(state);
  });
}

function pick(point, place) {
  if (!hasRole("operator") || !isLive()) return;
  set("picked", { point: point.map((value) => Math.round(value * 100) / 100), place });
}

function addCorner() {
  set("corners", [...state.corners, state.picked.point]);
}

function tap(spot) {
  const distanceTo = ({ x, y }) => {
    const [left, top] = viewport.toScreen([x, y]);
    return Math.hypot(left - spot[0], top - spot[1]);
  };
  const [name, place] =
    Object.entries(state.corners ? {} : state.site.places)
      .filter(([, place]) => distanceTo(place) <= PLACE_PIXELS)
      .sort(([, a], [, b]) => distanceTo(a) - distanceTo(b))[0] ?? [];
  pick(place ? [place.x, place.y] : viewport.fromScreen(spot), name);
  if (state.corners && state.picked) addCorner();
}

/** One finger taps or pans, and two zoom. */
const fingers = new Map();
let travelled = 0;

canvas.onpointerdown = ({ pointerId, offsetX, offsetY }) => {
  canvas.setPointerCapture(pointerId);
  fingers.set(pointerId, [offsetX, offsetY]);
  travelled = fingers.size > 1 ? Number.POSITIVE_INFINITY : 0;
};
canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
  if (!fingers.has(pointerId)) return;
  const [lastX, lastY] = fingers.get(pointerId);
  const [, other] = [...fingers].find(([id]) => id !== pointerId) ?? [];
  fingers.set(pointerId, [x, y]);
  travelled += Math.hypot(x - lastX, y - lastY);
  const spread = (left, top) => Math.max(1, Math.hypot(left - other[0], top - other[1]));
  if (other) viewport.zoom(spread(x, y) / spread(lastX, lastY), other);
  else if (travelled > TAP_PIXELS) viewport.pan(x - lastX, y - lastY);
  redraw();
};
canvas.onlostpointercapture = ({ pointerId }) => fingers.delete(pointerId);
// On the click rather than the lift, or the click would land on the buttons that the pick shows.
canvas.onclick = ({ offsetX, offsetY }) => {
  if (travelled <= TAP_PIXELS && state.site) tap([offsetX, offsetY]);
};
canvas.onwheel = (event) => {
  event.preventDefault();
  viewport.zoom(Math.exp(-event.deltaY / 500), [event.offsetX, event.offsetY]);
  redraw();
};
canvas.onkeydown = (event) => {
  const arrow = ARROWS[event.key];
  const { x = 0, y = 0 } = state.robot?.pose ?? {};
  const from = state.picked?.point ?? [x, y];
  if (arrow) pick(from.map((value, axis) => value + arrow[axis] * KEY_STEP));
  else if (event.key !== "Enter" || !state.picked) return;
  else if (state.corners) addCorner();
  else $("go-here").focus();
  event.preventDefault();
};

for (const [id, change] of Object.entries({
  "zoom-in": () => viewport.zoom(1.5),
  "zoom-out": () => viewport.zoom(1 / 1.5),
  "zoom-fit": () => Object.assign(viewport, { automatic: true }),
})) {
  $(id).onclick = () => {
    change();
    redraw();
  };
}

$("unpick").onclick = () => set("picked", undefined);
$("go-here").onclick = () => {
  const { place, point } = state.picked;
  set("picked", undefined);
  sendTo(place === undefined ? { x: point[0], y: point[1] } : { place });
};
$("drop").onclick = async () => {
  const [x, y] = state.picked.point;
  set("picked", undefined);
  if (await act("POST", "/obstacles", { x, y, radius: OBSTACLE_RADIUS })) {
    toast("Dropped. It shows where the lidar sees it.");
  }
};

on(["picked", "corners"], () => {
  const { picked, corners, site } = state;
  $("picked").hidden = !picked || !!corners;
  $("drop").hidden = !site?.simulated;
  if (picked) setText($("picked-name"), picked.place ?? picked.point.map(metres).join(", "));
});

on(["robot"], () => {
  if (!state.robot) return setText($("pose"), "No word from the robot");
  const { pose, speed, localized } = state.robot;
  const heading = `${Math.round((pose.yaw * 180) / Math.PI) + 0}°`;
  const where = localized
    ? `x ${metres(pose.x)}, y ${metres(pose.y)}, ${heading}`
    : "Not localized";
  setText($("pose"), `${where} · ${Math.abs(speed).toFixed(2)} m/s`);
});

// If the fetch fails, so has the connection, and the map is announced again with the next one.
on(["map"], () => floor.load(state.map).then(redraw, redraw));
on(["robot", "site", "routes", "picked", "corners", "headline"], redraw);

new ResizeObserver(([{ contentRect }]) => {
  size = contentRect;
  redraw();
}).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  painter.readColours();
  redraw();
};

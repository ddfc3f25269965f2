import { inert } from "../dom.js";
import { toWorld } from "./viewport.js";

const COLOURS = "page surface line text muted accent on-accent good bad floor wall lidar";
const ZONE_COLOURS = { keep_out: "bad", keep_in: "good", area: "muted" };

/** Draws the page's state, back to front, in CSS pixels. */
export class Painter {
  constructor(canvas, viewport, floor) {
    Object.assign(this, { canvas, viewport, floor, pen: canvas.getContext("2d") });
    this.font = `600 12px ${getComputedStyle(canvas).fontFamily}`;
    this.readColours();
  }

  readColours() {
    const style = getComputedStyle(document.documentElement);
    const read = (name) => [name, style.getPropertyValue(`--${name}`).trim()];
    this.colours = Object.fromEntries(COLOURS.split(" ").map(read));
  }

  paint({ site, robot, routes, picked, corners, headline }) {
    const { canvas, pen, viewport } = this;
    const size = [viewport.width, viewport.height].map((css) => Math.round(css * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, viewport.width, viewport.height);
    Object.assign(pen, { font: this.font, textAlign: "center", textBaseline: "middle" });
    pen.lineJoin = pen.lineCap = "round";
    // Without localization the pose is in odometry, and would be drawn on the wrong spot.
    if (robot?.localized !== false) this.surroundings(site);
    this.scaleBar();
    if (robot) this.scan(robot.points);
    for (const route of routes.toReversed()) this.route(route);
    if (robot) this.line(robot.path, "good", { width: 4 });
    if (robot && site) this.robot(robot.pose, site.footprint, headline?.latched ? "bad" : "accent");
    if (corners) this.area(corners, "accent");
    for (const corner of corners ?? []) this.dot(corner, 4, "accent");
    if (picked) this.crosshair(picked.point);
  }

  surroundings(site) {
    if (this.floor.map) this.map(this.floor.map);
    this.grid();
    for (const [name, { kind, polygon }] of Object.entries(site?.zones ?? {})) {
      this.area(polygon, ZONE_COLOURS[kind], kind !== "keep_in");
      const top = polygon.reduce((best, corner) => (corner[1] > best[1] ? corner : best));
      const middle = polygon.reduce((sum, [x]) => sum + x, 0) / polygon.length;
      this.label([middle, top[1]], name, ZONE_COLOURS[kind], 11);
    }
    this.places(site?.places ?? {});
  }

  /** A name goes under its place or else over it, and where both are taken, it shows on zooming in. */
  places(places) {
    const gap = 12 + Math.min(0.2 * this.viewport.scale, 14);
    const taken = [];
    for (const [name, place] of Object.entries(places)) {
      const point = [place.x, place.y];
      const [x, y] = this.viewport.toScreen(point);
      const half = this.pen.measureText(name).width / 2 + 3;
      const isFree = (offset) =>
        taken.every(
          (it) => Math.abs(it.x - x) > it.half + half || Math.abs(it.y - y - offset) > 13,
        );
      const offset = [gap, -gap].find(isFree);
      this.dot(point, 4, "muted");
      if (offset === undefined) continue;
      taken.push({ x, y: y + offset, half });
      this.label(point, name, "text", offset);
    }
  }

  map({ origin, resolution }) {
    const { pen, viewport } = this;
    const cell = resolution * viewport.scale;
    pen.save();
    pen.translate(...viewport.toScreen([origin.x, origin.y]));
    pen.rotate(-origin.yaw);
    pen.scale(cell, -cell);
    pen.imageSmoothingEnabled = cell * devicePixelRatio < 1;
    pen.drawImage(this.floor.picture(this.colours), 0, 0);
    pen.restore();
  }

  /** Metres between the grid's lines. */
  get spacing() {
    return [1, 2, 5, 10, 20, 50].find((step) => step * this.viewport.scale >= 20) ?? 100;
  }

  grid() {
    const { viewport, spacing } = this;
    const [left, top] = viewport.fromScreen([0, 0]);
    const [right, bottom] = viewport.fromScreen([viewport.width, viewport.height]);
    const faint = { width: 1, alpha: 0.14 };
    const rule = (...ends) => this.line(ends, "wall", faint);
    const first = (low) => Math.ceil(low / spacing) * spacing;
    for (let x = first(left); x < right; x += spacing) rule([x, bottom], [x, top]);
    for (let y = first(bottom); y < top; y += spacing) rule([left, y], [right, y]);
  }

  scaleBar() {
    const { viewport, spacing } = this;
    const [x, y] = viewport.fromScreen([14, viewport.height - 8]);
    const bar = [0, spacing].map((length) => [x + length, y]);
    this.line(bar, "muted");
    this.label([x + spacing / 2, y], `${spacing} m`, "muted", -10);
  }

  scan(points) {
    const { pen, viewport } = this;
    const size = viewport.scale > 40 ? 3 : 2;
    pen.fillStyle = this.colours.lidar;
    for (const point of points) {
      const [x, y] = viewport.toScreen(point);
      pen.fillRect(x - size / 2, y - size / 2, size, size);
    }
  }

  route({ path, number, stressed }) {
    const colour = stressed ? "accent" : "muted";
    this.line(path, colour, { width: stressed ? 3 : 2, dash: [7, 7] });
    this.dot(path.at(-1), 10, colour);
    this.pen.fillStyle = this.colours["on-accent"];
    this.pen.fillText(number, ...this.viewport.toScreen(path.at(-1)));
  }

  robot(pose, footprint, colour) {
    const { pen } = this;
    const reach = Math.max(...footprint.map(([x, y]) => Math.hypot(x, y)));
    const halo = Math.max(12, 1.5 * reach * this.viewport.scale);
    pen.globalAlpha = 0.2;
    this.dot([pose.x, pose.y], halo, colour);
    pen.globalAlpha = 1;
    this.trace(footprint.map((corner) => toWorld(pose, corner)));
    pen.fill();
    const arrow = [1, 0, -1].map((side) => [reach * (side ? -0.1 : 0.35), reach * 0.35 * side]);
    const onRobot = arrow.map((point) => toWorld(pose, point));
    this.line(onRobot, "on-accent", { width: Math.min(2.5, (reach * this.viewport.scale) / 5) });
  }

  crosshair([x, y]) {
    const arm = 10 / this.viewport.scale;
    const across = [-arm, arm].map((offset) => [x + offset, y]);
    const along = [-arm, arm].map((offset) => [x, y + offset]);
    for (const ends of [across, along]) this.line(ends, "text");
  }

  trace(points) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...this.viewport.toScreen(point));
  }

  line(points, colour, { width = 2, dash = [], alpha = 1 } = {}) {
    const { pen } = this;
    this.trace(points);
    Object.assign(pen, { strokeStyle: this.colours[colour], lineWidth: width, globalAlpha: alpha });
    pen.setLineDash(dash);
    pen.stroke();
    pen.setLineDash([]);
    pen.globalAlpha = 1;
  }

  area(polygon, colour, filled = true) {
    this.line([...polygon, ...polygon.slice(0, 1)], colour, { width: 1.5 });
    this.pen.fillStyle = `${this.colours[colour]}22`;
    if (filled) this.pen.fill();
  }

  dot(point, radius, colour) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(...this.viewport.toScreen(point), radius, 0, 2 * Math.PI);
    pen.fillStyle = this.colours[colour];
    pen.fill();
  }

  label(point, text, colour, below) {
    const { pen, colours } = this;
    const [x, y] = this.viewport.toScreen(point);
    Object.assign(pen, { strokeStyle: colours.floor, lineWidth: 3, fillStyle: colours[colour] });
    pen.strokeText(inert(text), x, y + below);
    pen.fillText(inert(text), x, y + below);
  }
}

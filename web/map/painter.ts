import type { Point, Pose } from "../../src/geometry/pose.js";
import type { Floor } from "./floor.js";
import { type Box, Labels } from "./labels.js";
import type { Route, Scene, Sketch } from "./scene.js";
import { toWorld, type Viewport } from "./viewport.js";

const COLOURS = [
  "text",
  "muted",
  "accent",
  "on-accent",
  "good",
  "bad",
  "floor",
  "wall",
  "lidar",
] as const;
type Colour = (typeof COLOURS)[number];
const ZONE_COLOURS = { keep_out: "bad", keep_in: "good", area: "muted" } as const;

/** Draws a scene, back to front, in CSS pixels. */
export class Painter {
  private readonly pen: CanvasRenderingContext2D;
  private readonly labels: Labels;
  private readonly font: string;
  private colours = {} as Record<Colour, string>;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly viewport: Viewport,
  ) {
    this.pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.labels = new Labels(this.pen);
    this.font = `600 12px ${getComputedStyle(canvas).fontFamily}`;
    this.readColours();
  }

  readColours(): void {
    const style = getComputedStyle(document.documentElement);
    for (const name of COLOURS) {
      // The pen gives any colour back as "#rrggbb", however the style sheet has shortened it.
      this.pen.fillStyle = style.getPropertyValue(`--${name}`);
      this.colours[name] = this.pen.fillStyle;
    }
  }

  /** `covered` are the parts of the canvas that lie under controls. */
  paint(scene: Scene, floor: Floor | undefined, covered: Box[]): void {
    const { site, robot, routes = [], picked, sketch } = scene;
    const { canvas, pen, viewport } = this;
    const width = Math.round(viewport.width * devicePixelRatio);
    const height = Math.round(viewport.height * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, viewport.width, viewport.height);
    Object.assign(pen, { font: this.font, textAlign: "center", textBaseline: "middle" });
    pen.lineJoin = pen.lineCap = "round";
    this.labels.begin(covered);
    // Without localization the pose is in odometry, and would be drawn on the wrong spot.
    const isOnMap = robot?.localized !== false;
    if (isOnMap && floor) this.floor(floor);
    if (isOnMap) this.grid();
    if (isOnMap && site) this.site(site);
    this.scaleBar();
    if (isOnMap) for (const person of robot?.people ?? []) this.person(person);
    if (robot) this.scan(robot.points);
    for (const route of routes.toReversed()) this.route(route);
    if (robot) this.line(robot.path, "good", { width: 4 });
    if (robot && site) this.robot(robot.pose, site.footprint, scene.isStopped ? "bad" : "accent");
    if (isOnMap) this.names(scene);
    if (sketch) this.sketch(sketch);
    if (picked) this.crosshair(picked.point);
  }

  private placesInView({ places }: NonNullable<Scene["site"]>): [string, Point][] {
    const { viewport } = this;
    return Object.entries(places)
      .map(([name, { x, y }]): [string, Point] => [name, viewport.toScreen([x, y])])
      .filter(([, [x, y]]) => x >= 0 && y >= 0 && x <= viewport.width && y <= viewport.height);
  }

  private site(site: NonNullable<Scene["site"]>): void {
    for (const { kind, polygon } of Object.values(site.zones)) {
      this.area(polygon, ZONE_COLOURS[kind], kind !== "keep_in");
    }
    // Seen from afar, hundreds of full dots would hide the floor.
    const radius = Math.max(1.5, Math.min(4, this.viewport.scale / 4));
    for (const [, spot] of this.placesInView(site)) this.disc(spot, radius, "muted");
  }

  /** A name goes under its place or else over it, and where both are taken, it shows on zooming in. */
  private names({ site, robot, picked }: Scene): void {
    if (!site) return;
    const { viewport } = this;
    const first = picked?.place;
    const places = this.placesInView(site);
    const [robotX, robotY] = robot ? viewport.toScreen([robot.pose.x, robot.pose.y]) : [-99, -99];
    const writePlace = ([name, [x, y]]: [string, Point]) => {
      // The robot and the crosshair are larger than a dot, so a name keeps further from them.
      const isCrowded = name === first || Math.hypot(x - robotX, y - robotY) < 50;
      this.label(name, [x, y], isCrowded ? [20, -20, 26, -26] : [13, -13], "text");
    };
    places.filter(([name]) => name === first).forEach(writePlace);
    // A name that lay on another place's dot would be read as that one's.
    for (const [, spot] of places) this.labels.reserve(spot, 2);
    for (const [name, { kind, polygon }] of Object.entries(site.zones)) {
      const top = Math.max(...polygon.map(([, y]) => y));
      const middle = polygon.reduce((sum, [x]) => sum + x, 0) / polygon.length;
      const spot = viewport.toScreen([middle, top]);
      const isInView = spot[0] >= 0 && spot[0] <= viewport.width;
      if (isInView) this.label(name, spot, [11, -11], ZONE_COLOURS[kind]);
    }
    places.filter(([name]) => name !== first).forEach(writePlace);
  }

  private floor(floor: Floor): void {
    const { pen, viewport } = this;
    const { origin, resolution } = floor.grid;
    const cell = resolution * viewport.scale;
    // No pixel of the picture is smaller than one of the screen, so no thin wall drops out.
    const level = Math.max(0, Math.ceil(-Math.log2(cell * devicePixelRatio)));
    pen.save();
    pen.translate(...viewport.toScreen([origin.x, origin.y]));
    pen.rotate(-origin.yaw);
    pen.scale(cell * 2 ** level, -cell * 2 ** level);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(floor.picture(this.colours, level), 0, 0);
    pen.restore();
  }

  /** Metres between the grid's lines. */
  private get spacing(): number {
    return [1, 2, 5, 10, 20, 50].find((step) => step * this.viewport.scale >= 20) ?? 100;
  }

  private grid(): void {
    const { pen, viewport, spacing } = this;
    const [left, top] = viewport.toScreen([0, 0]);
    const step = spacing * viewport.scale;
    pen.fillStyle = `${this.colours.wall}24`;
    for (let x = left % step; x < viewport.width; x += step) {
      pen.fillRect(Math.round(x), 0, 1, viewport.height);
    }
    for (let y = top % step; y < viewport.height; y += step) {
      pen.fillRect(0, Math.round(y), viewport.width, 1);
    }
  }

  private scaleBar(): void {
    const { pen, viewport, spacing } = this;
    const [length, bottom] = [spacing * viewport.scale, viewport.height - 8];
    pen.fillStyle = this.colours.muted;
    pen.fillRect(14, bottom - 1, length, 2);
    this.label(`${spacing} m`, [14 + length / 2, bottom], [-10], "muted");
  }

  /** A simulated person, as a head and shoulders. A real one shows only as points of the scan. */
  private person(position: Point): void {
    const { pen, viewport } = this;
    const [x, y] = viewport.toScreen(position);
    const radius = Math.max(6, 0.18 * viewport.scale);
    this.disc([x, y], radius, "lidar");
    this.disc([x, y - 0.3 * radius], 0.27 * radius, "floor");
    pen.beginPath();
    pen.arc(x, y + 0.6 * radius, 0.52 * radius, Math.PI, 0);
    pen.fill();
  }

  private scan(points: readonly Point[]): void {
    const { pen, viewport } = this;
    const size = viewport.scale > 40 ? 3 : 2;
    pen.fillStyle = this.colours.lidar;
    for (const point of points) {
      const [x, y] = viewport.toScreen(point);
      pen.fillRect(x - size / 2, y - size / 2, size, size);
    }
  }

  private route({ path, number, stressed }: Route): void {
    const colour = stressed ? "accent" : "muted";
    // A round trip ends under the robot, so its number goes halfway.
    const [start, last] = [path[0], path.at(-1)] as [Point, Point];
    const isRound = Math.hypot(last[0] - start[0], last[1] - start[1]) < 0.3 && path.length > 2;
    const end = this.viewport.toScreen(isRound ? (path[path.length >> 1] as Point) : last);
    this.line(path, colour, { width: stressed ? 3 : 2, dash: [7, 7] });
    this.disc(end, 10, colour);
    this.labels.reserve(end, 5);
    this.pen.fillStyle = this.colours["on-accent"];
    this.pen.fillText(String(number), ...end);
  }

  private robot(pose: Pose, footprint: readonly Point[], colour: Colour): void {
    const { pen, viewport } = this;
    const reach = Math.max(...footprint.map(([x, y]) => Math.hypot(x, y)));
    const spot = viewport.toScreen([pose.x, pose.y]);
    pen.globalAlpha = 0.2;
    this.disc(spot, Math.max(12, 1.5 * reach * viewport.scale), colour);
    pen.globalAlpha = 1;
    // From afar its outline is smaller than a pixel.
    if (reach * viewport.scale < 4) this.disc(spot, 4, colour);
    this.trace(footprint.map((corner) => toWorld(pose, corner)));
    pen.fill();
    const arrow = [1, 0, -1].map((side) =>
      toWorld(pose, [reach * (side ? -0.1 : 0.35), reach * 0.35 * side]),
    );
    this.line(arrow, "on-accent", { width: Math.min(2.5, (reach * viewport.scale) / 5) });
    this.labels.reserve(spot, Math.max(4, Math.min(reach * viewport.scale, 16)));
  }

  private sketch({ corners, held, yaw }: Sketch): void {
    const { viewport } = this;
    this.area(corners, "accent");
    for (const [index, corner] of corners.entries()) {
      if (held === index || held === "all") this.disc(viewport.toScreen(corner), 11, "text");
      this.disc(viewport.toScreen(corner), 7, "accent");
      if (yaw === undefined) continue;
      const ahead = toWorld({ x: corner[0], y: corner[1], yaw }, [24 / viewport.scale, 0]);
      this.line([corner, ahead], "accent", { width: 3 });
    }
  }

  private crosshair([x, y]: Point): void {
    const arms = [-10, 10].map((pixels) => pixels / this.viewport.scale);
    this.line(
      arms.map((arm) => [x + arm, y]),
      "text",
    );
    this.line(
      arms.map((arm) => [x, y + arm]),
      "text",
    );
  }

  private trace(points: readonly Point[]): void {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...this.viewport.toScreen(point));
  }

  private line(
    points: readonly Point[],
    colour: Colour,
    { width = 2, dash = [] as number[] } = {},
  ) {
    const { pen } = this;
    this.trace(points);
    Object.assign(pen, { strokeStyle: this.colours[colour], lineWidth: width });
    pen.setLineDash(dash);
    pen.stroke();
    pen.setLineDash([]);
  }

  private area(polygon: readonly Point[], colour: Colour, filled = true): void {
    this.line([...polygon, ...polygon.slice(0, 1)], colour, { width: 1.5 });
    this.pen.fillStyle = `${this.colours[colour]}22`;
    if (filled) this.pen.fill();
  }

  private disc([x, y]: Point, radius: number, colour: Colour): void {
    const { pen } = this;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fillStyle = this.colours[colour];
    pen.fill();
  }

  private label(text: string, spot: Point, offsets: number[], colour: Colour): void {
    this.labels.write(text, spot, offsets, this.colours[colour], this.colours.floor);
  }
}

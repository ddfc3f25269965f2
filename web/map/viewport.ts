import { signal } from "@preact/signals";
import type { Point, Pose } from "../../src/geometry/pose.js";
import type { Floor } from "./floor.js";
import type { Scene } from "./scene.js";

const PADDING = 20;
/** Metres. A map that is larger is at first not shown whole, but around the robot. */
const LARGEST_WHOLE = 30;
const AROUND_ROBOT = 5;
/** The automatic view moves in steps of this many metres, so that it holds still for a tap. */
const STEP = 2;
/** Pixels a metre at which a robot, or a place and its neighbours, can be made out. */
const CLOSE_SCALE = 40;

export function toWorld({ x, y, yaw }: Pose, [ahead, left]: Point): Point {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [x + cos * ahead - sin * left, y + sin * ahead + cos * left];
}

function boundsOf(points: Point[], step?: number) {
  const rangeOf = (axis: 0 | 1) => {
    const [low, high] = points.reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
      [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY],
    );
    if (!step) return { low, high };
    return { low: Math.floor(low / step) * step, high: Math.ceil(high / step) * step };
  };
  return { x: rangeOf(0), y: rangeOf(1) };
}

function worthSeeing({ robot, routes = [] }: Scene, floor: Floor | undefined, whole: boolean) {
  const { x, y } = robot?.pose ?? { x: 0, y: 0 };
  const paths = [...routes.flatMap(({ path }) => path), ...(robot?.path ?? [])];
  if (floor) {
    const { origin, resolution } = floor.grid;
    const [width, height] = [floor.grid.width * resolution, floor.grid.height * resolution];
    const corners = [0, width].flatMap((a) => [0, height].map((b) => toWorld(origin, [a, b])));
    if (whole || Math.max(width, height) <= LARGEST_WHOLE) {
      return boundsOf([...corners, ...paths, [x, y]]);
    }
  }
  const around = [-AROUND_ROBOT, AROUND_ROBOT].map((reach): Point => [x + reach, y + reach]);
  return boundsOf([...around, ...paths], STEP);
}

/** Which part of the world a canvas shows. `scale` is in CSS pixels a metre. */
export class Viewport {
  /**
   * `automatic` fits what matters, `whole` fits the map, `follow` keeps the robot in the middle,
   * and `free` is where a person has put it.
   */
  readonly mode = signal<"automatic" | "whole" | "follow" | "free">("automatic");
  /** Counts pans and zooms, so that the canvas knows when to paint. */
  readonly moves = signal(0);
  centre: Point = [0, 0];
  scale = 50;
  width = 0;
  height = 0;

  fit(scene: Scene, floor: Floor | undefined): void {
    const mode = this.mode.peek();
    if (mode === "follow" && scene.robot) this.centre = [scene.robot.pose.x, scene.robot.pose.y];
    if (mode === "free" || mode === "follow") return;
    const { x, y } = worthSeeing(scene, floor, mode === "whole");
    this.centre = [(x.low + x.high) / 2, (y.low + y.high) / 2];
    this.scale = Math.max(
      0.1,
      Math.min(
        (this.width - 2 * PADDING) / (x.high - x.low),
        (this.height - 2 * PADDING) / (y.high - y.low),
      ),
    );
  }

  toScreen([x, y]: Point): Point {
    const { width, height, scale, centre } = this;
    return [width / 2 + (x - centre[0]) * scale, height / 2 - (y - centre[1]) * scale];
  }

  fromScreen([x, y]: Point): Point {
    const { width, height, scale, centre } = this;
    return [centre[0] + (x - width / 2) / scale, centre[1] - (y - height / 2) / scale];
  }

  shows(point: Point): boolean {
    const [x, y] = this.toScreen(point);
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height;
  }

  pan(right: number, down: number): void {
    this.centre = this.fromScreen([this.width / 2 - right, this.height / 2 - down]);
    this.mode.value = "free";
    this.moves.value++;
  }

  /** What is at `anchor` on the screen stays there. A view that follows the robot goes on following. */
  zoom(factor: number, anchor: Point = [this.width / 2, this.height / 2]): void {
    const held = this.fromScreen(anchor);
    this.scale = Math.min(600, Math.max(0.5, this.scale * factor));
    const [x, y] = this.toScreen(held);
    if (this.mode.value === "follow") this.moves.value++;
    else this.pan(anchor[0] - x, anchor[1] - y);
  }

  follow(): void {
    this.scale = Math.max(this.scale, CLOSE_SCALE);
    this.mode.value = "follow";
  }

  /** Goes to a place, or to the corners of a zone. */
  show(points: Point[]): void {
    const { x, y } = boundsOf(points);
    const fitting = Math.min(this.width / (x.high - x.low), this.height / (y.high - y.low)) * 0.6;
    this.scale = Math.min(Math.max(this.scale, 2 * CLOSE_SCALE), fitting || CLOSE_SCALE);
    this.centre = [(x.low + x.high) / 2, (y.low + y.high) / 2];
    this.pan(0, 0);
  }
}

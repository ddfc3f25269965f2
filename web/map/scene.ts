import type { Point } from "../../src/geometry/pose.js";
import type { Views } from "../../src/http/page/views.js";

/** The path of a card. */
export interface Route {
  number: number;
  path: readonly Point[];
  stressed: boolean;
}

/** A place or a zone that is being drawn. */
export interface Sketch {
  corners: Point[];
  /** What the next tap moves: the corner with this index, or all of them. */
  held?: number | "all";
  /** The way that a place faces. */
  yaw?: number;
}

/** All that a map shows on top of the floor. */
export interface Scene {
  site?: Pick<Views["site"], "places" | "zones" | "footprint">;
  robot?: Omit<NonNullable<Views["robot"]>, "speed"> | null;
  isStopped?: boolean;
  routes?: Route[];
  picked?: { point: Point; place?: string };
  sketch?: Sketch;
}

import { type Box, boxAround, distanceOutside } from "../geometry/box.js";
import { PointIndex } from "../geometry/point-index.js";
import { type Polygon, reachOf } from "../geometry/polygon.js";
import { distanceBetween, type Point } from "../geometry/pose.js";
import type { GridMap } from "../protocol/sensors.js";
import { CostGrid } from "./cost-grid.js";
import { FAR, FreeSpace } from "./free-space.js";
import { ObstacleMap } from "./obstacle-map.js";
import {
  legsOf,
  NO_WAY,
  type Path,
  type PathAnswer,
  type PathFinder,
  type PathRequest,
} from "./path.js";
import { searchPath } from "./path-search.js";
import { straighten } from "./straighten.js";

/** Metres beyond the margin: for a new path, for one where that finds none, and to keep one. */
const SPARES = [0.025, 0.012];
const SPARE_TO_KEEP = 0.005;
/** A path is swapped only for one that costs less than this share, so the base does not dither. */
const BETTER = 0.93;
/** In metres. Together they bound the grid, and so the memory of a search. */
const FARTHEST_GOAL = 200;
const WIDEST_DETOUR = 50;
const FENCE_SPACING = 0.04;

/** Path search on the caller's thread. What has not been seen counts as free. */
export class PathPlanner implements PathFinder {
  private readonly map = new ObstacleMap();
  private epoch = 0;

  setMap(map: GridMap): void {
    this.map.setPrior(map);
  }

  find(request: PathRequest, answer: (answer: PathAnswer) => void): void {
    const { map } = this;
    if (request.epoch !== this.epoch) map.forgetBefore(Infinity);
    this.epoch = request.epoch;
    map.add(request.sweeps, request.now);
    const found = this.plan(request);
    // A door that was shut on an earlier trip may be open by now.
    answer(found === NO_WAY && map.forgetBefore(request.startedAt) ? this.plan(request) : found);
  }

  private plan(request: PathRequest): PathAnswer {
    const { shape, from, goal, current, fences } = request;
    if (distanceBetween(from, goal) > FARTHEST_GOAL)
      return { code: "out_of_range", reason: `the goal is more than ${FARTHEST_GOAL} m away` };
    const ends: Point[] = [
      [from.x, from.y],
      [goal.x, goal.y],
    ];
    const limits = boxAround(ends, WIDEST_DETOUR);
    const obstacles = this.map.points
      .concat(request.near, ...fences.map((fence) => fencePosts(fence, limits)))
      .filter((point) => distanceOutside(limits, point[0], point[1]) <= 0);
    const radius = reachOf(shape.footprint) + shape.margin + FAR;
    const index = new PointIndex(obstacles, radius);
    const isClear =
      current &&
      new FreeSpace(request, index, SPARE_TO_KEEP).canFollow(current, undefined, goal.yaw);
    if (isClear && !request.improve) return "keep";

    const box = boxAround(obstacles.concat(ends), 2 * radius + 0.5);
    for (const spare of SPARES) {
      const space = new FreeSpace(request, index, spare);
      const grid = new CostGrid(box, obstacles, shape);
      const found = searchPath(request, space, grid);
      const path = found && straighten(found, request, space, grid);
      const cost = (path: Path) => legsOf(path).reduce((sum, leg) => sum + grid.legCost(...leg), 0);
      if (isClear) return path && cost(path) < BETTER * cost(current) - 0.2 ? path : "keep";
      if (path) return path;
    }
    return NO_WAY;
  }
}

/** A fence as obstacles. What lies outside `box` is skipped, so a huge zone costs no more. */
function fencePosts(fence: Polygon, box: Box): Point[] {
  const posts: Point[] = [];
  fence.forEach(([x, y], i) => {
    const [toX, toY] = fence[(i + 1) % fence.length] as Point;
    const length = Math.hypot(toX - x, toY - y);
    for (let along = 0; along < length; ) {
      const post: Point = [x + ((toX - x) * along) / length, y + ((toY - y) * along) / length];
      posts.push(post);
      along += Math.max(FENCE_SPACING, distanceOutside(box, ...post));
    }
  });
  return posts;
}

import { type Box, boxAround, distanceOutside } from "../geometry/box.js";
import { FAR, FreeSpace } from "../geometry/free-space.js";
import { legsOf, lengthOf, type Path } from "../geometry/path.js";
import { PointIndex } from "../geometry/point-index.js";
import { type Polygon, reachOf } from "../geometry/polygon.js";
import { distanceBetween, distanceTo, type Point, toLocal } from "../geometry/pose.js";
import type { Problem } from "../protocol/problem.js";
import { CarSearch } from "./car/car-search.js";
import { CostGrid } from "./cost-grid.js";
import { NO_WAY, type PathAnswer, type PathRequest, type Route } from "./path-finder.js";
import { searchPath } from "./path-search.js";
import { straighten } from "./straighten.js";

/**
 * Extra clearance beyond the margin, in metres. A search tries each in turn. A path that is already
 * being followed needs only SPARE_TO_KEEP, so that noise does not cause replanning.
 */
const SPARES = [0.025, 0.012];
/** A car corrects tracking errors more slowly, so it asks for more clearance. */
const CAR_SPARES = [0.05, 0.02];
const SPARE_TO_KEEP = 0.005;
/** A new path must cost less than this fraction of the current one, so the base does not dither. */
const BETTER = 0.93;
/** In metres. Together they bound the grid, and so the memory of a search. */
const FARTHEST_GOAL = 200;
const WIDEST_DETOUR = 50;
const FENCE_SPACING = 0.04;
/** A pose counts as collision-free if the base could turn by this many radians there. */
const WIGGLE = 0.001;
/** Metres beyond the footprint's reach, within which something counts as standing on the goal. */
const ON_THE_GOAL = 0.5;

const GOAL_TAKEN: Problem = { code: "blocked", reason: "something stands on the goal" };
const WAY_SHUT: Problem = { code: "blocked", reason: "there is no way past what it sees" };

/** The obstacles that a search knows: the map's walls, static obstacles, and probable people. */
export interface KnownObstacles {
  /** Empty if there is no map. */
  walls: Point[];
  fixed: Point[];
  visitors: Point[];
}

/** Finds a path around every known obstacle. Space that has not been seen counts as free. */
export function clearRoute(request: PathRequest, known: KnownObstacles): PathAnswer {
  if (distanceBetween(request.from, request.goal) > FARTHEST_GOAL) {
    return { code: "out_of_range", reason: `the goal is more than ${FARTHEST_GOAL} m away` };
  }
  const routeFor = (asked: PathRequest) =>
    new SearchArea(asked, everything(asked, known)).route(asked);
  const { shape, unseen, from } = request;
  if (!shape.turningRadius || unseen.length === 0) return routeFor(request);
  // A car that cannot see behind it first tries a forward loop, which also shows it that ground.
  const ahead = unseen.filter((point) => toLocal(from, point)[0] > 0);
  const loop = routeFor({ ...request, unseen: ahead, forwardsOnly: true });
  return loop === NO_WAY ? routeFor(request) : loop;
}

/**
 * For when no path is clear: finds the one that will open once something moves, or returns NO_WAY.
 */
export function awaitedRoute(given: PathRequest, known: KnownObstacles): PathAnswer {
  const request = { ...given, current: undefined, unseen: [] };
  const { goal, shape } = request;
  const { walls, fixed } = known;
  const taken = reachOf(shape.footprint) + ON_THE_GOAL;
  const routeRound = (points: Point[]) => new SearchArea(request, points).route(request);
  // Plan around the lasting obstacles only: the map's walls, or with no map, the static obstacles
  // that are not on the goal.
  const likely =
    walls.length > 0 ? walls : fixed.filter((point) => distanceTo(goal, point) > taken);
  const route = routeRound(likely);
  if (isRoute(route)) {
    const afterMetres = new SearchArea(request, everything(request, known)).roomOn(route.path);
    const isAtGoal = lengthOf(route.path) - afterMetres < taken + reachOf(shape.footprint);
    return { ...route, blocked: { afterMetres, problem: isAtGoal ? GOAL_TAKEN : WAY_SHUT } };
  }
  const guess = walls.length > 0 ? route : routeRound([]);
  return isRoute(guess) ? { ...guess, blocked: { problem: WAY_SHUT } } : NO_WAY;
}

export const isRoute = (answer: PathAnswer): answer is Route =>
  answer !== "keep" && "path" in answer;

const everything = ({ near }: PathRequest, { walls, fixed, visitors }: KnownObstacles) =>
  walls.concat(fixed, visitors, near);

/** A set of obstacle points and the request's fences, indexed for searching. */
class SearchArea {
  private readonly points: Point[];
  private readonly index: PointIndex;
  private readonly radius: number;
  private readonly ends: Point[];

  constructor(
    private readonly request: PathRequest,
    points: Point[],
  ) {
    const { shape, from, goal, fences } = request;
    this.ends = [from, goal].map(({ x, y }) => [x, y]);
    const limits = boxAround(this.ends, WIDEST_DETOUR);
    this.points = points
      .concat(...fences.map((fence) => fencePosts(fence, limits)))
      .filter((point) => distanceOutside(limits, point[0], point[1]) <= 0);
    this.radius = reachOf(shape.footprint) + shape.margin + FAR;
    this.index = new PointIndex(this.points, this.radius);
  }

  route({ current, improve, goal, shape }: PathRequest): PathAnswer {
    const { turningRadius = 0 } = shape;
    // A car does not turn on the spot at the goal.
    const last = turningRadius ? undefined : goal.yaw;
    const isClear = current && this.space(SPARE_TO_KEEP).canFollow(current, undefined, last);
    if (isClear && !improve) return "keep";

    // Fail early if the goal is occupied, since a search would first try every pose around it.
    if (!isClear && !this.fitsAtGoal(SPARE_TO_KEEP)) return NO_WAY;

    const box = boxAround(
      this.points.concat(this.ends),
      2 * (this.radius + 1.5 * turningRadius) + 0.5,
    );
    for (const spare of turningRadius ? CAR_SPARES : SPARES) {
      if (spare === CAR_SPARES[0] && !this.fitsAtGoal(spare)) continue;
      const { path, cost } = this.search(spare, box);
      if (isClear) return path && cost(path) < BETTER * cost(current) - 0.2 ? { path } : "keep";
      if (path) return { path };
    }
    return NO_WAY;
  }

  /** Metres of the path that the base can drive before it meets an obstacle. */
  roomOn(path: Path): number {
    const space = this.space(SPARE_TO_KEEP);
    let metres = 0;
    for (const leg of legsOf(path)) {
      const room = space.driveRoom(...leg);
      if (room < Infinity) return metres + room;
      metres += distanceBetween(...leg);
    }
    return metres;
  }

  /** Runs the search for this kind of base. Returns its path and its cost function. */
  private search(spare: number, box: Box): { path?: Path; cost(path: Path): number } {
    const { request, points } = this;
    const space = this.space(spare);
    if (request.shape.turningRadius) {
      const search = new CarSearch(request, space, { box, obstacles: points, spare });
      return {
        path: search.find(spare === CAR_SPARES.at(-1)),
        cost: (path) => search.costOf(path),
      };
    }
    const grid = new CostGrid(box, points, request.shape);
    const found = searchPath(request, space, grid);
    return {
      path: found && straighten(found, request, space, grid),
      cost: (path) => legsOf(path).reduce((sum, leg) => sum + grid.legCost(...leg), 0),
    };
  }

  /** Whether the footprint fits anywhere within the tolerance of the goal. */
  private fitsAtGoal(spare: number): boolean {
    const { goal, shape } = this.request;
    const space = this.space(spare);
    const turns = (count: number) =>
      Array.from({ length: count }, (_, i) => (i * 2 * Math.PI) / count);
    const yaws = goal.yaw === undefined ? turns(32) : [goal.yaw];
    return [0, 0.4, 0.8].some((share) =>
      turns(share === 0 ? 1 : 16).some((bearing) => {
        const x = goal.x + share * shape.goalTolerance * Math.cos(bearing);
        const y = goal.y + share * shape.goalTolerance * Math.sin(bearing);
        return yaws.some((yaw) => space.canFace({ x, y, yaw }, yaw + WIGGLE));
      }),
    );
  }

  private space(spare: number): FreeSpace {
    return new FreeSpace(this.request, this.index, spare);
  }
}

/**
 * Samples a fence as obstacle points. It skips ahead outside `box`, so a huge zone costs no more.
 */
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

import TinyQueue from "tinyqueue";
import type { FreeSpace } from "../geometry/free-space.js";
import { headingOf, type Path, type Waypoint } from "../geometry/path.js";
import { cellKey } from "../geometry/point-index.js";
import { reachOf } from "../geometry/polygon.js";
import { clamp, distanceBetween, type Pose, wrapAngle } from "../geometry/pose.js";
import type { CostGrid } from "./cost-grid.js";
import { CostToGo } from "./cost-to-go.js";
import type { PathRequest } from "./path-finder.js";

const HEADINGS = 32;
const SHORTEST_STEP = 0.06;
const LONGEST_STEP = 0.25;
/**
 * The costs of turning a radian and of any change of course, in equivalent metres of open floor.
 */
const TURN_COST = 0.15;
const CHANGE_COST = 0.03;
/** The weight of the heuristic. Above 1, the search expands far fewer poses but is not optimal. */
const GREED = 1.6;
/** After this many poses without progress, the passage is taken to be too narrow. */
const PATIENCE = 2500;
const MOST_PASSAGES = 8;
/**
 * The directions, relative to its heading, in which an omni base may slide where it cannot turn.
 */
const SLIDES = [1, 2, 3, -1, -2, -3].map((eighths) => (eighths * Math.PI) / 4);

interface Node extends Waypoint, Pose {
  cost: number;
  left: number;
  rank: number;
  parent?: Node;
}

/**
 * A path, or else the position where the search got stuck. With neither, there is no way at all.
 */
export interface Attempt {
  path?: Path;
  stuckAt?: { x: number; y: number };
}

/** A* search over poses, for turns on the spot and straight moves that the real footprint fits. */
export function searchPath(
  request: PathRequest,
  space: FreeSpace,
  grid: CostGrid,
): Path | undefined {
  const { from, goal, shape } = request;
  return throughPassages(grid, from, () => {
    const toGo = new CostToGo(grid, from, goal, shape.goalTolerance);
    return new Search(request, space, grid, toGo).run();
  });
}

/**
 * Repeats `attempt` until it finds a path. The grid that guides it ignores heading, so it can lead
 * into a passage that the footprint does not fit. That passage is then closed for the next attempt.
 */
export function throughPassages(
  grid: CostGrid,
  from: { x: number; y: number },
  attempt: () => Attempt,
  passages = MOST_PASSAGES,
): Path | undefined {
  for (let i = 0; i < passages; i++) {
    // Open the start's cells, because the base may stand closer to an obstacle than the grid
    // allows.
    for (const cell of grid.cellsAround(from, grid.size * 1.5))
      grid.costs[cell] = Math.min(grid.costs[cell] as number, 20);
    const { path, stuckAt } = attempt();
    if (!stuckAt) return path;
    for (const cell of grid.cellsAround(stuckAt, grid.inner)) grid.costs[cell] = Infinity;
  }
  return undefined;
}

class Search {
  private readonly open = new TinyQueue<Node>([], (a, b) => a.rank - b.rank);
  private readonly visited = new Set<number>();
  /** With this much clearance around its centre, the base can face any way. */
  private readonly turningRoom: number;

  constructor(
    private readonly request: PathRequest,
    private readonly space: FreeSpace,
    private readonly grid: CostGrid,
    private readonly toGo: CostToGo,
  ) {
    this.turningRoom = reachOf(request.shape.footprint) + request.shape.margin + grid.size;
  }

  run(): Attempt {
    const { from, goal, shape } = this.request;
    let best = nodeAt(from.x, from.y, from.yaw, false);
    best.left = this.toGo.from(from.x, from.y);
    if (best.left === Infinity) return {};
    /**
     * A fallback pose within the goal's tolerance, in case the goal itself is too near an obstacle.
     */
    let nearEnough: Node | undefined;
    let tried = 0;
    for (let node: Node | undefined = best; node; node = this.open.pop()) {
      const key = this.keyOf(node);
      if (this.visited.has(key) || (node.parent && !this.space.canDrive(node.parent, node)))
        continue;
      this.visited.add(key);
      const path = this.finish(node);
      if (path) return { path };
      const off = distanceBetween(node, goal);
      const isNearer =
        off < (nearEnough ? distanceBetween(nearEnough, goal) : shape.goalTolerance * 0.8);
      if (isNearer && this.space.canFace(node, goal.yaw ?? node.yaw)) nearEnough = node;
      if (node.left < best.left - 0.01) [best, tried] = [node, 0];
      if (++tried > (nearEnough ? PATIENCE / 20 : PATIENCE)) break;
      this.expand(node);
    }
    if (nearEnough) return { path: pathTo(nearEnough) };
    return this.open.length > 0 ? { stuckAt: best } : {};
  }

  /** Returns the whole path if one more straight move from `node` reaches the goal. */
  private finish(node: Node): Path | undefined {
    const { goal, shape } = this.request;
    const off = distanceBetween(node, goal);
    if (off > 2 * LONGEST_STEP) return undefined;
    const isThere = off < Math.min(0.05, shape.goalTolerance / 2);
    if (isThere && this.space.canFace(node, goal.yaw ?? node.yaw)) return pathTo(node);
    // An omni base slides straight to a nearby goal. After a drive, a slide is only the last
    // resort.
    const slide = this.slideToGoal(node);
    if (slide && !node.parent) return slide;
    for (const reverse of [false, true]) {
      const end = { x: goal.x, y: goal.y, reverse };
      const isBehind = Math.abs(wrapAngle(headingOf(node, end) - node.yaw)) < 0.5;
      if ((!reverse || isBehind) && this.space.canFollow([node, end], node.yaw, goal.yaw))
        return [...pathTo(node), end];
    }
    return slide;
  }

  /** Returns the whole path if a slide reaches the goal, with the final turn before or after it. */
  private slideToGoal(node: Node): Path | undefined {
    const { goal, shape } = this.request;
    if (shape.kind !== "omni") return undefined;
    const end = [node.yaw, goal.yaw ?? node.yaw]
      .map((facing) => ({ x: goal.x, y: goal.y, reverse: false, facing }))
      .find((end) => this.space.canFollow([node, end], node.yaw, goal.yaw));
    return end && [...pathTo(node), end];
  }

  private expand(node: Node): void {
    const room = this.roomAt(node);
    const step = clamp(room + SHORTEST_STEP, SHORTEST_STEP, LONGEST_STEP);
    const left = this.space.turnRoom(node, Math.PI);
    const right = this.space.turnRoom(node, -Math.PI);
    const isTight = left < Math.PI || right < Math.PI;
    const yaws = [node.yaw];
    for (let i = 0; i < HEADINGS; i += room > 0 ? 2 : 1) {
      const turn = wrapAngle((i * 2 * Math.PI) / HEADINGS - node.yaw);
      if (Math.abs(turn) > 1e-6 && turn <= left && -turn <= right) yaws.push(node.yaw + turn);
    }
    for (const yaw of yaws) {
      this.offer(node, yaw, step);
      if (isTight) this.offer(node, yaw, -step);
    }
    if (!isTight || this.request.shape.kind !== "omni") return;
    for (const bearing of SLIDES) this.offer(node, node.yaw, step, bearing);
  }

  private offer(parent: Node, yaw: number, step: number, bearing = 0): void {
    const x = parent.x + step * Math.cos(yaw + bearing);
    const y = parent.y + step * Math.sin(yaw + bearing);
    const node = nodeAt(x, y, yaw, step < 0, parent);
    if (bearing !== 0) node.facing = yaw;
    if (this.visited.has(this.keyOf(node))) return;
    node.left = this.toGo.from(x, y);
    const turned = Math.abs(yaw - parent.yaw);
    const change = turned > 0 || node.reverse !== parent.reverse ? CHANGE_COST : 0;
    node.cost = parent.cost + this.grid.legCost(parent, node) + TURN_COST * turned + change;
    node.rank = node.cost + GREED * node.left;
    if (node.left < Infinity) this.open.push(node);
  }

  /** Metres to spare for a turn on the spot. */
  private roomAt(node: Node): number {
    const { unseen, from } = this.request;
    if (unseen.length > 0 && distanceBetween(node, from) < 2 * this.turningRoom) return 0;
    return this.grid.clearanceAt(node.x, node.y) - this.turningRoom;
  }

  /**
   * Discretizes a pose, so that near duplicates are expanded once. Heading counts only in tight
   * spots.
   */
  private keyOf(node: Node): number {
    const room = this.roomAt(node);
    if (room > 0.1) return cellKey(node.x, node.y, 0.1) * 64 + HEADINGS + 1;
    const heading = Math.round((node.yaw * HEADINGS) / (2 * Math.PI)) & (HEADINGS - 1);
    return cellKey(node.x, node.y, 0.04) * 64 + (room > 0 ? HEADINGS : heading);
  }
}

/** Every node is made here, so that all have one object shape, which V8 optimizes. */
function nodeAt(x: number, y: number, yaw: number, reverse: boolean, parent?: Node): Node {
  return { x, y, yaw, reverse, facing: undefined, cost: 0, left: 0, rank: 0, parent };
}

function pathTo(end: Node): Path {
  const path: Path = [];
  for (let node: Node | undefined = end; node; node = node.parent) {
    const { x, y, reverse, facing } = node;
    path.push(facing === undefined ? { x, y, reverse } : { x, y, reverse, facing });
  }
  return path.reverse();
}

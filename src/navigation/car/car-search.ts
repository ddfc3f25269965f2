import TinyQueue from "tinyqueue";
import { type Box, boxAround } from "../../geometry/box.js";
import type { FreeSpace } from "../../geometry/free-space.js";
import { legsOf, type Path, type Waypoint } from "../../geometry/path.js";
import { cellKey } from "../../geometry/point-index.js";
import { reachOf } from "../../geometry/polygon.js";
import { clamp, distanceBetween, type Point, type Pose, wrapAngle } from "../../geometry/pose.js";
import { TURN_TOLERANCE } from "../controllers.js";
import { CostGrid, REVERSE_COST } from "../cost-grid.js";
import { CostToGo } from "../cost-to-go.js";
import type { PathRequest } from "../path-finder.js";
import { type Attempt, throughPassages } from "../path-search.js";
import { type Piece, poseAfter, shortestCurve, waypointsOf } from "./curves.js";

/**
 * Paths use this multiple of the turning radius, so the follower has steering left for corrections.
 */
const WIDER = 1.2;
/** The curvatures that each search step tries, as fractions of the tightest one allowed. */
const LOCKS = [0, 0.5, -0.5, 1, -1];
const HEADINGS = 48;
/**
 * The length of a search step in open space: a fraction of the radius, clamped to these metres. It
 * is halved near obstacles.
 */
const STEP = { share: 0.4, least: 0.16, most: 0.8 };
/** Metres. A step that is cut short by an obstacle is kept if it is at least this long. */
const SHORTEST_STEP = 0.05;
/**
 * The costs of a change of direction and of steering from straight to full lock, as the metres of
 * open floor that cost the same.
 */
const CUSP_COST = 0.6;
const STEERING_COST = 0.06;
/** The weight of the heuristic. Above 1, the search expands far fewer poses but is not optimal. */
const GREED = 1.5;
/**
 * Within this many turning radii of the goal, the search tries a "shot", which is a Dubins curve
 * that ends exactly at the goal.
 */
const SHOT_RANGE = 6;
/** While the search makes no progress, it tries shots from only one in this many poses. */
const SHOT_EVERY = 3;
/**
 * The length, in turning radii, of a straight final approach, which lets heading errors settle. A
 * shot without one costs NO_RUN_IN_COST extra.
 */
const RUN_IN = 0.5;
const NO_RUN_IN_COST = 0.4;
/**
 * `patience` is how many poses are expanded without progress before a passage is taken to be too
 * narrow. `passages` is how many passages are tried.
 */
const EFFORT = { first: { patience: 600, passages: 1 }, last: { patience: 3000, passages: 4 } };
/**
 * Each pose that is expanded without progress raises the cost that a shot may have by this much.
 */
const TIRING = 0.004;

interface Node extends Pose {
  cost: number;
  left: number;
  rank: number;
  parent: Node | undefined;
  /** The motion from the parent. A single piece is a search step, and several are a shot. */
  pieces: Piece[];
}

/**
 * Hybrid A* search for forward and reverse arcs that a car can steer and its footprint fits. The
 * cost grid is looked up at the middle of the body, because the car's origin is its rear axle.
 */
export class CarSearch {
  private readonly grid: CostGrid;
  private readonly radius: number;
  private readonly step: number;
  /**
   * Metres from the rear axle to the body's middle. `reach` is from there to the furthest corner.
   */
  private readonly middle: number;
  private readonly reach: number;
  private readonly directions: number[];
  /** Metres to drive straight first, because steering would swing the tail into unseen ground. */
  private readonly straightStart: number;

  constructor(
    private readonly request: PathRequest,
    private readonly space: FreeSpace,
    area: { box: Box; obstacles: Point[]; spare: number },
  ) {
    const { shape } = request;
    const { left, right } = boxAround(shape.footprint, 0);
    this.middle = (left + right) / 2;
    const footprint = shape.footprint.map(([x, y]): Point => [x - this.middle, y]);
    this.reach = reachOf(footprint);
    this.directions = request.forwardsOnly ? [1] : [1, -1];
    this.straightStart = request.forwardsOnly || request.unseen.length > 0 ? -left : 0;
    const margin = shape.margin + area.spare;
    this.grid = new CostGrid(area.box, area.obstacles, { ...shape, footprint, margin });
    this.radius = WIDER * (shape.turningRadius as number);
    this.step = clamp(STEP.share * this.radius, STEP.least, STEP.most);
  }

  /** A search that is not the last resort gives up soon. */
  find(isLastResort: boolean): Path | undefined {
    const { grid, middle, request } = this;
    const { goal, shape } = request;
    const from = this.middleOf(request.from);
    const end = goal.yaw === undefined ? goal : this.middleOf({ ...goal, yaw: goal.yaw });
    const tolerance = shape.goalTolerance + (goal.yaw === undefined ? Math.abs(middle) : 0);
    const { patience, passages } = isLastResort ? EFFORT.last : EFFORT.first;
    const attempt = () => this.run(new CostToGo(grid, from, end, tolerance), patience);
    return throughPassages(grid, from, attempt, passages);
  }

  /** The cost of a path, for comparing it with another. */
  costOf(path: Path): number {
    const legs = legsOf(path);
    const cusps = legs.slice(1).filter(([from, to]) => from.reverse !== to.reverse).length;
    return legs.reduce((sum, leg) => sum + this.grid.legCost(...leg), cusps * CUSP_COST);
  }

  private run(toGo: CostToGo, patience: number): Attempt {
    const { from, goal, shape } = this.request;
    const open = new TinyQueue<Node>([], (a, b) => a.rank - b.rank);
    const shots = new TinyQueue<Node>([], (a, b) => a.rank - b.rank);
    const visited = new Set<number>();
    const offer = (node: Node) => {
      node.left = this.estimate(node, toGo);
      node.rank = node.cost + GREED * node.left;
      if (node.left < Infinity) open.push(node);
    };
    const { x, y, yaw } = from;
    let best: Node = { x, y, yaw, cost: 0, left: 0, rank: 0, parent: undefined, pieces: [] };
    offer(best);
    /**
     * A fallback pose within the goal's tolerance, in case the goal itself is too near an obstacle.
     */
    let nearEnough: Node | undefined;
    let tried = 0;
    for (let node = open.pop(); node; node = open.pop()) {
      const { parent, pieces } = node;
      const [piece] = pieces;
      const key = this.keyOf(node);
      if (visited.has(key)) continue;
      if (parent && piece) {
        const room = this.space.driveRoom(parent, waypointAt(node, piece));
        // A blocked step is retried up to the obstacle, because a tight turn needs all of the room.
        const shorter = { ...piece, metres: Math.sign(piece.metres) * (room - 0.01) };
        if (room < Infinity && room > SHORTEST_STEP) offer(this.after(parent, [shorter]));
        if (room < Infinity) continue;
      }
      visited.add(key);
      const off = Math.max(
        distanceBetween(node, goal) / shape.goalTolerance,
        Math.abs(wrapAngle((goal.yaw ?? node.yaw) - node.yaw)) / TURN_TOLERANCE,
      );
      if (off < (parent ? 0.25 : 0.75)) return { path: pathTo(node) };
      if (off < 0.7) nearEnough ??= node;
      if (node.left < best.left - 0.01) [best, tried] = [node, 0];
      if (++tried > (nearEnough ? patience / 10 : patience)) break;
      const maySteer = distanceBetween(node, from) >= this.straightStart;
      if (maySteer && tried % SHOT_EVERY === 1)
        for (const shot of this.shots(node)) shots.push(shot);
      const step = this.isTight(node) ? this.step / 2 : this.step;
      for (const direction of this.directions) {
        for (const lock of maySteer ? LOCKS : [0]) {
          const piece = { metres: direction * step, curvature: lock / this.radius };
          if (!visited.has(this.keyOf(poseAfter(node, piece)))) offer(this.after(node, [piece]));
        }
      }
      const dearest = (open.peek()?.rank ?? Infinity) + TIRING * tried;
      while (shots.length > 0 && (shots.peek() as Node).rank <= dearest) {
        const shot = shots.pop() as Node;
        if (this.fits(shot)) return { path: pathTo(shot) };
      }
    }
    if (nearEnough) return { path: pathTo(nearEnough) };
    return open.length > 0 ? { stuckAt: this.middleOf(best) } : {};
  }

  private fits({ parent, pieces }: Node): boolean {
    const from = parent as Node;
    return this.space.canFollow([{ ...from, reverse: false }, ...waypointsOf(from, pieces)]);
  }

  /**
   * Returns the shots from this pose. Each is checked for collisions only when it is the cheapest.
   */
  private shots(node: Node): Node[] {
    const { radius } = this;
    const { goal } = this.request;
    if (distanceBetween(node, goal) > SHOT_RANGE * radius) return [];
    const shots: Node[] = [];
    for (const direction of this.directions) {
      for (const runIn of goal.yaw === undefined ? [0] : [RUN_IN * radius, 0]) {
        const last = { metres: direction * runIn, curvature: 0 };
        const before = poseAfter(
          { ...goal, yaw: goal.yaw ?? 0 },
          { ...last, metres: -last.metres },
        );
        const curve = shortestCurve(node, runIn ? before : goal, radius, direction);
        if (!curve) continue;
        const shot = this.after(node, [...curve, last]);
        shot.rank = shot.cost + (goal.yaw === undefined || runIn ? 0 : NO_RUN_IN_COST);
        if (shot.cost < Infinity) shots.push(shot);
      }
    }
    return shots;
  }

  /**
   * Every node but the first is made here, so that all have one object shape, which V8 optimizes.
   */
  private after(parent: Node, pieces: Piece[]): Node {
    const { grid, radius } = this;
    let { cost } = parent;
    let pose: Pose = parent;
    let [last] = parent.pieces;
    for (const piece of pieces) {
      const { metres, curvature } = piece;
      if (metres === 0) continue;
      const samples = Math.ceil(Math.abs(metres) / (2 * grid.size));
      const weight = (Math.abs(metres) / samples) * (metres < 0 ? REVERSE_COST : 1);
      const part = { metres: metres / samples, curvature };
      for (let i = 0; i < samples && cost < Infinity; i++) {
        pose = poseAfter(pose, part);
        const { x, y } = this.middleOf(pose);
        // A search step may have to start in a closed cell, but a shot through one cannot fit.
        const isShut = pieces.length > 1 && !grid.isOpenAt(x, y);
        cost += isShut ? Infinity : weight * grid.costAt(x, y);
      }
      if (last && last.metres * metres < 0) cost += CUSP_COST;
      else if (last) cost += STEERING_COST * radius * Math.abs(curvature - last.curvature);
      last = piece;
    }
    return { x: pose.x, y: pose.y, yaw: pose.yaw, cost, left: 0, rank: 0, parent, pieces };
  }

  /**
   * The heuristic: the grid's cost to go, combined with the arc needed to reach the goal's heading.
   */
  private estimate(node: Node, toGo: CostToGo): number {
    const { x, y } = this.middleOf(node);
    const turn = wrapAngle((this.request.goal.yaw ?? node.yaw) - node.yaw);
    return Math.hypot(toGo.from(x, y), this.radius * turn);
  }

  private middleOf({ x, y, yaw }: Pose): { x: number; y: number } {
    return { x: x + this.middle * Math.cos(yaw), y: y + this.middle * Math.sin(yaw) };
  }

  private isTight(node: Pose): boolean {
    const { x, y } = this.middleOf(node);
    return this.grid.clearanceAt(x, y) < this.reach + this.request.shape.margin + this.grid.size;
  }

  /** Discretizes a pose, so that nearly equal poses are expanded only once. */
  private keyOf(node: Pose): number {
    const isTight = this.isTight(node);
    const heading = (Math.round((node.yaw * HEADINGS) / (2 * Math.PI)) + HEADINGS) % HEADINGS;
    const cell = cellKey(node.x, node.y, this.step * (isTight ? 0.33 : 0.66));
    return (cell * HEADINGS + heading) * 2 + (isTight ? 1 : 0);
  }
}

function waypointAt({ x, y }: Pose, { metres, curvature }: Piece): Waypoint {
  return { x, y, reverse: metres < 0, curvature };
}

function pathTo(end: Node): Path {
  const parts: Path[] = [];
  let node = end;
  for (; node.parent; node = node.parent) parts.push(waypointsOf(node.parent, node.pieces));
  return [{ x: node.x, y: node.y, reverse: false }, ...parts.reverse().flat()];
}

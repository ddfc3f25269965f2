import type { FreeSpace } from "../geometry/free-space.js";
import { headingOf, type Path, type Waypoint } from "../geometry/path.js";
import type { CostGrid } from "./cost-grid.js";
import type { PathRequest } from "./path-finder.js";

/** A straight leg may cost this much more than the zigzag that it replaces. */
const WORTH = 1.04;
/**
 * How many waypoints are tried beyond the last one that a straight leg could replace the path to.
 */
const LOOK_PAST = 8;

/** Replaces runs of short moves with long legs, where those fit and keep as clear of obstacles. */
export function straighten(
  path: Path,
  { from, goal }: PathRequest,
  space: FreeSpace,
  grid: CostGrid,
): Path {
  const at = (i: number) => path[i] as Waypoint;
  const straight = [at(0)];
  let yaw = from.yaw;
  for (let i = 0; i < path.length - 1; ) {
    const ends: number[] = [];
    let cost = 0;
    for (let j = i + 1; j < path.length && j <= (ends.at(-1) ?? i) + LOOK_PAST; j++) {
      if (at(j).reverse !== at(i + 1).reverse || at(j).facing !== at(i + 1).facing) break;
      cost += grid.legCost(at(j - 1), at(j));
      if (grid.legCost(at(i), at(j)) <= cost * WORTH + 0.05) ends.push(j);
    }
    const onward = (j: number) => (j + 1 < path.length ? headingOf(at(j), at(j + 1)) : goal.yaw);
    const end = ends.findLast((j) => space.canFollow([at(i), at(j)], yaw, onward(j))) ?? i + 1;
    yaw = headingOf(at(i), at(end));
    straight.push(at(end));
    i = end;
  }
  return straight;
}

// A room whose dangers a lidar at 0.18 m cannot see. Each is [left, bottom, right, top], in metres.
import { seededRandom } from "../../dist/drivers/sim/random.js";

export const ROOM = {
  walls: [-3.5, -2.75, 3.5, 2.75],
  /** The floor is missing here, down to 0.4 m. */
  pit: [-0.5, -0.5, 0.5, 0.4],
  /** With the height of the top's underside. The robot would fit between the legs. */
  tables: [
    { at: [-2.4, 0.8, -1.2, 1.6], height: 0.3 },
    { at: [1.3, -1.7, 2.5, -0.9], height: 0.38 },
  ],
  boxes: [
    { at: [-2.1, -1.3, -1.7, -0.9], height: 0.1 },
    { at: [1.7, 0.7, 2.2, 1.0], height: 0.14 },
    { at: [0.1, 1.5, 0.4, 1.8], height: 0.08 },
    { at: [-0.4, -1.85, -0.1, -1.6], height: 0.12 },
  ],
  start: [-2.8, -0.1],
};

const DANGERS = [ROOM.pit, ...[...ROOM.tables, ...ROOM.boxes].map(({ at }) => at)];
/** Metres from a goal to anything, and between two goals. */
const CLEARANCE = 0.5;
const [SHORTEST, LONGEST] = [2, 3.2];

const gapTo = ([left, bottom, right, top], [x, y]) =>
  Math.hypot(Math.max(left - x, 0, x - right), Math.max(bottom - y, 0, y - top));

function crossesDanger([fromX, fromY], [x, y]) {
  const line = Array.from({ length: 100 }, (_, i) => [
    fromX + ((x - fromX) * i) / 100,
    fromY + ((y - fromY) * i) / 100,
  ]);
  return line.some((point) => DANGERS.some((danger) => gapTo(danger, point) === 0));
}

/** Goals at random, such that the straight line from each to the next runs into a danger. */
export function goalsFor(count, seed) {
  const random = seededRandom(seed);
  const between = (low, high) => low + CLEARANCE + random() * (high - low - 2 * CLEARANCE);
  const [left, bottom, right, top] = ROOM.walls;
  const goals = [ROOM.start];
  while (goals.length <= count) {
    const [from, goal] = [goals.at(-1), [between(left, right), between(bottom, top)]];
    const length = Math.hypot(goal[0] - from[0], goal[1] - from[1]);
    const isClear = DANGERS.every((danger) => gapTo(danger, goal) >= CLEARANCE);
    if (isClear && length >= SHORTEST && length <= LONGEST && crossesDanger(from, goal)) {
      goals.push(goal);
    }
  }
  return goals.slice(1);
}

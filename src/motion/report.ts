import type { Path } from "../geometry/path.js";
import { flattened, thinned } from "../geometry/point-list.js";
import { compose, type Point, transformFrom, transformInto } from "../geometry/pose.js";
import { type RobotState, type Sectors, sectorNames } from "../protocol/robot.js";
import { isDanger } from "../safety/hazards.js";
import { returnsOf } from "../safety/lidar/scan.js";
import type { StepRules } from "../safety/step-rules.js";

const MOST_POINTS = 180;

const toCentimetres = ([x, y]: Point): Point => [
  Math.round(x * 100) / 100,
  Math.round(y * 100) / 100,
];

/** The part of the robot's state that comes from its sensors, with the path that it follows. */
export function sensedState(
  { base, surroundings }: StepRules,
  path: Path,
  now: number,
): Omit<RobotState, "joints" | "held"> {
  const { odometry, localization, sources, hazards, battery } = surroundings;
  const { pose } = odometry.latest;
  const localized = localization.isFresh(now);
  const frame = localization.frameAt(now);
  const working = sources.filter((source) => !source.trouble(now));
  const visible = ([] as Point[]).concat(...working.map((source) => source.visible));
  // The distances come from every beam, where the guard's points are thinned.
  const obstacles = ([] as Point[]).concat(
    ...sources.map(({ scan, visible }) => (scan ? returnsOf(scan, 0) : visible)),
    ...sources.map(({ remembered }) => Array.from(remembered, ({ point }) => point)),
  );
  const check = (name: string, trouble: string | undefined) => ({
    name,
    ok: trouble === undefined,
    detail: trouble ?? "fresh",
  });
  const unplaced = odometry.trouble(now) && "cannot be used without odometry";
  const lost = localized ? undefined : "has no fresh transform from map to odometry";
  return {
    pose: compose(frame, pose),
    localized,
    velocity: odometry.velocity,
    still: odometry.isAtRest(now),
    fault: surroundings.fault(now),
    ...distances(obstacles.map(transformInto(pose)), base.footprint),
    points: flattened(thinned(visible, MOST_POINTS).map(transformFrom(frame))),
    path: path.map(({ x, y }) => toCentimetres([x, y])),
    battery,
    sensors: [
      ...sources.map((source) => {
        const trouble = source.trouble(now);
        return check(`${source.kind} ${source.name}`, trouble && (unplaced ?? trouble));
      }),
      check("odometry", odometry.trouble(now)),
      ...(base.frame === "map" ? [check("localization", lost)] : []),
      ...Array.from(hazards, ([name, hazard]) => ({
        name,
        ok: !isDanger(hazard),
        detail: hazard.problem.reason,
      })),
    ],
  };
}

/** `obstacles` are in the base's frame. */
function distances(obstacles: Point[], footprint: readonly Point[]) {
  const front = Math.max(...footprint.map(([x]) => x));
  const left = Math.max(...footprint.map(([, y]) => y));
  const right = Math.min(...footprint.map(([, y]) => y));
  const nearest = sectorNames.map(() => Infinity);
  let ahead = Infinity;
  for (const { 0: x, 1: y } of obstacles) {
    const sector = Math.round(Math.atan2(y, x) / (Math.PI / 4)) & 7;
    nearest[sector] = Math.min(nearest[sector] as number, Math.sqrt(x * x + y * y));
    if (x > 0 && y >= right && y <= left) ahead = Math.min(ahead, Math.max(0, x - front));
  }
  const rounded = (metres = Infinity) =>
    metres < Infinity ? Math.round(metres * 1000) / 1000 : null;
  const sectors = Object.fromEntries(sectorNames.map((name, i) => [name, rounded(nearest[i])]));
  return { distanceAhead: rounded(ahead), sectors: sectors as Sectors };
}

import { compose, type Point, toWorld } from "../../geometry/pose.js";
import { type RobotState, type Sectors, sectorNames } from "../../protocol/robot.js";
import type { Cockpit } from "./rules.js";

const MOST_POINTS = 180;

export const toCentimetres = ([x, y]: Point): Point => [
  Math.round(x * 100) / 100,
  Math.round(y * 100) / 100,
];

/** The part of the robot's state that comes from its sensors. */
export function report(
  { base, surroundings }: Cockpit,
  now: number,
): Omit<RobotState, "joints" | "held" | "path"> {
  const { position, lidars, hazards, battery } = surroundings;
  const { pose: odometry, twist } = position.latest;
  const localized = position.isLocalized(now);
  const frame = position.frameAt(now);
  const working = lidars.filter((lidar) => !lidar.trouble(now));
  const returns = ([] as Point[]).concat(...working.map(({ memory }) => memory.returns));
  const stride = Math.ceil(returns.length / MOST_POINTS);
  const check = (name: string, trouble: string | undefined) => ({
    name,
    ok: trouble === undefined,
    detail: trouble ?? "fresh",
  });
  const lost = localized ? undefined : "has no fresh transform from map to odometry";
  return {
    pose: compose(frame, odometry),
    localized,
    twist,
    still: surroundings.isAtRest(now),
    fault: surroundings.fault(now),
    ...distances(surroundings.obstaclesWithin(odometry, Infinity, true), base.footprint),
    points: returns
      .filter((_, i) => i % stride === 0)
      .map((point) => toCentimetres(toWorld(frame, point))),
    battery,
    sensors: [
      ...lidars.map((lidar) => check(`lidar ${lidar.name}`, lidar.trouble(now))),
      check("odometry", position.trouble(now)),
      ...(base.frame === "map" ? [check("localization", lost)] : []),
      ...Array.from(hazards, ([name, { problem }]) => check(name, problem.reason)),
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

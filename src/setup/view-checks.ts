// What a working lidar cannot see, and what it sees of the robot itself.
import { contains, type Polygon, reachOf, signedDistance } from "../geometry/polygon.js";
import { type Point, toWorld, wrapAngle } from "../geometry/pose.js";
import { type Finding, passed, warned } from "../protocol/finding.js";
import type { Sector } from "../safety/lidar/coverage.js";
import type { Lidar } from "../safety/lidar/lidar.js";
import { type Scan, SHADOW } from "../safety/lidar/scan.js";
import { findPosts } from "./own-parts.js";
import { type Replay, scansOf } from "./replay.js";

/** Metres between the points of a shadow that are looked up. */
const SPACING = 0.01;

const inWords = (sectors: Sector[]) =>
  sectors.map(({ from, to }) => `from ${from}° to ${to}°`).join(", ");

export function checkView(replay: Replay, lidar: Lidar): Finding[] {
  return [
    ...checkBlindSectors(lidar, replay),
    ...checkShadows(lidar, replay),
    ...checkPosts(lidar, replay),
  ];
}

function checkBlindSectors({ name, blindSectors }: Lidar, { base }: Replay): Finding[] {
  if (blindSectors.length === 0) return [];
  const isFree = base.lidars[name]?.noReturn === "free";
  const trust = `base.lidars.${name}.${isFree ? "unfiltered to true" : "noReturn to free"}`;
  return [
    warned(
      `lidar ${name}'s view`,
      `it never returns ${inWords(blindSectors)} (0° is ahead, and left is positive), so the guard takes that as unseen`,
      `if a scan filter blanks it, read the unfiltered topic or allow base.creep; if it is open space, set ${trust}`,
    ),
  ];
}

function checkShadows({ name, onBase }: Lidar, replay: Replay): Finding[] {
  const shadows = onBase ? shadowsIn(onBase) : [];
  if (!onBase || shadows.length === 0) return [];
  const { footprint } = replay.base;
  const { isKnownFree } = replay.surroundings.sensedAt(replay.endedAt);
  const reach = reachOf(footprint);
  /** Whether a turn on the spot would sweep ground that is unseen in the middle of this shadow. */
  const hindersTurns = ({ middle }: Shadow) =>
    Array.from({ length: Math.ceil((2 * reach) / SPACING) }, (_, step) =>
      toWorld({ ...onBase.origin, yaw: middle }, [step * SPACING, 0]),
    ).some((p) => Math.hypot(...p) <= reach && !contains(footprint, p) && !isKnownFree(p));
  const title = `lidar ${name}'s shadows`;
  const detail = `parts of the robot hide ${inWords(shadows)}`;
  const wide = shadows.filter(hindersTurns);
  if (wide.length === 0) return [passed(title, `${detail}; the guard sees enough to turn`)];
  const fix =
    "move the lidar or the part, add a lidar, or allow base.creep; if nothing of the robot is there, base.footprint or base.masks is too large";
  const cost = `${inWords(wide)} is too wide to see past, so it turns there only through space that it saw earlier`;
  return [warned(title, `${detail}; ${cost}`, fix)];
}

/**
 * Finds posts at the footprint's edge that lack a mask, which the guard would take for obstacles.
 */
function checkPosts({ name }: Lidar, { base, readings }: Replay): Finding[] {
  const middleOf = (mask: Polygon): Point => {
    const [[x1, y1], , [x2, y2]] = mask as [Point, Point, Point];
    return [(x1 + x2) / 2, (y1 + y2) / 2];
  };
  const unmasked = findPosts(scansOf(readings, name), base).filter(
    (post) =>
      post.some((corner) => signedDistance(base.footprint, ...corner) > SPACING) &&
      !base.masks.some((mask) => contains(mask, middleOf(post))),
  );
  if (unmasked.length === 0) return [];
  const places = unmasked.map(
    (post) =>
      `(${middleOf(post)
        .map((m) => m.toFixed(2))
        .join(", ")})`,
  );
  return [
    warned(
      `lidar ${name}'s returns`,
      `something thin stands at the footprint's edge, at ${places.join(" and ")}, and the guard takes it for an obstacle`,
      `if it is part of the robot, add to base.masks: ${JSON.stringify(unmasked)}`,
    ),
  ];
}

/** `middle` is its bearing in radians. */
type Shadow = Sector & { middle: number };

function shadowsIn({ origin, increment, beams }: Scan): Shadow[] {
  // A beam that is lost between two shadowed ones does not split the shadow.
  const isShadow = (beam: number) => beams.at(beam % beams.length) === SHADOW;
  const isHidden = (beam: number) => isShadow(beam) || (isShadow(beam - 1) && isShadow(beam + 1));
  const bearingOf = (beam: number) => wrapAngle(origin.yaw + beam * increment);
  const degreesOf = (beam: number) => Math.round((bearingOf(beam) * 180) / Math.PI);
  return [...beams.keys()]
    .filter((beam) => isHidden(beam) && !isHidden(beam - 1))
    .map((first) => {
      let last = first;
      while (isHidden(last + 1)) last++;
      const [from, to] = increment > 0 ? [first, last] : [last, first];
      return { from: degreesOf(from), to: degreesOf(to), middle: bearingOf((first + last) / 2) };
    });
}

import { wrapAngle } from "../../geometry/pose.js";
import { BLIND, FULL_TURN, isReturn, type Scan } from "./scan.js";

const DEGREE = FULL_TURN / 360;
/** So many degrees of returns do not vanish between two scans, unless something blanks them. */
const SUDDEN_LOSS = 45;
/** Degrees to either side of straight ahead. */
const AHEAD = 40;
/** Degrees. A gap ahead that is narrower is a far door or a dark patch. */
const NARROW = 30;
/** A wall that is seen out to this share of `range_max` ends there because the range does. */
const FADING = 0.7;
/** Degrees. A blind sector that is narrower is a few lost beams, and not worth naming. */
const NOTABLE = 4;

/** In degrees anticlockwise from straight ahead. It runs anticlockwise from `from` to `to`. */
export interface Sector {
  from: number;
  to: number;
}

/** Beams with no return, side by side. The numbers may run past the last beam, round to the first. */
interface Gap {
  first: number;
  end: number;
}

/**
 * Which of a lidar's bearings are known to work. A scan filter blanks a sector in a way that reads
 * like open space, so "no return" can mean "free" only at a bearing that has had a return.
 */
export class Coverage {
  /** The sectors of the latest scan that have never had a return, and so are unseen. */
  blindSectors: Sector[] = [];
  /** For each degree, the number of the last scan that had a return there. */
  private readonly lastReturn = new Float64Array(360).fill(Number.NaN);
  private scans = 0;

  /**
   * Settles each beam with no return, of a scan in the base's frame: it becomes `noReturn` if it can
   * be trusted, and BLIND if not. With `unfiltered`, every one is trusted.
   */
  resolve(scan: Scan, noReturn: number, unfiltered: boolean): void {
    const { lastReturn } = this;
    const { beams } = scan;
    const previous = this.scans++;
    const gaps = gapsIn(beams);
    const silent = gaps.reduce((sum, { first, end }) => sum + end - first, 0);
    let returns = 0;
    for (let i = 0; i !== beams.length; i++) {
      if (!isReturn(beams[i] as number)) continue;
      lastReturn[degreeOf(scan, i)] = this.scans;
      returns++;
    }
    this.blindSectors = [];
    for (const gap of gaps) {
      const inGap = Array.from({ length: gap.end - gap.first }, (_, i) => gap.first + i);
      const lost = inGap.filter((beam) => lastReturn[degreeOf(scan, beam)] === previous);
      if (degreesOf(scan, lost.length) >= SUDDEN_LOSS) {
        for (const beam of inGap) lastReturn[degreeOf(scan, beam)] = Number.NaN;
      }
      const isOpen = unfiltered || isOpenAhead(scan, inGap, silent > returns);
      const unproven = inGap.filter(
        (beam) => !isOpen && Number.isNaN(lastReturn[degreeOf(scan, beam)]),
      );
      for (const beam of inGap) beams[beam % beams.length] = noReturn;
      for (const beam of unproven) beams[beam % beams.length] = BLIND;
      if (degreesOf(scan, unproven.length) >= NOTABLE) {
        this.blindSectors.push(sectorOf(scan, unproven));
      }
    }
  }
}

/**
 * A robot that starts in a hall, or facing a long corridor, has had no return from ahead, and could
 * never move to get one. So a gap ahead is taken as open if it looks as open space does.
 */
function isOpenAhead(scan: Scan, gap: number[], isMostlyEmpty: boolean): boolean {
  const { beams, rangeMax } = scan;
  const rangeOf = (beam: number) => beams.at(beam % beams.length) as number;
  const edges = [(gap[0] as number) - 1, (gap.at(-1) as number) + 1].map(rangeOf);
  // A few lost beams among them do not make it a filter's work.
  const plain = gap.filter((beam) => rangeOf(beam) === Infinity);
  return (
    plain.length > gap.length / 2 &&
    gap.some((beam) => Math.abs(bearingOf(scan, beam)) <= AHEAD) &&
    (isMostlyEmpty ||
      degreesOf(scan, gap.length) < NARROW ||
      Math.max(...edges) > FADING * rangeMax)
  );
}

function gapsIn(beams: Float32Array): Gap[] {
  const gaps: Gap[] = [];
  // Starting at a beam that is in no gap keeps the gap across beam 0 in one piece.
  const start = beams.findIndex(Number.isFinite) + 1;
  for (let i = start; i !== start + beams.length; i++) {
    if (Number.isFinite(beams[i % beams.length])) continue;
    const last = gaps.at(-1);
    if (last?.end === i) last.end++;
    else gaps.push({ first: i, end: i + 1 });
  }
  return gaps;
}

/** In whole degrees, from -180 to 180. */
const bearingOf = ({ origin, increment }: Scan, beam: number) =>
  Math.round(wrapAngle(origin.yaw + beam * increment) / DEGREE);

const degreeOf = (scan: Scan, beam: number) => (bearingOf(scan, beam) + 360) % 360;

const degreesOf = ({ increment }: Scan, beams: number) =>
  Math.round((beams * Math.abs(increment)) / DEGREE);

function sectorOf(scan: Scan, beams: number[]): Sector {
  const [first, last] = [beams[0], beams.at(-1)].map((beam) => bearingOf(scan, beam as number));
  return (scan.increment < 0 ? { from: last, to: first } : { from: first, to: last }) as Sector;
}

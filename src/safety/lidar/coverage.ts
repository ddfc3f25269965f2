import { wrapAngle } from "../../geometry/pose.js";
import { BLIND, FULL_TURN, isReturn, type Scan } from "./scan.js";

const DEGREE = FULL_TURN / 360;
/** So many degrees of returns do not vanish between two scans, unless something blanks them. */
const SUDDEN_LOSS = 45;
/** Degrees to either side of straight ahead. A gap that reaches into these is a gap ahead. */
const AHEAD = 40;
/** Degrees to either side. Driving forwards needs nothing further back to be taken as open. */
const FLANKS = 120;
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

/** In place of a scan's number: a bearing has had no return, or has lost it in a sudden loss. */
const NEVER = -1;
const BLANKED = -2;

/**
 * Which of a lidar's bearings are known to work. A scan filter blanks a sector in a way that reads
 * like open space, so "no return" can mean "free" only at a bearing that has had a return.
 */
export class Coverage {
  /** The sectors of the latest scan that are not known to work, and so are unseen. */
  blindSectors: Sector[] = [];
  /** For each degree, the number of the last scan that had a return there. */
  private readonly lastReturn = new Float64Array(360).fill(NEVER);
  private scans = 0;
  private rangeMax = 0;

  /**
   * Settles each beam with no return, of a scan in the base's frame: it becomes `noReturn` if it can
   * be trusted, and BLIND if not. With `unfiltered`, every one is trusted.
   */
  resolve(scan: Scan, noReturn: number, unfiltered: boolean): void {
    const { beams } = scan;
    const unproven = unfiltered ? new Set<number>() : this.unprovenBeams(scan);
    beams.forEach((range, beam) => {
      if (!Number.isFinite(range)) beams[beam] = unproven.has(beam) ? BLIND : noReturn;
    });
    this.blindSectors = runsOf(beams, (_, beam) => unproven.has(beam))
      .filter((run) => degreesOf(scan, run) >= NOTABLE)
      .map((run) => sectorOf(scan, run));
  }

  /** Notes the scan's returns, and gives those beams with no return that a filter may have blanked. */
  private unprovenBeams(scan: Scan): Set<number> {
    const { lastReturn } = this;
    const { beams } = scan;
    const previous = this.scans++;
    // A lidar that changes to a shorter range loses its far returns all at once, and still works.
    const isShortened = scan.rangeMax < this.rangeMax;
    this.rangeMax = scan.rangeMax;
    let returns = 0;
    beams.forEach((range, beam) => {
      if (!isReturn(range)) return;
      lastReturn[degreeOf(scan, beam)] = this.scans;
      returns++;
    });
    const gaps = runsOf(beams, (range) => !Number.isFinite(range));
    const isMostlyEmpty = gaps.reduce((sum, gap) => sum + gap.length, 0) > returns;
    const unproven = new Set<number>();
    for (const gap of gaps) {
      if (!isShortened) this.noteSuddenLoss(scan, gap, previous);
      const isOpen = looksOpenAhead(scan, gap, isMostlyEmpty);
      for (const beam of gap) {
        const last = lastReturn[degreeOf(scan, beam)];
        // A gap that is open ahead may run on into a sector that a filter blanks. A scan with no
        // return at all moves the base only if the profile's `emptyScanSpeed` vouches for it.
        const isTakenAsOpen =
          isOpen &&
          beams[beam] === Infinity &&
          (returns === 0 || Math.abs(bearingOf(scan, beam)) <= FLANKS);
        if (last === BLANKED || (last === NEVER && !isTakenAsOpen)) unproven.add(beam);
      }
    }
    return unproven;
  }

  /** If much of a gap had returns in the scan before, no earlier return vouches for any of it. */
  private noteSuddenLoss(scan: Scan, gap: number[], previous: number): void {
    const { lastReturn } = this;
    const degrees = gap.map((beam) => degreeOf(scan, beam));
    const lost = degrees.filter((degree) => lastReturn[degree] === previous);
    if (degreesOf(scan, lost) < SUDDEN_LOSS) return;
    for (const degree of degrees) if (lastReturn[degree] !== BLANKED) lastReturn[degree] = NEVER;
    for (const degree of lost) lastReturn[degree] = BLANKED;
  }
}

/**
 * A robot that starts in a hall, or facing a long corridor, has had no return from ahead, and could
 * never move to get one. So a gap ahead is taken as open if it looks as open space does.
 */
function looksOpenAhead(scan: Scan, gap: number[], isMostlyEmpty: boolean): boolean {
  const { beams, rangeMax } = scan;
  const rangeOf = (beam: number) => beams.at(beam % beams.length) as number;
  const edges = [(gap[0] as number) - 1, (gap.at(-1) as number) + 1].map(rangeOf);
  return (
    gap.some((beam) => Math.abs(bearingOf(scan, beam)) <= AHEAD) &&
    (isMostlyEmpty || degreesOf(scan, gap) < NARROW || Math.max(...edges) > FADING * rangeMax)
  );
}

/** The numbers of the beams that pass a test, in groups of neighbours. */
function runsOf(beams: Float32Array, test: (range: number, beam: number) => boolean): number[][] {
  const runs: number[][] = [];
  let run: number[] | undefined;
  // Starting at a beam that is in no run keeps the run across beam 0 in one piece.
  const start = Math.max(
    0,
    beams.findIndex((range, beam) => !test(range, beam)),
  );
  for (let i = start; i !== start + beams.length; i++) {
    const beam = i % beams.length;
    if (!test(beams[beam] as number, beam)) run = undefined;
    else if (run) run.push(beam);
    else {
      run = [beam];
      runs.push(run);
    }
  }
  return runs;
}

/** In whole degrees, from -180 to 180. */
const bearingOf = ({ origin, increment }: Scan, beam: number) =>
  Math.round(wrapAngle(origin.yaw + beam * increment) / DEGREE);

const degreeOf = (scan: Scan, beam: number) => (bearingOf(scan, beam) + 360) % 360;

const degreesOf = ({ increment }: Scan, beams: number[]) =>
  Math.round((beams.length * Math.abs(increment)) / DEGREE);

function sectorOf(scan: Scan, beams: number[]): Sector {
  const [first, last] = [beams[0], beams.at(-1)].map((beam) => bearingOf(scan, beam as number));
  return (scan.increment < 0 ? { from: last, to: first } : { from: first, to: last }) as Sector;
}

import { wrapAngle } from "../../geometry/pose.js";
import { BLIND, FULL_TURN, isReturn, type Scan } from "./scan.js";

const DEGREE = FULL_TURN / 360;
/** If this many degrees of returns vanish between two scans, something has blanked them. */
const SUDDEN_LOSS = 45;
/** A gap counts as "ahead" if it reaches within this many degrees of straight ahead. */
const AHEAD = 40;
/** An open gap ahead is trusted up to this many degrees to each side, which is enough to drive. */
const FLANKS = 120;
/** A gap ahead of fewer degrees than this is taken to be a distant doorway or a dark patch. */
const NARROW = 30;
/**
 * If the returns beside a gap are beyond this fraction of `range_max`, the gap is taken to be a
 * wall that continues out of range.
 */
const FADING = 0.7;
/** A blind sector of fewer degrees than this is only a few lost beams, and is not reported. */
const NOTABLE = 4;

/**
 * A range of bearings, in degrees from straight ahead. It runs anticlockwise from `from` to `to`.
 */
export interface Sector {
  from: number;
  to: number;
}

/**
 * Special values in `lastReturn`. NEVER marks a bearing that has had no return, and BLANKED one
 * whose returns vanished in a sudden loss.
 */
const NEVER = -1;
const BLANKED = -2;

/**
 * Tracks which of a lidar's bearings are known to work. A sector that a scan filter has blanked
 * looks just like open space, so "no return" may mean "free" only at a bearing that has had a
 * return before.
 */
export class Coverage {
  /** The sectors of the latest scan that are not known to work, and so are unseen. */
  blindSectors: Sector[] = [];
  /** For each degree, the number of the last scan that had a return there. */
  private readonly lastReturn = new Float64Array(360).fill(NEVER);
  private scans = 0;
  private rangeMax = 0;

  /**
   * Rewrites each beam that has no return: to `noReturn` if its bearing is trusted, and to BLIND if
   * not. With `unfiltered`, every bearing is trusted. The scan must be in the base's frame.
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

  /** Records the scan's returns, and returns the empty beams that a filter may have blanked. */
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
        // An open gap ahead may continue into a blanked sector at the rear, so it is trusted only
        // up to the flanks. A completely empty scan is exempt, because `emptyScanSpeed` decides
        // whether that lets the base move.
        const isTakenAsOpen =
          isOpen &&
          beams[beam] === Infinity &&
          (returns === 0 || Math.abs(bearingOf(scan, beam)) <= FLANKS);
        if (last === BLANKED || (last === NEVER && !isTakenAsOpen)) unproven.add(beam);
      }
    }
    return unproven;
  }

  /** If much of a gap had returns in the previous scan, stops trusting all of its bearings. */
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
 * Whether a gap ahead looks like real open space. A robot that starts in a hall, or facing a long
 * corridor, has had no return from ahead. Without this exception it could never move to get one.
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

/** Groups the indices of the beams that pass `test` into runs of neighbours. */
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

/** A beam's bearing in whole degrees, from -180 to 180. */
const bearingOf = ({ origin, increment }: Scan, beam: number) =>
  Math.round(wrapAngle(origin.yaw + beam * increment) / DEGREE);

const degreeOf = (scan: Scan, beam: number) => (bearingOf(scan, beam) + 360) % 360;

const degreesOf = ({ increment }: Scan, beams: number[]) =>
  Math.round((beams.length * Math.abs(increment)) / DEGREE);

function sectorOf(scan: Scan, beams: number[]): Sector {
  const [first, last] = [beams[0], beams.at(-1)].map((beam) => bearingOf(scan, beam as number));
  return (scan.increment < 0 ? { from: last, to: first } : { from: first, to: last }) as Sector;
}

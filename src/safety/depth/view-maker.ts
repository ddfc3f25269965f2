// Reduces the rays of a point cloud or a depth image to obstacles, drops and free space.
import { quickAngle } from "../../geometry/quick-angle.js";
import {
  type DepthView,
  HIT,
  type Rays,
  type SpatialMount,
  TOO_CLOSE,
} from "../../protocol/depth.js";
import type { DepthSettings } from "../../protocol/depth-profile.js";
import type { BaseProfile } from "../../protocol/profile.js";
import { FieldOfView } from "./field-of-view.js";
import { freeSpaceOf } from "./free-space.js";
import { MarkList } from "./marks.js";
import { facesFloor, missingFloor } from "./missing-floor.js";
import { ownBodyOf } from "./own-body.js";
import {
  BIN,
  BLOCKED,
  COLUMNS,
  columnOf,
  FLOOR,
  NO_DEPTH,
  OUT_OF_VIEW,
  ROWS,
  rowOf,
  THROUGH,
} from "./view.js";

/** Metres. No such sensor sees further, so a cloud that mostly does is not in metres. */
const FARTHEST = 150;
/**
 * The height error for each metre of distance, since a base pitches by about a degree as it brakes.
 * A point within this error of the floor is not marked, but it does not prove floor or free space
 * either.
 */
const PITCH = 0.015;
/** Metres. The edge of a drop may be this much nearer than the first ray that passes over it. */
const BETWEEN_RAYS = 0.02;
/** A mount that has shifted by more than this, in metres or radians, is on a moving joint. */
const SHIFT = 0.005;

/** Turns one sensor's rays into views. It learns from them in which directions the sensor works. */
export class ViewMaker {
  /** For each bin, 1 once it has had a hit. */
  private readonly hasWorked = new Uint8Array(COLUMNS * ROWS);
  private readonly isOwn: (x: number, y: number) => boolean;
  private field = new FieldOfView();
  private mount: number[] | undefined;

  constructor(
    private readonly settings: DepthSettings,
    private readonly base: BaseProfile,
  ) {
    this.isOwn = ownBodyOf(base);
  }

  /** Returns the view, or else the reading's flaw, worded to follow "sent a reading that". */
  make(rays: Rays, mount: SpatialMount): DepthView | string {
    const { settings } = this;
    const [x, y, z] = mount.position;
    const height = z + this.base.frameHeight;
    if (!(height > 0))
      return "comes from a frame that is not above the floor: set base.frameHeight";
    if (this.hasShifted(mount)) return "was taken while the sensor moved on the base";

    const { bins, votes, nearest, marks, tooFar, ...totals } = this.sort(rays, mount, height);
    if (tooFar > totals.hits.all)
      return `lies mostly over ${FARTHEST} m away: it must be in metres`;
    this.settleEmpty(bins, votes);
    const sight = { origin: { x, y, yaw: 0 }, height, bins };
    const missing = settings.drops
      ? missingFloor(sight, this.hasWorked, settings.maxRange).filter((p) => !this.isOwn(...p))
      : [];
    if (settings.noReturn === "free") {
      for (let bin = 0; bin !== bins.length; bin++) if (bins[bin] === NO_DEPTH) bins[bin] = THROUGH;
    }
    return {
      ...sight,
      ...totals,
      nearest,
      marks: marks.packed(),
      missing,
      rays: rays.kinds.length,
      free: freeSpaceOf(sight, this.field, settings),
      facesFloor: facesFloor(sight, settings.maxRange),
    };
  }

  /**
   * Whether the sensor has moved on the base. The transform of a moving joint is not from the
   * instant of the image, so it would put every point in the wrong place.
   */
  private hasShifted({ position, axes }: SpatialMount): boolean {
    const [before, now] = [this.mount, [...position, ...axes.flat()]];
    const hasShifted = now.some((value, i) => Math.abs(value - (before?.[i] ?? value)) > SHIFT);
    if (hasShifted) {
      this.hasWorked.fill(0);
      this.field = new FieldOfView();
    }
    if (hasShifted || !before) this.mount = now;
    return hasShifted;
  }

  /** Sorts the rays into bins, and marks the obstacles and drops that they hit. */
  private sort({ ends, kinds }: Rays, { position, axes }: SpatialMount, height: number) {
    const { minHeight, maxHeight, maxRange, drops } = this.settings;
    const [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = axes;
    const [fromX, fromY] = position;
    const bins = new Uint16Array(COLUMNS * ROWS).fill(FLOOR);
    /** For each bin, its hits minus its misses. It is NaN for a bin that no ray fell into. */
    const votes = new Float32Array(COLUMNS * ROWS).fill(Number.NaN);
    const nearest = new Float32Array(COLUMNS).fill(Infinity);
    const marks = new MarkList();
    const hits = { all: 0, floor: 0, below: 0 };
    let checksum = 0;
    let tooFar = 0;
    for (let ray = 0; ray !== kinds.length; ray++) {
      const a = ends[3 * ray] as number;
      const b = ends[3 * ray + 1] as number;
      const c = ends[3 * ray + 2] as number;
      const dx = a * xx + b * yx + c * zx;
      const dy = a * xy + b * yy + c * zy;
      const rise = a * xz + b * yz + c * zz;
      const distance = Math.sqrt(dx * dx + dy * dy);
      if (!(distance + Math.abs(rise) < FARTHEST)) {
        tooFar++;
        continue;
      }
      const column = columnOf(quickAngle(dy, dx) / BIN);
      const row = rowOf(rise, distance);
      const bin = column * ROWS + Math.min(ROWS - 1, Math.floor(row));
      this.field.add(column, row);
      const isHit = kinds[ray] === HIT;
      votes[bin] = ((votes[bin] as number) || 0) + (isHit ? 1 : -1);
      if (!isHit) {
        if (kinds[ray] === TOO_CLOSE) bins[bin] = BLOCKED;
        continue;
      }

      checksum += a + b + c;
      const z = height + rise;
      const isSure = distance <= maxRange && z > minHeight + PITCH * distance;
      let reached = FLOOR;
      // A rising ray that ends below `minHeight` still hides the space behind it.
      if (z > minHeight || rise > 0) {
        reached = Math.max(BLOCKED, Math.floor(distance * 100));
        // Hits on the robot itself do not count, so a covered sensor reads as empty.
        if (this.isOwn(fromX + dx, fromY + dy)) hits.all--;
        else if (isSure && z <= maxHeight) {
          marks.add(fromX + dx, fromY + dy, z);
          nearest[column] = Math.min(nearest[column] as number, distance);
        }
      } else if (z < -minHeight) {
        hits.below++;
        // The drop is marked where the ray crossed floor level, however far below that it ended.
        const share = height / -rise;
        const isDrop = distance * share <= maxRange && -z > minHeight + PITCH * distance;
        const edge = Math.max(0, share - BETWEEN_RAYS / distance);
        if (drops && isDrop) marks.add(fromX + dx * edge, fromY + dy * edge, 0);
        // The ray's end is marked too. If it hit a pit's far wall, that is the pit's far edge.
        if (drops && isDrop && distance <= maxRange) marks.add(fromX + dx, fromY + dy, 0);
        // A sensor that overestimates range sees points below the floor. With `drops` off, no mark
        // stops the base for them, so these rays must not prove free space.
        reached = isDrop && !drops ? BLOCKED : THROUGH;
      } else hits.floor++;
      hits.all++;
      bins[bin] = Math.min(bins[bin] as number, reached);
    }
    return { bins, votes, nearest, marks, hits, checksum, tooFar };
  }

  /** Marks a bin as NO_DEPTH or OUT_OF_VIEW unless at least half of its rays hit something. */
  private settleEmpty(bins: Uint16Array, votes: Float32Array): void {
    const { hasWorked } = this;
    for (let bin = 0; bin !== bins.length; bin++) {
      const vote = votes[bin] as number;
      if (vote >= 0) hasWorked[bin] = 1;
      // With `noReturn: free`, the few hits on a thin obstacle must still limit the free space.
      else if ((bins[bin] as number) < THROUGH && this.settings.noReturn === "free") continue;
      else bins[bin] = vote < 0 || hasWorked[bin] ? NO_DEPTH : OUT_OF_VIEW;
    }
  }
}

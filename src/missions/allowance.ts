import type { MissionLimits } from "../protocol/mission.js";
import type { Step } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { nameInWords, quoted, rounded } from "./text.js";

/** Absorbs the rounding of sums of distances. */
const SLACK = 1e-6;

function refuse(reason: string): never {
  throw new Refusal("limit_reached", reason);
}

/**
 * Enforces a running mission's limits. Check each call against its tool's schema first, because the
 * limits assume that the schema refuses such things as a drive beyond `maxDriveDistance`.
 */
export class Allowance {
  private readonly calls = new Map<string, number>();
  private metres = 0;

  constructor(
    private readonly limits: MissionLimits,
    private readonly resolvePlace: (name: string) => string | undefined,
  ) {}

  get metresLeft(): number {
    return Math.max(0, this.limits.distance - this.metres);
  }

  /** Counts a call, or refuses it with `limit_reached`. A drive's distance is charged at once. */
  admit({ tool, args }: Step): void {
    const { tools } = this.limits;
    const most = Object.hasOwn(tools, tool) ? (tools[tool] ?? 0) : 0;
    const count = (this.calls.get(tool) ?? 0) + 1;
    if (most === 0) refuse(`${nameInWords(tool)} is not among the mission's tools`);
    if (count > most)
      refuse(
        `the mission may call ${nameInWords(tool)} only ${most === 1 ? "once" : `${most} times`}`,
      );
    if (tool === "go_to") this.admitTrip(args);
    if (tool === "drive") this.admitDrive(args);
    this.calls.set(tool, count);
  }

  /** Charges the distance of a `go_to`. */
  travelled(metres: number): void {
    this.metres += metres;
  }

  private admitTrip({ place, x, y }: Step["args"]): void {
    const { places, points } = this.limits;
    if (
      typeof place === "string" &&
      places !== "any" &&
      !places.includes(this.resolvePlace(place) ?? place)
    ) {
      refuse(`${quoted(place, 64)} is not among the mission's places`);
    }
    if (typeof x !== "number" || typeof y !== "number" || points === "any") return;
    if (!points.some((point) => Math.hypot(point.x - x, point.y - y) <= SLACK)) {
      refuse(`(${rounded(x)} m, ${rounded(y)} m) is not among the mission's points`);
    }
  }

  private admitDrive({ distance, speed }: Step["args"]): void {
    if (typeof speed === "number" && speed > this.limits.speed) {
      refuse(
        `the mission may drive at up to ${rounded(this.limits.speed)} m/s, not ${rounded(speed)} m/s`,
      );
    }
    const metres = typeof distance === "number" ? Math.abs(distance) : 0;
    if (metres > this.metresLeft + SLACK) {
      refuse(
        `a drive of ${rounded(metres)} m is more than the ${rounded(this.metresLeft)} m that the mission has left`,
      );
    }
    this.metres += metres;
  }
}

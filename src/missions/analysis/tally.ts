/** Estimates each call's distance and time, and keeps the highest totals of any path. */
import { distanceBetween, type Pose } from "../../geometry/pose.js";
import type { MissionLimits } from "../../protocol/mission.js";
import { DEFAULT_PATIENCE } from "../../protocol/robot.js";
import { ANYTHING, MOST_OPTIONS, type Possible } from "./possible.js";
import {
  type Area,
  areaOf,
  farthest,
  grown,
  hull,
  joinProgress,
  NOWHERE,
  type Position,
  type Progress,
} from "./progress.js";

export interface Conditions {
  /** The site's places, in the order in which `places()` returns them. */
  places: Record<string, Position>;
  /** The canonical name for an alias, or for another spelling. */
  resolvePlace(name: string): string | undefined;
  pose?: Pose;
  topSpeed: number;
  topTurnSpeed: number;
  maxDrive: number;
  /** The integrator's tools, and the most time that each takes. */
  ownTools: Record<string, { seconds: number }>;
  /** Extra time to allow for each call, such as waiting for a person. */
  callSeconds(tool: string): number;
  /** `trip` is the least distance that a `go_to` is allowed. */
  defaults: { calls: number; distance: number; seconds: number; trip: number };
}

export type Arguments = (field: string) => Possible;

/** A detour may be this many times the straight line. */
const DETOUR = 3;
/** Acceleration, slow zones and weak motors may make a move take this many times as long. */
const SLOWDOWN = 4;
/** One `go_to` is allowed the time to wait out its patience this many times. */
const WAITS = 3;
/** Seconds to start and settle a move, and to let people pass. */
const MOVE_SECONDS = 60;
const CALL_SECONDS = 5;
/** For an arm's move, and any other tool whose time is not known. */
const OTHER_SECONDS = 120;
const ASK_SECONDS = 600;
const WAIT_UNTIL_SECONDS = 60;
const FULL_TURN = 6.3;
/** Metres allowed for the position errors at the start and the end of a move, together. */
const TOLERANCE = 0.5;
const QUICK_TOOLS = new Set(["observe", "places", "nearest", "tell", "now"]);

/** Only numbers count, because the gateway refuses a call with any other type before it moves. */
const numbersOf = ({ options }: Possible) =>
  options.filter((option): option is number => Number.isFinite(option));
const mayBeAbsent = ({ options, open }: Possible) => open || options.includes(undefined);

/** What a call may cost, where the robot may be meanwhile, and what holds once it has succeeded. */
interface Cost {
  seconds: number;
  distance?: number;
  area?: Area;
  success?: Partial<Progress>;
}

export class Tally {
  readonly start: Progress;
  mayStartRelative = false;
  /** The highest totals that any path has reached. */
  peak: Progress;
  /** The highest speeds that the source spells out, in m/s and rad/s. */
  readonly fastestAsked = { drive: 0, turn: 0 };
  private speed = 0;
  private readonly site: Area;
  private readonly places = new Set<string>();
  private readonly points = new Map<string, Position>();
  private readonly uncounted = new Set<string>();
  private readonly defaulted = new Set<MissionLimits["defaulted"][number]>();

  constructor(private readonly conditions: Conditions) {
    const { pose, places } = conditions;
    this.site = areaOf(Object.values(places));
    // A mission that waits in the queue starts wherever the one before it ends.
    const area = hull(this.site, areaOf(pose ? [pose] : []));
    this.start = {
      calls: new Map(),
      distance: 0,
      seconds: 0,
      leastSeconds: 0,
      area,
      lastAt: pose,
      mayBeUnmoved: true,
    };
    this.peak = this.start;
  }

  isOwn(tool: string): boolean {
    return Object.hasOwn(this.conditions.ownTools, tool);
  }

  /**
   * Counts a call. `repeats` is true in a loop of unknown length, where `times` is the expected
   * count.
   */
  call(
    before: Progress,
    tool: string,
    args: Arguments,
    repeats: boolean,
    times = 1,
  ): { failed: Progress; succeeded: Progress } {
    const { seconds, distance = 0, area = before.area, success } = this.costOf(before, tool, args);
    const failed: Progress = {
      ...before,
      calls: new Map(before.calls).set(tool, (before.calls.get(tool) ?? 0) + times),
      distance: before.distance + times * distance,
      seconds:
        before.seconds + times * (seconds + CALL_SECONDS + this.conditions.callSeconds(tool)),
      area,
    };
    this.peak = joinProgress(this.peak, failed);
    if (repeats) {
      this.uncounted.add(tool);
      this.defaulted.add("calls").add("seconds");
      if (distance > 0) this.defaulted.add("distance");
    }
    return { failed, succeeded: { ...failed, ...success } };
  }

  /**
   * The fallback for a source that is too complex to analyse: any of its tools, with any arguments.
   */
  assumeAnything(tools: readonly string[]): void {
    for (const tool of tools) this.call(this.start, tool, () => ANYTHING, true);
  }

  private costOf(before: Progress, tool: string, args: Arguments): Cost {
    if (this.isOwn(tool)) return { seconds: this.conditions.ownTools[tool]?.seconds ?? 0 };
    switch (tool) {
      case "drive":
        return this.drive(before, args);
      case "turn":
      case "face":
        return this.turn(before, tool === "turn" ? args("angle") : ANYTHING, args("speed"));
      case "go_to":
        return this.trip(before, args);
      case "wait": {
        const least = Math.max(
          0,
          Math.min(this.longest(args("seconds"), 0), ...numbersOf(args("seconds"))),
        );
        return {
          seconds: this.longest(args("seconds"), 0),
          success: { leastSeconds: before.leastSeconds + least },
        };
      }
      case "wait_until":
        return { seconds: this.longest(args("timeout"), WAIT_UNTIL_SECONDS) };
      case "ask":
        return { seconds: this.longest(args("timeout"), ASK_SECONDS) };
      default:
        return { seconds: QUICK_TOOLS.has(tool) ? 0 : OTHER_SECONDS };
    }
  }

  private longest(seconds: Possible, byDefault: number): number {
    if (seconds.open) this.defaulted.add("seconds");
    return Math.max(mayBeAbsent(seconds) ? byDefault : 0, ...numbersOf(seconds));
  }

  private secondsToMove(amount: number, speed: Possible, top: number): number {
    if (speed.open) this.defaulted.add("seconds");
    const slowest = Math.min(top, ...numbersOf(speed).filter((each) => each > 0));
    return MOVE_SECONDS + (slowest > 0 ? (SLOWDOWN * amount) / slowest : 0);
  }

  private drive(before: Progress, args: Arguments): Cost {
    const { maxDrive, topSpeed } = this.conditions;
    const [asked, speed] = [args("distance"), args("speed")];
    const lengths = numbersOf(asked).map(Math.abs);
    // A drive beyond `maxDrive` is refused, so it cannot add more distance than that.
    const distance = asked.open ? maxDrive : Math.min(maxDrive, Math.max(0, ...lengths));
    const fastest = mayBeAbsent(speed)
      ? topSpeed
      : Math.min(topSpeed, Math.max(0, ...numbersOf(speed)));
    if (speed.open) this.defaulted.add("speed");
    this.speed = Math.max(this.speed, fastest);
    this.fastestAsked.drive = Math.max(this.fastestAsked.drive, ...numbersOf(speed));
    this.mayStartRelative ||= before.mayBeUnmoved;
    const shortest = asked.open ? 0 : Math.min(distance, ...lengths);
    return {
      distance,
      seconds: this.secondsToMove(distance, speed, topSpeed),
      area: grown(before.area, distance),
      success: {
        leastSeconds: before.leastSeconds + this.leastFor(shortest),
        lastAt: undefined,
        mayBeUnmoved: false,
      },
    };
  }

  private turn(before: Progress, angle: Possible, speed: Possible): Cost {
    this.fastestAsked.turn = Math.max(this.fastestAsked.turn, ...numbersOf(speed));
    const most = angle.open
      ? FULL_TURN
      : Math.min(FULL_TURN, Math.max(0, ...numbersOf(angle).map(Math.abs)));
    this.mayStartRelative ||= before.mayBeUnmoved;
    return {
      seconds: this.secondsToMove(most, speed, this.conditions.topTurnSpeed),
      success: { mayBeUnmoved: false },
    };
  }

  private trip(before: Progress, args: Arguments): Cost {
    const { topSpeed, defaults } = this.conditions;
    const [place, x, y] = [args("place"), args("x"), args("y")];
    const ends = [...this.notePlaces(place), ...this.notePoints(x, y)];
    const to = hull(areaOf(ends), place.open ? this.site : NOWHERE);
    const distance = Math.max(defaults.trip, DETOUR * farthest(before.area, to));
    const lastAt = ends.length === 1 && !place.open && !x.open && !y.open ? ends[0] : undefined;
    const straight = lastAt && before.lastAt ? distanceBetween(lastAt, before.lastAt) : 0;
    const waiting = WAITS * this.longest(args("patience"), DEFAULT_PATIENCE);
    this.speed = topSpeed;
    return {
      distance,
      seconds: MOVE_SECONDS + waiting + (topSpeed > 0 ? (SLOWDOWN * distance) / topSpeed : 0),
      area: hull(before.area, to),
      success: {
        area: to,
        lastAt,
        leastSeconds: before.leastSeconds + this.leastFor(straight),
        mayBeUnmoved: false,
      },
    };
  }

  private leastFor(metres: number): number {
    const { topSpeed } = this.conditions;
    return topSpeed > 0 ? Math.max(0, metres - TOLERANCE) / topSpeed : 0;
  }

  private notePlaces({ options, open }: Possible): Position[] {
    const { places } = this.conditions;
    if (open) this.defaulted.add("places");
    return options
      .filter((option) => typeof option === "string")
      .flatMap((given) => {
        const name = this.conditions.resolvePlace(given) ?? given;
        this.places.add(name);
        return (Object.hasOwn(places, name) && places[name]) || [];
      });
  }

  private notePoints(x: Possible, y: Possible): Position[] {
    const [xs, ys] = [numbersOf(x), numbersOf(y)];
    if ((xs.length === 0 && !x.open) || (ys.length === 0 && !y.open)) return [];
    if (x.open || y.open || xs.length * ys.length > MOST_OPTIONS) {
      this.defaulted.add("points").add("distance").add("seconds");
      return [];
    }
    const points = xs.flatMap((x) => ys.map((y) => ({ x: x + 0, y: y + 0 })));
    for (const point of points) this.points.set(`${point.x} ${point.y}`, point);
    if (this.points.size > MOST_OPTIONS) this.defaulted.add("points");
    return points;
  }

  limits(): MissionLimits {
    const { peak, defaulted } = this;
    const { defaults } = this.conditions;
    // A default limit applies only if it is higher than what the analysis could work out.
    const limit = (known: number, name: "distance" | "seconds") =>
      Math.min(Number.MAX_SAFE_INTEGER, Math.max(known, defaulted.has(name) ? defaults[name] : 0));
    const counts = [...peak.calls].map(([tool, count]) => [
      tool,
      Math.max(count, this.uncounted.has(tool) ? defaults.calls : 0),
    ]);
    return {
      tools: Object.fromEntries(counts),
      places: defaulted.has("places") ? "any" : [...this.places],
      points: defaulted.has("points") ? "any" : [...this.points.values()],
      speed: this.speed,
      distance: limit(Math.ceil(peak.distance * 1000 - 1e-6) / 1000 + 0, "distance"),
      seconds: limit(Math.ceil(peak.seconds + CALL_SECONDS), "seconds"),
      defaulted: (["calls", "places", "points", "speed", "distance", "seconds"] as const).filter(
        (name) => defaulted.has(name),
      ),
    };
  }
}

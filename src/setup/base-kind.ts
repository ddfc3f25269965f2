// Infers the kind of base (differential, omni or Ackermann) from the graph, the URDF and odometry.
import { type Steering, steeringOf } from "../drivers/urdf/steering.js";
import type { Urdf } from "../drivers/urdf/urdf.js";
import { reachOf } from "../geometry/polygon.js";
import { type Finding, failed, passed, warned } from "../protocol/finding.js";
import type { BaseProfile, Kinematics } from "../protocol/profile.js";
import { OdometryTrack } from "../safety/odometry.js";
import type { Reading } from "./replay.js";
import { attempt, type Survey } from "./survey.js";

const NAME = "kind of base";
/** The usual names of ros2_control's controllers for each kind. */
const CONTROLLERS = {
  omni: /mecanum|omni_?wheel|swerve/i,
  ackermann: /ackermann|bicycle_steering/i,
};
/**
 * A motion counts as real, not slip or noise, above this many m/s or rad/s in LEAST_READINGS
 * readings.
 */
const CLEAR_MOTION = 0.08;
const LEAST_READINGS = 5;
/** Metres by which the base's frame may be off a car's fixed axle. */
const OFF_AXLE = 0.03;
/** A configured turning radius below this fraction of the URDF's is reported as doubtful. */
const RADIUS_SHARE = 0.75;

/**
 * The turning radius to guess, as a multiple of the footprint's radius. Most cars turn tighter, so
 * they can follow the paths that it gives.
 */
const GUESSED_RADIUS = 2.5;

export interface Clues {
  nodes: string[];
  urdf: Urdf | undefined;
  baseFrame: string | undefined;
  readings: Reading[];
}

interface KindSign {
  kind: "omni" | "ackermann";
  because: string;
  steering?: Steering;
}

export function cluesOf(survey: Survey, baseFrame: string | undefined, readings: Reading[]): Clues {
  const urdf = attempt(() => survey.description.urdf()).value;
  return { nodes: survey.otherNodes, urdf, baseFrame, readings };
}

/** Undefined if nothing says that the base is other than differential. */
function kindSign(base: BaseProfile, clues: Clues): KindSign | undefined {
  const { nodes, urdf, baseFrame } = clues;
  const steering = urdf && baseFrame ? attempt(() => steeringOf(urdf, baseFrame)).value : undefined;
  if (steering) return { kind: "ackermann", because: "its URDF has steered wheels", steering };
  for (const kind of ["omni", "ackermann"] as const) {
    const node = nodes.find((name) => CONTROLLERS[kind].test(name));
    if (node) return { kind, because: `the node ${node} is running` };
  }
  if ([...(urdf?.links.keys() ?? [])].some((link) => /mecanum/i.test(link))) {
    return { kind: "omni", because: "its URDF has mecanum wheels" };
  }
  // A frame that is off the axle moves sideways in a turn, on any base.
  const reach = reachOf(base.footprint);
  const slides = shows(base, clues, ({ y, yaw }) => Math.abs(y) - Math.abs(yaw) * reach);
  return slides ? { kind: "omni", because: "its odometry moves sideways" } : undefined;
}

/** The settings that suit the clues, and what a person must check. */
export function proposeKind(
  base: BaseProfile,
  clues: Clues,
): { settings: Partial<Kinematics>; notes: string[] } {
  const sign = kindSign(base, clues);
  if (!sign) {
    const note =
      "base.kind is taken to be differential: set it to omni for a base that moves sideways, or to ackermann for one that steers like a car";
    return { settings: {}, notes: [note] };
  }
  const { kind, because, steering } = sign;
  const notes = [`base.kind is ${kind}, since ${because}`];
  if (kind === "omni") return { settings: { kind }, notes };
  const guess = Math.ceil(GUESSED_RADIUS * reachOf(base.footprint) * 10) / 10;
  const settings = { kind, turningRadius: steering?.turningRadius ?? guess };
  const source = steering ? "from the URDF's steering limits" : "a guess";
  notes.push(`base.turningRadius is ${source}: drive a circle at full lock, and measure it`);
  const { detail, fix } = checkKind({ ...base, ...settings }, clues);
  return { settings, notes: fix ? [...notes, `${NAME}: ${detail}; ${fix}`] : notes };
}

export function checkKind(base: BaseProfile, clues: Clues): Finding {
  const { kind, turningRadius = 0 } = base;
  const sign = kindSign(base, clues);
  if (sign && sign.kind !== kind) {
    const detail = `base.kind is ${kind}, but ${sign.because}`;
    // An omni base can do all that a differential one can.
    if (sign.kind === "omni") return warned(NAME, detail, "set base.kind to omni, if it is one");
    const radius = sign.steering ? ` to ${sign.steering.turningRadius}` : "";
    const fix = `set base.kind to ackermann, and base.turningRadius${radius}`;
    return (sign.steering ? failed : warned)(NAME, detail, fix);
  }
  if (kind !== "ackermann") return passed(NAME, sign ? `${kind}: ${sign.because}` : kind);
  const { axle = 0, turningRadius: least = 0 } = sign?.steering ?? {};
  if (Math.abs(axle) > OFF_AXLE) {
    const detail = `the axle that does not steer is at x ${axle.toFixed(2)} m in ${clues.baseFrame}`;
    const fix =
      "publish odometry for a frame in the middle of that axle, and measure base.footprint from there";
    return failed(NAME, detail, fix);
  }
  if (turningRadius < RADIUS_SHARE * least) {
    const detail = `base.turningRadius is ${turningRadius} m, but the URDF's steering gives ${least} m`;
    return warned(NAME, detail, "drive a circle at full lock, and measure it");
  }
  if (shows(base, clues, ({ x, yaw }) => Math.abs(yaw) - (2 * Math.abs(x)) / turningRadius)) {
    const detail = `its odometry turns far tighter than base.turningRadius, ${turningRadius} m`;
    return warned(NAME, detail, "correct base.turningRadius, or base.kind if it turns on the spot");
  }
  return passed(NAME, `ackermann, with a turning radius of ${turningRadius} m`);
}

/** Whether the base was clearly seen to move in the way that `amount` measures. */
function shows(
  base: BaseProfile,
  { readings }: Clues,
  amount: (velocity: OdometryTrack["velocity"]) => number,
): boolean {
  const track = new OdometryTrack(base);
  let run = 0;
  return readings.some(({ odometry }) => {
    if (!odometry) return false;
    track.take(odometry);
    run = amount(track.velocity) > CLEAR_MOTION ? run + 1 : 0;
    return run >= LEAST_READINGS;
  });
}

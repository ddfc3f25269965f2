import { reachOf } from "../../geometry/polygon.js";
import { edgeDistance, edgeSpeed, STILL, type Twist } from "../../geometry/velocity.js";
import { type Controller, drive, type Moment, Relay, turn } from "../../navigation/controllers.js";
import { Navigator } from "../../navigation/navigator.js";
import { wayBack } from "../../navigation/way-back.js";
import type { Problem } from "../../protocol/problem.js";
import type { BaseStep, Bounds, StepTerms } from "../../protocol/robot.js";
import { type Situation, UNSEEN, type Verdict } from "../../safety/guard.js";
import { StallWatch } from "../../safety/stall-watch.js";
import { type Cockpit, mayBeBlind, objection } from "./rules.js";
import type { Hazard } from "./surroundings.js";

/** How long the guard may hold a step back. An outside navigator gets time for its recoveries. */
const HELD_MS = 1500;
const HELD_NAVIGATING_MS = 5000;
const HELD_RELAYING_MS = 20_000;
/** Metres that end a hold. At the margin, noise lets the guard allow a crawl now and then. */
const PROGRESS = 0.02;
const START_OVER_MS = 150;
const SETTLE_MS = 3000;
/** Metres beyond the margin that an arc off the searched path has to leave. */
const ARC_SPARE = 0.02;
/** Seconds of the sensors' greatest age that are forgotten each second. */
const AGE_FADING = 0.1;

export interface Command {
  twist: Twist;
  /** Set once the step is over. After a Problem the base may still be rolling. */
  ended?: "succeeded" | Problem;
}

/** One step, from its start to its end. */
export class Run {
  readonly controller: Controller;
  held: Problem | null = null;
  private readonly reach: number;
  private readonly start: { epoch: number; travelled: number; hazards: Set<Hazard> };
  private readonly stall: StallWatch;
  private creepLeft: number;
  private last: { at: number; verdict: Verdict };
  /** When it was last commanded towards its target, and when it last set a navigator off again. */
  private movedAt: number;
  private startedOverAt = -Infinity;
  /** When and where the guard first held it, until it has got on from there. */
  private heldSince: Moment | undefined;
  private hasArrived = false;
  private situation!: Situation;
  /** The greatest of late. The true age rises and falls with each scan, and the speed would too. */
  private sensorAge = 0;

  constructor(
    private readonly cockpit: Cockpit,
    private readonly step: BaseStep,
    private readonly bounds: Bounds & StepTerms,
    now: number,
    relay?: Relay,
  ) {
    const { base, surroundings } = cockpit;
    const { position, hazards } = surroundings;
    const { epoch, travelled } = position;
    this.reach = reachOf(base.footprint);
    this.start = { epoch, travelled, hazards: new Set(hazards.values()) };
    this.stall = new StallWatch(position.latest.pose, this.reach, base.stallTimeout);
    this.creepLeft = base.creep && mayBeBlind(cockpit, step) ? base.creep.distance : 0;
    this.last = { at: now, verdict: { twist: STILL, held: null, creeping: false } };
    this.movedAt = now;
    this.controller = relay ?? this.controllerFor(now);
  }

  command(now: number): Command {
    const { controller, step } = this;
    const { base, surroundings } = this.cockpit;
    const fences = surroundings.fences(this.bounds);
    const problem = objection(this.cockpit, step, fences, now) ?? this.mishap(now);
    if (problem) return { twist: STILL, ended: problem };

    const mayCreep = !(controller instanceof Navigator) || controller.needsCreep;
    this.situation = surroundings.situation(now, {
      fences,
      topSpeed: step.kind === "drive" || step.kind === "go_to" ? step.speed : Infinity,
      creepLeft: mayCreep ? Math.max(0, this.creepLeft) : 0,
    });
    const faded = this.sensorAge - (AGE_FADING * (now - this.last.at)) / 1000;
    this.sensorAge = Math.max(faded, this.situation.sensorAge);
    this.situation.sensorAge = this.sensorAge;
    const moment = { now, odometry: surroundings.position.at(now), pose: this.situation.pose };
    const back = controller instanceof Navigator && wayBack(base, fences, moment.pose);
    const wanted = this.hasArrived ? "arrived" : back || controller.steer(moment);
    if (wanted !== "arrived" && "code" in wanted) return { twist: STILL, ended: wanted };
    const verdict = this.judge(wanted === "arrived" ? STILL : wanted);
    this.last = { at: now, verdict };
    if (wanted === "arrived") return this.settle(moment);
    if (verdict.held) return this.wait(moment, verdict.held);
    this.movedAt = now;
    const { heldSince, reach } = this;
    if (heldSince && edgeDistance(heldSince.odometry, moment.odometry, reach) > PROGRESS) {
      this.heldSince = undefined;
      this.held = null;
    }
    return { twist: verdict.twist };
  }

  private controllerFor(startedAt: number): Controller {
    const { step, bounds } = this;
    const { base, guard, surroundings, paths } = this.cockpit;
    const from = surroundings.position.at(startedAt);
    if (step.kind === "drive") return drive(base, from, step.distance, step.speed);
    if (step.kind === "turn") return turn(base, from, step.angle, step.speed);
    if (step.kind === "jog") return { steer: () => step.twist };
    return new Navigator(base, step, {
      findPath: ({ now, avoidUnseen, ...options }, answer) => {
        const request = surroundings.pathRequest(
          now,
          step,
          surroundings.fences(bounds),
          avoidUnseen,
        );
        paths.find({ ...request, ...options, startedAt }, answer);
      },
      isClear: (twist, seconds) =>
        guard.hasRoom(twist, seconds, ARC_SPARE, this.situation) &&
        guard.canSee(twist, Math.min(seconds, 0.15 / twist.linear), this.situation.isKnownFree),
    });
  }

  /** What has happened since the last command that ends the step. */
  private mishap(now: number): Problem | undefined {
    const { position, hazards } = this.cockpit.surroundings;
    const { longestPath = Infinity } = this.bounds;
    if (position.epoch !== this.start.epoch) return position.jump;
    for (const hazard of hazards.values())
      if (!this.start.hazards.has(hazard)) return hazard.problem;
    const { linear } = position.latest.twist;
    const { brakeLatency, acceleration } = this.cockpit.base;
    const braking = Math.abs(linear) * (brakeLatency + 0.1) + linear ** 2 / (2 * acceleration);
    if (position.travelled - this.start.travelled + braking > longestPath) {
      const reason = `the way there is longer than the ${longestPath.toFixed(1)} m approved`;
      return { code: "blocked", reason };
    }
    const seconds = (now - this.last.at) / 1000;
    const speed = edgeSpeed(this.last.verdict.twist, this.reach);
    if (this.last.verdict.creeping) this.creepLeft -= speed * seconds;
    if (!this.stall.isStalled(position.latest.pose, speed, seconds)) return undefined;
    return this.held ?? { code: "stalled", reason: "the base was commanded to move, and did not" };
  }

  private judge(wanted: Twist): Verdict {
    const { guard } = this.cockpit;
    const verdict = guard.check(wanted, this.situation);
    // A correction of course swings the tail, for which there may be no room yet.
    const isOwnCourse = this.step.kind !== "jog" && !(this.controller instanceof Relay);
    const mayGoStraight = isOwnCourse && wanted.linear !== 0 && wanted.angular !== 0;
    if (!verdict.held || !mayGoStraight) return verdict;
    const isSlight = Math.abs(wanted.angular) <= 1.4 * Math.abs(wanted.linear);
    return isSlight ? guard.check({ ...wanted, angular: 0 }, this.situation) : verdict;
  }

  private wait(moment: Moment, held: Problem): Command {
    const { controller } = this;
    const { now } = moment;
    this.held = held;
    this.heldSince ??= moment;
    const since = this.heldSince.now;
    let patience = controller instanceof Relay ? HELD_RELAYING_MS : HELD_MS;
    if (controller instanceof Navigator) {
      patience = HELD_NAVIGATING_MS;
      const waited = now - Math.max(since, this.startedOverAt);
      if (waited >= START_OVER_MS && this.cockpit.surroundings.isAtRest(now)) {
        controller.startOver(moment, held === UNSEEN);
        this.startedOverAt = now;
      }
    }
    return { twist: STILL, ended: now - since >= patience ? held : undefined };
  }

  /** Success is what odometry shows once the last command has had its effect. */
  private settle(moment: Moment): Command {
    const { base, surroundings } = this.cockpit;
    this.hasArrived = true;
    this.held = null;
    const since = surroundings.position.latest.at - this.movedAt;
    if (since > base.brakeLatency * 1000 && surroundings.isAtRest(moment.now)) {
      const off = this.controller.missed?.(moment);
      const reason = `it came to rest ${off} from its target`;
      return { twist: STILL, ended: off ? { code: "tool_failed", reason } : "succeeded" };
    }
    const restless: Problem = { code: "tool_failed", reason: "the base did not come to rest" };
    return { twist: STILL, ended: since > SETTLE_MS ? restless : undefined };
  }
}

import { firstPartOf, type Path, type Waypoint } from "../geometry/path.js";
import { reachOf } from "../geometry/polygon.js";
import { distanceBetween, type Point, type Pose, toLocal, wrapAngle } from "../geometry/pose.js";
import { STILL, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import { UNSEEN } from "../safety/guard.js";
import { BackOff, type Room } from "./back-off.js";
import { CarFollower } from "./car/car-follower.js";
import {
  arrive,
  type ControlInput,
  type Controller,
  type Miss,
  missOf,
  type Steering,
  TURN_TOLERANCE,
  turn,
} from "./controllers.js";
import type { Goal, PathAnswer, Route } from "./path-finder.js";
import { PathFollower } from "./path-follower.js";
import { isRoute } from "./route-search.js";

/** How often the path is checked against new obstacles. A better one is sought every IMPROVE_MS. */
const CHECK_MS = 200;
const IMPROVE_MS = 1000;
/** A car seeks a better path less often, since its search is slower and a change costs it more. */
const CAR_IMPROVE_MS = 4000;
/** How often a blocked trip searches again. It is less often because each try is a full search. */
const BLOCKED_MS = 400;
/**
 * The trip fails only after searches have found no way for this long, since the map pose jitters.
 */
const NO_WAY_MS = 2000;
/** The base waits this many metres before a blockage, so that a person can get past. */
const STAND_OFF = 0.6;
/** After unseen ground has held the base, paths avoid such ground until it has moved this far. */
const CAUTIOUS_FOR = 0.4;
/** Metres before the goal at which the last turn may begin. */
const EARLY_TURN = 0.1;
/** Seconds of waiting before the base looks for a new path. After BACK_OFF seconds it backs off. */
const START_OVER = 0.15;
const BACK_OFF = 1.5;

/** What `go_to` asks of path search and of the guard. */
export interface WayFinding extends Room {
  /** With `avoidUnseen`, the path keeps off the ground next to the base that is not known free. */
  findPath(
    options: { now: number; current?: Path; improve: boolean; avoidUnseen: boolean },
    answer: (answer: PathAnswer) => void,
  ): void;
}

/**
 * The controller for `go_to`. It follows a path and replans as it sees more. If the only way is
 * blocked, it drives up to the blockage and waits.
 */
export class GoToController implements Controller {
  /** Set once there is no way but through unseen space. */
  needsCreep = false;
  private follower: PathFollower | CarFollower | undefined;
  private lastTurn: Controller | undefined;
  private backingOff: BackOff | undefined;
  /** Set while the only way is blocked. The follower then has just the path up to the blockage. */
  private blockedBy: Problem | undefined;
  /** The blockage's position, if the base is too close to it and should back off. */
  private tooNear: Point | undefined;
  private noWay: { since: number; until: number; problem: Problem } | undefined;
  private avoidsUnseen = false;
  private blindAt: Pose | undefined;
  /** How long it had waited, in seconds, when it last started over and last backed off. */
  private readonly tried = { startOver: 0, backOff: 0 };
  /** The end of a path counts as the goal if it is within this fraction of the goal's tolerance. */
  private nearEnough = 0.8;
  private hasTurnedEarly = false;
  private isAsking = false;
  private askedAt = -Infinity;
  private improvedAt = -Infinity;

  constructor(
    private readonly base: BaseProfile,
    private readonly goal: Goal & { speed: number },
    private readonly ways: WayFinding,
  ) {}

  get path(): Path {
    return this.follower?.path ?? [];
  }

  steer(input: ControlInput): Steering {
    const { base, goal } = this;
    const { now, pose } = input;
    const away = this.backingOff?.steer(pose);
    if (away) return { velocity: away, waitingFor: this.blockedBy };
    if (this.backingOff) this.startOver(input, false);
    if (this.lastTurn) return this.lastTurn.steer(input);
    const period = this.blockedBy ? BLOCKED_MS : CHECK_MS;
    if (!this.isAsking && now - this.askedAt >= period) this.ask(input);
    const { noWay, blockedBy, follower } = this;
    if (noWay && noWay.until - noWay.since >= NO_WAY_MS) return noWay.problem;

    const velocity = follower?.steer(input, this.ways.isClear);
    if (velocity) return this.earlyTurn(input, velocity)?.steer(input) ?? { velocity };
    if (!follower || blockedBy) return { velocity: STILL, waitingFor: blockedBy ?? noWay?.problem };
    // A car cannot turn on the spot, so its path must end with the right heading.
    const isAskew =
      base.turningRadius && Math.abs(this.turnLeft(pose)) > TURN_TOLERANCE * this.nearEnough;
    if (isAskew || distanceBetween(pose, goal) > base.goalTolerance * this.nearEnough) {
      // Plan again, but accept the full tolerance, since an obstacle may keep any path from the
      // goal.
      this.nearEnough = 1;
      this.follower = undefined;
      return { velocity: STILL };
    }
    if (base.turningRadius) return "arrived";
    this.lastTurn = this.turnToHeading(pose);
    return this.lastTurn.steer(input);
  }

  missed({ pose }: ControlInput): Miss | undefined {
    // Another try starts with a new path.
    this.follower = this.lastTurn = undefined;
    return (
      missOf(distanceBetween(pose, this.goal), "m", this.base.goalTolerance) ??
      missOf(Math.abs(this.turnLeft(pose)), "rad", TURN_TOLERANCE)
    );
  }

  /**
   * Called while the base waits at rest. `waited` is in seconds, and `held` is the guard's reason.
   */
  tryAnotherWay(input: ControlInput, waited: number, held: Problem | null): void {
    const { tried } = this;
    // `waited` restarts from zero once the base has made progress, so these do too.
    if (waited < Math.max(tried.startOver, tried.backOff)) tried.startOver = tried.backOff = 0;
    if (held && waited - tried.startOver >= START_OVER) {
      tried.startOver = waited;
      this.startOver(input, held === UNSEEN);
    }
    if (waited - tried.backOff < BACK_OFF) return;
    tried.backOff = waited;
    const blockage = this.tooNear && toLocal(input.pose, this.tooNear);
    this.backingOff = BackOff.begin(this.base, this.ways, input.pose, blockage);
  }

  /** Drops the path, so that the next search starts from where the base stands. */
  private startOver({ pose }: ControlInput, isBlind: boolean): void {
    this.follower = this.lastTurn = this.backingOff = undefined;
    if (!isBlind) return;
    const { blindAt } = this;
    // Even the path that avoided unseen ground did not move the base, so it has to creep.
    if (this.avoidsUnseen && blindAt && distanceBetween(blindAt, pose) < 0.01) this.needCreep();
    this.blindAt = pose;
  }

  /**
   * In open space, the final turn starts while the base still rolls, to save time. It is tried
   * once.
   */
  private earlyTurn({ pose }: ControlInput, { x, y }: Velocity): Controller | undefined {
    const { base, goal } = this;
    const isNear = distanceBetween(pose, goal) < EARLY_TURN && x > 0 && y === 0 && !this.blockedBy;
    if (!isNear || this.hasTurnedEarly || base.turningRadius) return undefined;
    this.hasTurnedEarly = true;
    if (
      this.ways.obstaclesWithin(reachOf(base.footprint) + base.margin + 2 * EARLY_TURN).length > 0
    )
      return undefined;
    this.lastTurn = arrive(base, [goal.x, goal.y], goal.speed, this.turnToHeading(pose));
    return this.lastTurn;
  }

  private turnToHeading(pose: Pose): Controller {
    const { base } = this;
    return turn(base, "pose", { from: pose.yaw, angle: this.turnLeft(pose) }, base.maxTurnSpeed);
  }

  private needCreep(): void {
    this.needsCreep = this.base.creep !== undefined;
  }

  private turnLeft(pose: Pose): number {
    return wrapAngle((this.goal.yaw ?? pose.yaw) - pose.yaw);
  }

  private ask({ now, pose }: ControlInput): void {
    if (this.blindAt && distanceBetween(this.blindAt, pose) > CAUTIOUS_FOR) {
      this.blindAt = undefined;
      this.needsCreep = false;
    }
    const current = this.blockedBy ? undefined : this.follower?.path.slice();
    const avoidUnseen = !current && this.blindAt !== undefined && !this.needsCreep;
    const period = this.base.turningRadius ? CAR_IMPROVE_MS : IMPROVE_MS;
    const improve = !current || (!this.blindAt && now - this.improvedAt >= period);
    if (improve) this.improvedAt = now;
    this.askedAt = now;
    this.isAsking = true;
    this.ways.findPath({ now, current, improve, avoidUnseen }, (answer) => {
      this.isAsking = false;
      if (answer === "keep") return;
      const route = isRoute(answer) ? answer : undefined;
      if (avoidUnseen && (!route || route.blocked)) this.needCreep();
      this.avoidsUnseen = avoidUnseen;
      this.blockedBy = route?.blocked?.problem;
      this.tooNear = undefined;
      if (isRoute(answer)) this.follow(answer);
      else {
        this.follower = undefined;
        this.noWay = { since: this.noWay?.since ?? now, until: now, problem: answer };
      }
    });
  }

  private follow({ path, blocked }: Route): void {
    const clear = blocked ? blocked.afterMetres : Infinity;
    const metres = (clear ?? 0) - STAND_OFF;
    // A short advance is skipped, or the base would inch forwards whenever the blockage shifted.
    const part = firstPartOf(path, metres > STAND_OFF / 2 ? metres : 0);
    const Follower = this.base.turningRadius ? CarFollower : PathFollower;
    this.follower = new Follower(this.base, this.goal.speed, part);
    this.noWay = undefined;
    if (clear === undefined || clear >= STAND_OFF / 2) return;
    const { x, y } = firstPartOf(path, clear + reachOf(this.base.footprint)).at(-1) as Waypoint;
    this.tooNear = [x, y];
  }
}

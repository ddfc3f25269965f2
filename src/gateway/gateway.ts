import { EventEmitter } from "node:events";
import type { Config } from "../config/schema.js";
import { History } from "../history/history.js";
import type { Records } from "../identity/records.js";
import { isRequest } from "../protocol/envelope.js";
import { hasField, type Progress, type Result } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import type { Robot } from "../protocol/robot.js";
import type { Message, Received } from "../router/message.js";
import type { Router } from "../router/router.js";
import { HICCUP_MS } from "../safety/timing.js";
import { Attachments } from "../store/attachments.js";
import type { Transaction } from "../store/store.js";
import { Approvals } from "./approvals.js";
import { driveTool, goToTool, turnTool } from "./base-tools.js";
import { Detections } from "./cameras/detections.js";
import { PoseHistory } from "./cameras/pose-history.js";
import { cancelTool, describeTool, observeTool, stopTool } from "./common-tools.js";
import { Devices } from "./devices.js";
import { Grants } from "./grants.js";
import type { Card } from "./jobs/card.js";
import { CardReview } from "./jobs/card-review.js";
import { Charging } from "./jobs/charging.js";
import { Finals } from "./jobs/finals.js";
import type { Job } from "./jobs/job.js";
import { Jobs } from "./jobs/jobs.js";
import { Odometer } from "./jobs/odometer.js";
import { Queue } from "./jobs/queue.js";
import { Jog } from "./jog.js";
import { Continuations } from "./missions/continuations.js";
import { addMissionFunctions } from "./missions/functions.js";
import { MissionLog } from "./missions/mission-log.js";
import { Missions } from "./missions/missions.js";
import { NamedMissions } from "./missions/named-missions.js";
import { Slices } from "./missions/slices.js";
import { Site } from "./site.js";
import { usesInGateway } from "./site-uses.js";
import type { StopSwitch } from "./stop-switch.js";
import { Toolbox } from "./toolbox.js";

const REVIEW_MS = 100;

type GatewayConfig = Pick<
  Config,
  | ("tools" | "robot" | "base" | "places" | "zones" | "limits" | "approvals")
  | ("missions" | "missionLimits" | "queue" | "charging" | "cameras")
>;

interface GatewayEvents {
  /** Each draft and the final of a request that passed its checks, even if nobody is left to hear it. */
  status: [request: Message, status: Progress | Result];
}

/**
 * Whether a fault of the robot must end this job. The motion process ends only the running step, so
 * the hub has to end a job that is between two steps.
 */
const holdsRobot = ({ isRunning, plan }: Job) =>
  isRunning && plan.devices.some((device) => plan.mission || ["base", "arm"].includes(device));

/** It uses a device or is a mission, unlike a single reading. A stop ends such a job. */
const isWork = ({ plan }: Job) => plan.devices.length > 0 || !!plan.mission;

/**
 * The only way for agents to use the robot. It takes `tool.request`s, and keeps checking each one
 * until it has ended.
 */
export class Gateway extends EventEmitter<GatewayEvents> {
  readonly records: Records;
  readonly toolbox = new Toolbox();
  readonly site: Site;
  readonly devices: Devices;
  readonly approvals: Approvals;
  readonly grants: Grants;
  readonly history: History;
  readonly jog: Jog;
  readonly queue: Queue;
  readonly charging: Charging;
  readonly missions: Missions;
  readonly missionLog: MissionLog;
  readonly named: NamedMissions;
  readonly attachments: Attachments;
  readonly poses: PoseHistory;
  readonly detections: Detections;
  private readonly jobs: Jobs;
  private readonly finals: Finals;
  private readonly continuations: Continuations;
  private readonly cardReview: CardReview;
  private isReviewingWaiting = false;
  private isAdvanceDue = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly config: GatewayConfig,
    readonly router: Router,
    readonly robot: Robot,
    readonly stopSwitch: StopSwitch,
  ) {
    super();
    const { records, pacer, inbox } = router;
    const { toolbox } = this;
    const site = new Site(records, config);
    const devices = new Devices(robot, stopSwitch);
    const history = new History(records, pacer);
    const core = { history, config, records, router, robot, toolbox, site, devices };
    [this.records, this.site, this.devices, this.history] = [records, site, devices, history];
    this.approvals = new Approvals(records, (change) => router.write(change));
    this.grants = new Grants(records, toolbox, site);
    this.jog = new Jog(config.base, robot, devices, records, history);
    this.missionLog = new MissionLog(records, pacer);
    this.queue = new Queue({
      records,
      devices,
      pacer,
      missionLog: this.missionLog,
      settings: config.queue,
    });
    this.charging = new Charging({ ...core, missionLog: this.missionLog });
    this.named = new NamedMissions(config);
    const { approvals, grants, queue, charging, missionLog, named } = this;
    site.addUses(usesInGateway({ roles: records.roles, grants, named, missionLog }));
    const [cards, slices] = [new Set<Card>(), new Slices(pacer)];
    const port = router.host(
      { id: "gateway", type: "service", owner: "interlock", tools: ["*"] },
      (message, tx) => this.receive(message, tx),
    );
    this.cardReview = new CardReview(cards, pacer, records.clock);
    this.continuations = new Continuations(records.clock);
    this.finals = new Finals({ records, router, port, missionLog });
    this.jobs = new Jobs({
      ...{ ...core, approvals, grants, queue, charging, missionLog, named, cards, slices, port },
      finals: this.finals,
      odometer: new Odometer(robot),
      continuations: this.continuations,
    });
    this.missions = new Missions({
      ...{ records, missionLog, toolbox, slices },
      job: (id) => this.jobs.get(id),
      jobs: () => this.jobs.all,
      submitResumed: (...resumed) => this.jobs.resume(...resumed),
    });
    this.attachments = new Attachments(records);
    this.poses = new PoseHistory(robot, records.clock);
    this.detections = new Detections(config.cameras, this.poses, records.clock);
    toolbox.add(driveTool(config.base));
    toolbox.add(turnTool(config.base));
    toolbox.add(goToTool(config.base, site));
    toolbox.add(observeTool(this));
    toolbox.add(describeTool(config.robot.id, router, toolbox, site, named));
    toolbox.add(cancelTool(router));
    toolbox.add(stopTool(stopSwitch));
    addMissionFunctions({
      ...core,
      inbox,
      named,
      missions: this.missions,
      attachments: this.attachments,
    });
    this.listen();
  }

  get jobCount(): number {
    return this.jobs.all.filter(isWork).length;
  }

  /**
   * Restores the queue, and ends the missions that the last run left open. Call it before the
   * router recovers.
   */
  async recover(): Promise<void> {
    const { queue, jobs, missionLog, missions, stopSwitch } = this;
    const stopped = stopSwitch.stopped ? stopSwitch.refusal : undefined;
    const queued = queue.stored();
    const isQueued = new Set(queued.map(({ id }) => id));
    const endCutOff = async (id: string) => {
      const stored = missionLog.get(id);
      if (stored) this.finals.endCutOff(stored, await missions.cutOff(stored));
    };
    // These come first, so that no queued mission starts and is then taken for one that was cut off.
    for (const id of missionLog.openIds()) if (!isQueued.has(id)) await endCutOff(id);
    const dropped = queued.filter((row) => !jobs.takeUp(row, stopped));
    for (const { id } of dropped) await endCutOff(id);
    this.history.recover();
  }

  start(): void {
    this.toolbox.compileSchemas();
    let last = performance.now();
    this.timer = setInterval(() => {
      const silence = performance.now() - last;
      last += silence;
      if (silence > HICCUP_MS + REVIEW_MS) {
        const why = new Refusal("interrupted", `the hub was silent for over ${HICCUP_MS / 1000} s`);
        this.cutOff(why, holdsRobot);
      }
      this.review();
    }, REVIEW_MS);
  }

  /** Resolves once every request has its final, or waits in the stored queue. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    const why = new Refusal("interrupted", "the gateway is shutting down");
    this.devices.addCheck(() => {
      throw why;
    });
    this.jog.end(why);
    await Promise.all([this.jobs.stop(why), this.charging.end(why)]);
  }

  /** Checks every open request against the current rights. Each is checked again when it starts. */
  review(): void {
    for (const job of this.jobs.all) if (job.isRunning) job.review();
    this.advance();
    if (!this.isReviewingWaiting) void this.reviewWaiting();
  }

  private listen(): void {
    const { stopSwitch, robot, site, router, records, jobs } = this;
    stopSwitch.on("stopped", () => {
      this.jog.end(stopSwitch.refusal);
      this.cutOff(stopSwitch.refusal, isWork);
    });
    let wasStopped = false;
    robot.on("state", () => {
      const fault = robot.state?.fault;
      const isNew = !wasStopped;
      wasStopped = fault?.code === "stopped";
      if (fault && wasStopped && isNew) {
        this.cutOff(Refusal.of(fault), (job) => job.isQueued || holdsRobot(job));
      }
    });
    robot.on("exited", () =>
      this.cutOff(new Refusal("interrupted", "the motion process ended"), holdsRobot),
    );
    robot.on("brakeLost", () =>
      this.cutOff(new Refusal("interrupted", "the brake ended"), holdsRobot),
    );
    // A resumed mission has no open request that the router could cancel.
    router.cancellations.listen((tx, { covers, why }) =>
      tx.afterCommit(() => this.abort(why, ({ spec }) => !!spec.agreed && covers(spec.request))),
    );
    records.store.onOutsideChange(() => this.review());
    robot.setZones(site.zones);
    site.on("changed", () => {
      robot.setZones(site.zones);
      this.review();
    });
    jobs.on("status", (request, status) => this.emit("status", request, status));
    jobs.on("changed", () => this.advanceSoon());
    this.queue.on("changed", () => this.advanceSoon());
    this.devices.on("released", () => this.advanceSoon());
  }

  private abort(why: Refusal, chosen: (job: Job) => boolean): void {
    for (const job of this.jobs.all) if (chosen(job)) job.abort(why);
  }

  /** Promise 5: after this, nothing that was under way goes on without a person. */
  private cutOff(why: Refusal, chosen: (job: Job) => boolean): void {
    this.abort(why, chosen);
    this.continuations.clear();
    void this.charging.end(why);
  }

  /** Advances the queue in a microtask, so that no new request can take a freed device first. */
  private advanceSoon(): void {
    if (this.isAdvanceDue) return;
    this.isAdvanceDue = true;
    queueMicrotask(() => {
      this.isAdvanceDue = false;
      if (this.records.store.db.open) this.advance();
    });
  }

  private advance(): void {
    this.charging.review();
    this.queue.advance();
  }

  private async reviewWaiting(): Promise<void> {
    const { pacer } = this.router;
    this.isReviewingWaiting = true;
    for (const job of this.jobs.all.filter(({ isRunning }) => !isRunning)) {
      if (!pacer.hasTime) await pacer.turn();
      job.review();
    }
    await this.cardReview.run();
    this.isReviewingWaiting = false;
  }

  private receive(message: Received, tx: Transaction): void {
    if (message.status === "draft" || ["error", "tool.result"].includes(message.type)) return;
    if (message.type !== "tool.request" || !isRequest(message)) {
      throw new Refusal("invalid_envelope", "the gateway takes tool.request; goals go to planning");
    }
    if (hasField(message.body, "claim")) this.jobs.receiveClaim(tx, message);
    else this.jobs.receive(tx, message);
  }
}

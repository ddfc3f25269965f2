import { EventEmitter, once } from "node:events";
import type { Config } from "../config/schema.js";
import type { Records } from "../identity/records.js";
import { isRequest } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import {
  hasField,
  type Progress,
  planBodySchema,
  type Result,
  refused,
  stepSchema,
} from "../protocol/plan.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { Robot } from "../protocol/robot.js";
import type { Message, Received } from "../router/message.js";
import type { Port } from "../router/port.js";
import type { Router } from "../router/router.js";
import { Approvals } from "./approvals.js";
import { driveTool, goToTool, turnTool } from "./base-tools.js";
import { cancelTool, describeTool, observeTool, stopTool } from "./common-tools.js";
import { Devices } from "./devices.js";
import { Grants } from "./grants.js";
import { Job } from "./job.js";
import { Jog } from "./jog.js";
import { isHarmless } from "./plan.js";
import { Site } from "./site.js";
import type { StopSwitch } from "./stop-switch.js";
import { Toolbox } from "./toolbox.js";

const REVIEW_MS = 100;
/** Cards that are previewed again at one time. After a motion, every waiting card is outdated. */
const MOST_PREVIEWS_AGAIN = 16;

type GatewayConfig = Pick<
  Config,
  "tools" | "robot" | "base" | "places" | "zones" | "limits" | "approvals"
>;

interface GatewayEvents {
  idle: [];
  /** Each draft and the final of a request that passed its checks, even if nobody is left to hear it. */
  status: [request: Message, status: Progress | Result];
}

/** The one door to the robot. It takes `tool.request`s, and gives each to a Job. */
export class Gateway extends EventEmitter<GatewayEvents> {
  readonly records: Records;
  readonly toolbox = new Toolbox();
  readonly site: Site;
  readonly devices: Devices;
  readonly approvals: Approvals;
  readonly grants: Grants;
  readonly jog: Jog;
  private readonly port: Port;
  private readonly jobs = new Set<Job>();
  private isReviewingWaiting = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly config: GatewayConfig,
    readonly router: Router,
    readonly robot: Robot,
    readonly stopSwitch: StopSwitch,
  ) {
    super();
    const { records } = router;
    this.records = records;
    this.site = new Site(records, config);
    this.devices = new Devices(robot, stopSwitch);
    this.approvals = new Approvals(records, (change) => router.write(change));
    this.grants = new Grants(records, this.toolbox, this.site);
    this.jog = new Jog(config.base, robot, this.devices, records);
    this.toolbox.add(driveTool(config.base));
    this.toolbox.add(turnTool(config.base));
    this.toolbox.add(goToTool(config.base, this.site));
    this.toolbox.add(observeTool(robot, stopSwitch));
    this.toolbox.add(describeTool(config.robot.id, router, this.toolbox, this.site));
    this.toolbox.add(cancelTool(router));
    this.toolbox.add(stopTool(stopSwitch));
    this.port = router.host(
      { id: "gateway", type: "service", owner: "interlock", tools: ["*"] },
      (message) => this.receive(message),
    );
    stopSwitch.on("stopped", () =>
      this.abort(stopSwitch.refusal, (job) => job.plan.devices.length > 0),
    );
    records.store.onOutsideChange(() => this.review());
    robot.setZones(this.site.zones);
    this.site.on("changed", () => {
      robot.setZones(this.site.zones);
      this.review();
    });
  }

  start(): void {
    this.toolbox.compileSchemas();
    this.timer = setInterval(() => this.review(), REVIEW_MS);
  }

  /** Resolves once every request has its final. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    const why = new Refusal("interrupted", "the gateway is shutting down");
    this.devices.addCheck(() => {
      throw why;
    });
    this.abort(why, () => true);
    if (this.jobs.size > 0) await once(this, "idle");
  }

  /** Checks every request against who may do what now. A waiting one is checked at its start too. */
  review(): void {
    for (const job of this.jobs) if (job.isRunning) job.review();
    if (!this.isReviewingWaiting) void this.reviewWaiting();
  }

  private async reviewWaiting(): Promise<void> {
    const { pacer } = this.router;
    const waiting = [...this.jobs].filter((job) => !job.isRunning);
    let previews = waiting.filter((job) => job.isPreviewingAgain).length;
    this.isReviewingWaiting = true;
    for (const job of waiting) {
      if (!pacer.hasTime) await pacer.turn();
      job.review();
      if (previews < MOST_PREVIEWS_AGAIN && job.previewAgainIfOutdated()) previews++;
    }
    this.isReviewingWaiting = false;
  }

  private report(request: Message, progress: Progress): void {
    this.port.report(request, progress);
    this.emit("status", request, progress);
  }

  private finish(job: Job, result: Result): void {
    const { request, plan } = job;
    this.jobs.delete(job);
    this.answer(
      request,
      result,
      plan.steps.map(({ tool }) => tool),
    );
    if (result.outcome === "succeeded" && plan.risk !== "none") {
      this.records.store.writeEventually((tx) => this.router.loopGuard.noteProgress(tx, request));
    }
    this.emit("status", request, result);
    if (this.jobs.size === 0) this.emit("idle");
  }

  private abort(why: Refusal, chosen: (job: Job) => boolean): void {
    this.jog.end(why);
    for (const job of this.jobs) if (chosen(job)) job.abort(why);
  }

  private receive(message: Received): void {
    if (message.status === "draft" || ["error", "tool.result"].includes(message.type)) return;
    if (message.type !== "tool.request" || !isRequest(message)) {
      throw new Refusal("invalid_envelope", "the gateway takes tool.request; goals go to planning");
    }
    try {
      const { steps, words } = hasField(message.body, "steps")
        ? parseOrRefuse(planBodySchema, message.body, "invalid_args")
        : { steps: [parseOrRefuse(stepSchema, message.body, "invalid_args")], words: undefined };
      const job: Job = new Job(
        this,
        message,
        { steps, words },
        {
          report: (progress) => this.report(message, progress),
          // A stop or a cancelled task can end thousands at once.
          ended: (result) => this.router.pacer.run(() => this.finish(job, result)),
        },
      );
      this.requireRoomFor(job);
      this.jobs.add(job);
      const detail = {
        request: message.id,
        chain: message.chain,
        tools: steps.map(({ tool }) => tool),
      };
      this.records.audit.record("tool.checked", message.from, detail, message.task);
      job.begin();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.answer(message, refused(problemOf(error)));
    }
  }

  private requireRoomFor({ plan, request }: Job): void {
    const { pendingApprovals } = this.config.limits;
    if (isHarmless(plan)) return;
    const own = [...this.jobs].filter((job) => job.request.chain[0] === request.chain[0]);
    if (own.length >= pendingApprovals) {
      throw new Refusal("rate_limited", `${pendingApprovals} of your requests are waiting already`);
    }
  }

  private answer(request: Message, result: Result, tools?: string[]): void {
    const { id, from, chain, task } = request;
    const code = result.outcome === "succeeded" ? undefined : result.code;
    this.port.answer(request, result, () =>
      this.records.audit.record(
        `tool.${result.outcome}`,
        from,
        { request: id, chain, tools, code },
        task,
      ),
    );
  }
}

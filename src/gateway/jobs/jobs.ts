import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { MissionError } from "../../missions/parse.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import {
  claimBodySchema,
  failed,
  type Progress,
  type Result,
  refused,
} from "../../protocol/plan.js";
import { decidersOf, problemOf, Refusal } from "../../protocol/problem.js";
import { ageOf } from "../../protocol/sent-at.js";
import type { Message, Received } from "../../router/message.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import type { StoredMission } from "../missions/mission-log.js";
import type { NamedMissions } from "../missions/named-missions.js";
import {
  newMission,
  type Resumed,
  TrackedMission,
  type TrackingParts,
} from "../missions/tracked-mission.js";
import { mayStayOpen, requireRoomFor } from "./admission.js";
import { doubtInWords, quotesOf, senderOf } from "./authorship.js";
import type { Finals } from "./finals.js";
import { Job } from "./job.js";
import { type Arrival, JobLine, type LineParts, noteRefusal } from "./job-line.js";
import type { JobParts, JobSpec } from "./job-spec.js";
import { type Order, readOrder, toolsOf } from "./order.js";
import { checkOrder } from "./order-check.js";
import type { Queue, QueuedRow } from "./queue.js";
import { StepsRun } from "./run.js";

export type JobsParts = JobParts &
  LineParts &
  TrackingParts & {
    router: Router;
    finals: Finals;
    port: Port;
    queue: Queue;
    named: Pick<NamedMissions, "resolve">;
  };

interface JobsEvents {
  idle: [];
  /** A queued job has changed state, so the queue may be able to advance. */
  changed: [];
  status: [request: Message, status: Progress | Result];
}

/** The requests that have no final yet. It admits each as a Job, and sends its drafts and its final. */
export class Jobs extends EventEmitter<JobsEvents> {
  private readonly open = new Map<string, Job>();
  private readonly lines = new WeakMap<Job, JobLine | undefined>();
  private shutdown: Refusal | undefined;

  constructor(private readonly parts: JobsParts) {
    super();
  }

  get all(): Job[] {
    return [...this.open.values()];
  }

  get(id: string): Job | undefined {
    return this.open.get(id);
  }

  /** Checks a new request and opens a job for it, or answers it with a refusal. */
  receive(tx: Transaction, request: Received): void {
    const { records, toolbox, named, missionLog, queue } = this.parts;
    let order: Order | undefined;
    try {
      order = this.attributed(readOrder(request.body, toolbox.names(), named), request);
      const age = ageOf(request.sentAt, records.clock);
      const id = randomBytes(6).toString("hex");
      let mission: TrackedMission | undefined;
      const spec = { id, request, order, age, agreed: this.leftoverFor(order, request) };
      const job = this.create(spec, () => mission);
      job.requireStartable();
      if (mayStayOpen(job)) {
        if (this.shutdown) throw this.shutdown;
        requireRoomFor(job, this.all, this.parts.config.limits.pendingApprovals);
      }
      if (job.isQueued) queue.requireRoom();
      if (order.mission) {
        const stored = newMission(job, records.clock.wall());
        missionLog.put(tx, stored);
        mission = new TrackedMission(this.parts, stored);
      }
      if (job.isQueued) queue.add(tx, job, (progress) => this.report(request, progress));
      const detail = { request: request.id, chain: request.chain, tools: toolsOf(order) };
      records.audit.record("tool.checked", request.from, detail, request.task);
      this.begin(job, "new");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const where = error instanceof MissionError && { line: error.line, column: error.column };
      const result = { ...refused(problemOf(error)), ...where };
      if (order) noteRefusal(this.parts, request, order, result);
      this.parts.finals.answer(request, result);
    }
  }

  /** Lets an offer start. The offer's own final says whether it did. */
  receiveClaim(tx: Transaction, request: Received): void {
    const { claim } = parseOrRefuse(claimBodySchema, request.body, "invalid_args");
    const job = this.open.get(claim);
    const { log } = this.parts.router;
    if (job?.isUnclaimed && senderOf(job.spec.request, log) === senderOf(request, log)) {
      tx.afterCommit(() => job.claim());
      this.parts.finals.answer(request, { outcome: "succeeded" });
    } else {
      const reason = `no offer of yours waits for the claim "${claim}"`;
      this.parts.finals.answer(request, refused({ code: "not_found", reason }));
    }
  }

  /** Puts a resumed mission at the front of the queue. Throws a Refusal if it may not run. */
  resume(spec: JobSpec, stored: StoredMission, resumed: Resumed): void {
    if (this.shutdown) throw this.shutdown;
    const mission = new TrackedMission(this.parts, stored, resumed);
    const order = this.attributed(spec.order, spec.request);
    const job = this.create({ ...spec, order }, () => mission);
    job.requireStartable();
    this.parts.records.store.afterCommit(undefined, (error) => job.abort(error));
    this.enqueue(job, undefined);
  }

  /**
   * Restores a queued request after a restart. It is checked and approved again. Returns false if
   * the request is no longer open.
   */
  takeUp(row: QueuedRow, stopped: Refusal | undefined): boolean {
    const { router, records, toolbox, named, missionLog, queue } = this.parts;
    const request = router.carryOn(row.message);
    const stored = missionLog.get(row.id);
    const drop = (tx: Transaction) => queue.remove(tx, row);
    if (!request) {
      records.store.writeEventually(drop);
      return false;
    }
    const mission = stored && new TrackedMission(this.parts, stored);
    const { offer } = request.body as Pick<Order, "offer">;
    try {
      if (stopped) throw stopped;
      // Its requester has probably given it to another robot meanwhile.
      if (offer) throw new Refusal("interrupted", "the gateway restarted before it began");
      // A named mission runs as it was when it was asked for, whatever the config says now.
      const { source, inputs } = stored?.mission ?? {};
      const body = stored ? { ...(request.body as object), mission: source, inputs } : request.body;
      const order = this.attributed(readOrder(body, toolbox.names(), named), request);
      if (stored) order.mission = stored.mission;
      const spec = { id: row.id, request, order, age: row.age ?? undefined };
      const job = this.create(spec, () => mission);
      this.enqueue(job, row);
    } catch (error) {
      // The transaction that starts a job takes its row out of the queue, so this one never started.
      const result = { ...failed(problemOf(error)), ...(offer && neverStarted(row.id)) };
      this.parts.history.takeUp(row.id)?.end({ ...problemOf(error), endedBy: decidersOf(error) });
      this.parts.finals.answer(request, result, undefined, (tx) => {
        drop(tx);
        mission?.end(tx, result);
      });
    }
    return true;
  }

  /** For a shutdown. It resolves once every request has its final, or waits in the stored queue. */
  async stop(why: Refusal): Promise<void> {
    this.shutdown = why;
    for (const job of this.all) {
      if (job.isQueued && !job.isRunning && !job.spec.agreed && !job.spec.order.offer) {
        job.shelve();
        this.open.delete(job.spec.id);
      } else job.abort(why);
    }
    if (this.open.size > 0) await once(this, "idle");
  }

  /** Marks each text in the order with its author, for the approval card. */
  private attributed(order: Order, request: Message): Order {
    const { log } = this.parts.router;
    if (order.words) order.quotes = quotesOf(request, order.words, log);
    if (order.doubt) order.doubt = doubtInWords(request, order.doubt, log);
    return order;
  }

  private leftoverFor(order: Order, request: Message): JobSpec["agreed"] {
    if (order.continues === undefined || order.doubt) return undefined;
    const plan = checkOrder(order, request, this.parts);
    return this.parts.continuations.take(order.continues, request, plan);
  }

  private create(spec: JobSpec, mission: () => TrackedMission | undefined): Job {
    const { queue, router } = this.parts;
    const job: Job = new Job(this.parts, spec, {
      report: (progress) => this.report(spec.request, progress),
      changed: () => this.emit("changed"),
      start: (tx, started) => {
        if (job.isQueued) queue.remove(tx, { id: spec.id, message: spec.request.seq });
        this.lines.get(job)?.start(started);
        return mission()?.start(tx, started) ?? new StepsRun(this.parts, started);
      },
      ended: (result) => {
        queue.forget(spec.id);
        // A stop or a cancelled task can end thousands at once.
        router.pacer.run(() => this.finish(job, result, mission()));
      },
    });
    return job;
  }

  private enqueue(job: Job, row: QueuedRow | undefined): void {
    const report = (progress: Progress) => this.report(job.spec.request, progress);
    if (job.isQueued) this.parts.queue.insert(job, row, report);
    this.begin(job, row ? "taken up" : "resumed");
  }

  private begin(job: Job, as: Arrival): void {
    this.lines.set(job, JobLine.of(this.parts, job, as));
    this.open.set(job.spec.id, job);
    job.begin();
  }

  private report(request: Message, progress: Progress): void {
    this.parts.port.report(request, progress);
    this.emit("status", request, progress);
  }

  private finish(job: Job, ended: Result, mission: TrackedMission | undefined): void {
    const { records, router, queue } = this.parts;
    const { id, request, order } = job.spec;
    const unstarted = order.offer && !mission?.hasStarted && neverStarted(id);
    const result = mission ? { mission: id, calls: [], ...ended, ...unstarted } : ended;
    const store = (tx: Transaction) => {
      if (job.isQueued) queue.remove(tx, { id, message: request.seq });
      mission?.end(tx, result);
    };
    this.open.delete(id);
    this.lines.get(job)?.end(result, job.endedBy);
    if (mission?.resumed) {
      this.parts.finals.endResumed(request, result, toolsOf(order), store);
    } else this.parts.finals.answer(request, result, toolsOf(order), store);
    if (result.outcome === "succeeded" && job.plan.risk !== "none") {
      records.store.writeEventually((tx) => router.loopGuard.noteProgress(tx, request));
    }
    this.emit("status", request, result);
    if (this.open.size === 0) this.emit("idle");
  }
}

/** A fleet client gives a claimed mission to another robot only after it has received this. */
function neverStarted(id: string) {
  return { mission: id, started: false } as const;
}

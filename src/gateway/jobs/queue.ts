import { EventEmitter } from "node:events";
import type { Config } from "../../config/schema.js";
import { type Operator, requireRole } from "../../identity/operators.js";
import type { Records } from "../../identity/records.js";
import { priorities } from "../../protocol/envelope.js";
import type { QueueEntry } from "../../protocol/mission.js";
import type { Progress } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { Pacer } from "../../router/pacer.js";
import type { Transaction } from "../../store/store.js";
import type { Devices } from "../devices.js";
import type { MissionLog } from "../missions/mission-log.js";
import type { Job } from "./job.js";
import { planInWords } from "./job-line.js";

/** Beyond this position, a requester is told only when it has moved up by this many places. */
const TOLD_EACH_STEP = 10;
/** The queue's length is limited because all of it is scanned ten times a second. */
const LONGEST = 1000;
const AHEAD = "others are ahead of it";

/** A queued request as the table keeps it. */
export interface QueuedRow {
  message: number;
  id: string;
  rank: number;
  /** The wall time of its arrival. */
  at: number;
  age: number | null;
}

interface Entry extends Pick<QueuedRow, "rank" | "at"> {
  job: Job;
  /** On the monotonic clock. */
  expires: number;
  waitingFor: string;
  told?: { position: number; delay?: string };
  report(progress: Progress): void;
}

interface Parts {
  records: Pick<Records, "store" | "audit" | "clock">;
  devices: Pick<Devices, "whyUnavailable" | "groupOf" | "holderOf">;
  missionLog: Pick<MissionLog, "pausedId">;
  pacer: Pacer;
  settings: Config["queue"];
}

/**
 * Requests that wait for a device. Each has a rank, which is the time of its arrival, less a head
 * start for its priority. A rank never changes by itself, so every request comes to the front.
 */
export class Queue extends EventEmitter<{ changed: [] }> {
  /** By rank. */
  private entries: Entry[] = [];
  private lastArrival = 0;

  constructor(private readonly parts: Parts) {
    super();
  }

  /** The queue as it is stored, by rank. It is read after a restart. */
  stored(): QueuedRow[] {
    return this.parts.records.store.sql<QueuedRow>("SELECT * FROM queue ORDER BY rank").all();
  }

  requireRoom(): void {
    if (this.entries.length < LONGEST) return;
    throw new Refusal("rate_limited", `the queue is full, with ${LONGEST} requests`);
  }

  add(tx: Transaction, job: Job, report: Entry["report"]): void {
    const { request, id, age = null } = job.spec;
    const at = this.parts.records.clock.wall();
    // A clock that is set back must not put newcomers first.
    this.lastArrival = Math.max(at, this.lastArrival + 1);
    const levels = priorities.indexOf(request.priority ?? "normal") - 1;
    const rank = this.lastArrival + levels * this.parts.settings.aging * 1000;
    tx.sql("INSERT INTO queue VALUES (?, ?, ?, ?, ?)").run(request.seq, id, rank, at, age);
    this.insert(job, { rank, at }, report);
    tx.afterCommit(undefined, () => this.forget(id));
  }

  /**
   * Queues a job without storing it: one restored after a restart, or a resumed mission. Without a
   * `row` it goes to the front.
   */
  insert(job: Job, row: Pick<QueuedRow, "rank" | "at"> | undefined, report: Entry["report"]): void {
    const { clock } = this.parts.records;
    const { rank, at } = row ?? { rank: (this.entries[0]?.rank ?? 0) - 1, at: clock.wall() };
    const left = this.parts.settings.timeout * 1000 - Math.max(0, clock.wall() - at);
    this.lastArrival = Math.max(this.lastArrival, at);
    const entry = { job, rank, at, report, expires: clock.monotonic() + left, waitingFor: AHEAD };
    this.entries.splice(this.entries.findLastIndex((other) => other.rank <= rank) + 1, 0, entry);
    this.emit("changed");
  }

  /** Takes a job out of the queue and its table, when it starts or ends. */
  remove(tx: Transaction, { id, message }: Pick<QueuedRow, "id" | "message">): void {
    tx.sql("DELETE FROM queue WHERE message = ? AND id = ?").run(message, id);
    this.forget(id);
  }

  forget(id: string): void {
    const index = this.entries.findIndex(({ job }) => job.spec.id === id);
    if (index < 0) return;
    this.entries.splice(index, 1);
    this.emit("changed");
  }

  /** Offers each free device to the first job that can use it, and tells the others where they stand. */
  advance(): void {
    const { devices, records, settings } = this.parts;
    if (this.entries.length === 0) return;
    const paused = this.parts.missionLog.pausedId();
    const claimed = new Set<string>();
    const claim = ({ plan }: Job) => {
      for (const device of plan.devices.flatMap((own) => devices.groupOf(own))) claimed.add(device);
    };
    let position = 0;
    for (const entry of [...this.entries]) {
      const { job } = entry;
      position++;
      if (job.hasDevices) continue;
      if (records.clock.monotonic() >= entry.expires) {
        job.abort(new Refusal("expired", `its turn did not come within ${settings.timeout} s`));
        continue;
      }
      job.retryIfDue();
      const busy = job.plan.devices.find((device) => devices.holderOf(device));
      const held = busy ? `the ${busy} is busy` : this.whyHeld(job, claimed, paused);
      if (held) job.postponeDeadline();
      // An approved job that waits for one device reserves its others, or it might never get them
      // all.
      if (held ? busy && job.isApproved : job.offerTurn()) claim(job);
      entry.waitingFor = held ?? job.ownDelay ?? "it is about to start";
      if (held) this.tell(entry, position);
    }
  }

  get length(): number {
    return this.entries.length;
  }

  /** The first `most` entries, from the front. */
  list(most?: number): QueueEntry[] {
    return this.entries.slice(0, most).map(({ job, at, waitingFor }, index) => {
      const { plan, spec } = job;
      return {
        id: spec.id,
        position: index + 1,
        requesters: plan.requesters.map(({ id }) => id),
        priority: spec.request.priority ?? "normal",
        askedAt: new Date(at).toISOString(),
        summary: plan.mission?.name ?? planInWords(plan).slice(0, 200),
        approved: job.isApproved,
        waitingFor,
      };
    });
  }

  /** Moves a request. Position 1 is next, and any position past the end is last. */
  async move(id: string, position: number, operator: Operator): Promise<void> {
    const { store, audit } = this.parts.records;
    requireRole(operator, "operator", "reordering the queue");
    const entry = this.require(id);
    if (!Number.isInteger(position) || position < 1) {
      throw new Refusal("out_of_range", "position: expected a whole number from 1");
    }
    const order = this.entries.filter((other) => other !== entry).toSpliced(position - 1, 0, entry);
    // The existing ranks are reassigned in the new order, so new requests still sort among them.
    const ranks = this.entries.map(({ rank }) => rank);
    store.write((tx) => {
      for (const [i, { job, rank }] of order.entries()) {
        if (rank === ranks[i]) continue;
        tx.sql("UPDATE queue SET rank = ? WHERE message = ?").run(ranks[i], job.spec.request.seq);
      }
      audit.record("queue.moved", operator.name, { id, position }, entry.job.spec.request.task);
    });
    this.entries = order.map((moved, i) => Object.assign(moved, { rank: ranks[i] }));
    this.emit("changed");
    await store.committed();
  }

  async cancel(id: string, operator: Operator): Promise<void> {
    const { store, audit } = this.parts.records;
    requireRole(operator, "operator", "cancelling a queued request");
    const { job } = this.require(id);
    audit.record("queue.cancelled", operator.name, { id }, job.spec.request.task);
    job.abort(
      new Refusal("cancelled", `${operator.name} took it out of the queue`, [operator.name]),
    );
    await store.committed();
  }

  private whyHeld({ plan, spec }: Job, claimed: Set<string>, paused?: string): string | undefined {
    // An operator who pauses the robot does not expect it to set off on the next job.
    if (paused && !spec.agreed) return `the mission ${paused} is paused`;
    const isBehind = plan.devices.some((device) => claimed.has(device));
    return isBehind ? AHEAD : this.parts.devices.whyUnavailable(plan)?.message;
  }

  private require(id: string): Entry {
    const entry = this.entries.find(({ job }) => job.spec.id === id);
    if (!entry) throw new Refusal("not_found", `"${id}" is not in the queue`);
    return entry;
  }

  private tell(entry: Entry, position: number): void {
    const { job, told, waitingFor } = entry;
    const step = position <= TOLD_EACH_STEP ? 1 : TOLD_EACH_STEP;
    // Report again after an approval, or the requester's last draft would still say it awaits one.
    const isNews = !told || (!!told.delay && !job.ownDelay);
    if (told) told.delay = job.ownDelay;
    if (!isNews && Math.abs(position - told.position) < step) return;
    entry.told = { position, delay: job.ownDelay };
    this.parts.pacer.run(() => {
      if (!job.hasDevices)
        entry.report({ outcome: "queued", id: job.spec.id, position, waitingFor });
    });
  }
}

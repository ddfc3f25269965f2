import type { Records } from "../../identity/records.js";
import type { Result } from "../../protocol/plan.js";
import type { Transaction } from "../../store/store.js";
import type { Job } from "../jobs/job.js";
import type { MissionOrder } from "../jobs/order.js";
import type { Run, Started } from "../jobs/run.js";
import type { Continuations } from "./continuations.js";
import { Journal } from "./journal.js";
import type { Allowed, MissionLog, StoredCall, StoredMission } from "./mission-log.js";
import { type MissionParts, MissionRun, mayResumeAfter } from "./mission-run.js";

export type TrackingParts = MissionParts & {
  records: Records;
  missionLog: MissionLog;
  continuations: Continuations;
};

/**
 * The earlier calls of a resumed mission. `decided` stands in for a call whose effect was unknown.
 */
export interface Resumed {
  calls: StoredCall[];
  decided?: StoredCall;
}

export function newMission({ spec, plan }: Job, wall: number): StoredMission {
  const { signal: _, ...request } = spec.request;
  const { mission, words } = spec.order as MissionOrder;
  const listing = {
    name: mission.name,
    requesters: plan.requesters.map(({ id }) => id),
    session: request.session,
    askedAt: new Date(wall).toISOString(),
    state: "waiting",
  } as const;
  const stored = { request: { ...request, body: null }, mission, words };
  return { id: spec.id, listing, resumable: false, ...stored };
}

/** The mission as it is stored once it has this final. */
export function endedWith(mission: StoredMission, result: Result, wall: number): StoredMission {
  const endedAt = new Date(wall).toISOString();
  const listing = { ...mission.listing, state: result.outcome, endedAt };
  if (result.outcome === "succeeded") {
    return { ...mission, listing, resumable: false, result: result.result };
  }
  const { code, reason, gathered } = result;
  const mayGoOn = mission.resumable && mayResumeAfter(code);
  return { ...mission, listing: { ...listing, code, reason }, resumable: mayGoOn, gathered };
}

/** Keeps a mission's stored record in step with its job. */
export class TrackedMission {
  hasStarted = false;

  constructor(
    private readonly parts: TrackingParts,
    private stored: StoredMission,
    readonly resumed?: Resumed,
  ) {}

  get id(): string {
    return this.stored.id;
  }

  start(tx: Transaction, job: Started): Run {
    const { missionLog: log, records, odometer, continuations } = this.parts;
    const { name, requesters, session, askedAt } = this.stored.listing;
    const allowed = this.stored.allowed ?? allowedFor(job);
    const listing = { name, requesters, session, askedAt, state: "running" } as const;
    // It is stored as resumable from the start, because a crash leaves no chance to mark it later.
    this.stored = { ...this.stored, listing, allowed, resumable: true, gathered: undefined };
    this.hasStarted = true;
    log.put(tx, this.stored);
    const { calls = [], decided } = this.resumed ?? {};
    const journal = new Journal({ store: records.store, log }, this.stored, calls);
    if (decided) journal.add(decided);
    const earlier = decided ? [...calls, decided] : calls;
    const isPreviewed = !this.resumed && job.order.continues === undefined;
    const run = new MissionRun(this.parts, job, {
      id: this.id,
      allowed,
      journal,
      earlier,
      isPreviewed,
    });
    const before = { metres: odometer.metres, at: records.clock.monotonic() };
    return {
      requireWithinLimits: () => run.requireWithinLimits(),
      async finish() {
        const result = await run.finish();
        const seconds = (records.clock.monotonic() - before.at) / 1000;
        continuations.note(job, allowed, result, {
          metres: odometer.metres - before.metres,
          seconds,
        });
        return result;
      },
    };
  }

  /** A resume that never started leaves the record as it was, so it can be tried again. */
  end(tx: Transaction, result: Result): void {
    if (this.resumed && !this.hasStarted) return;
    const { missionLog, records } = this.parts;
    // An operator may have cancelled it while it came to rest.
    const stored = { ...this.stored, resumable: missionLog.isResumable(this.id) };
    missionLog.put(tx, endedWith(stored, result, records.clock.wall()));
  }
}

function allowedFor({ plan, scopes, authority }: Started): Allowed {
  const { limits } = plan.mission as NonNullable<typeof plan.mission>;
  const isBound = authority.signers.length > 0 && limits.places !== "any";
  const places = Object.entries(plan.layout.places).filter(
    ([name]) => isBound && limits.places.includes(name),
  );
  return { limits, scopes, places: Object.fromEntries(places) };
}

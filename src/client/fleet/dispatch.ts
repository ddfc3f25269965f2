import { type Failure, failed, type Progress, type Result, refused } from "../../protocol/plan.js";
import { Candidates } from "./candidates.js";
import type { Changes } from "./changes.js";
import type { Claim, Journal } from "./journal.js";
import type { Member } from "./member.js";
import { Offer, type OfferContent } from "./offer.js";

/** A link that fails silently takes 20 s to show, so an offer is not left unanswered that long. */
const ANSWER_MS = 5000;
const SILENT = refused({ code: "timeout", reason: "it does not answer" });
const STOPPED = failed({ code: "stopped", reason: "the fleet was stopped" });

/** With `started: false`, no robot has started the mission or will. Otherwise `robot` may have. */
export type FleetResult = Result & { robot?: string };

/** A robot's draft, or news of the robot: it was offered the mission, or was lost after the claim. */
export type FleetProgress = (Progress | { outcome: "offered" | "lost" }) & { robot: string };

export interface DispatchParts {
  /** Every robot of the fleet, and those that the caller allows for this mission. */
  members: Member[];
  allowed: Member[];
  changes: Pick<Changes, "next" | "notify">;
  journal: Journal;
  /** Seconds to wait while no robot can be asked. */
  patience: number;
  report(progress: FleetProgress): void;
}

/**
 * Finds a robot for one mission, and follows it to its final answer. A robot starts the mission
 * only when it gets a claim, and a second robot gets one only after the first has said that it
 * never started. docs/guides/fleet.md explains why it therefore runs at most once.
 */
export class Dispatch {
  private readonly candidates: Candidates;
  private offer: Offer | undefined;
  private isStopped = false;
  private aborted: { why: unknown } | undefined;

  constructor(
    private readonly parts: DispatchParts,
    private readonly content: OfferContent,
  ) {
    this.candidates = new Candidates(parts.allowed, content.priority === "high");
  }

  async run(): Promise<FleetResult> {
    const { journal } = this.parts;
    try {
      for (let claim = await journal.last(); ; claim = undefined) {
        if (!claim) {
          const taker = await this.findTaker();
          if (!(taker instanceof Offer)) return { ...taker, started: false };
          const { member, request, claimId = "" } = taker;
          claim = await journal.add({ robot: member.name, request, mission: claimId });
          if (claim.request === request && !this.isStopped && !this.aborted) taker.claim();
        }
        const final = await this.follow(claim);
        if (final) return { ...final, robot: claim.robot };
      }
    } finally {
      if (!this.aborted) this.offer?.withdraw();
    }
  }

  /** After a stop of the fleet, no claim is given. A robot that holds one gives the final. */
  stop(): void {
    this.isStopped = true;
  }

  /** Cancels the mission, and makes `run` reject. */
  abort(why: unknown): void {
    this.aborted ??= { why };
    this.offer?.withdraw();
    this.parts.changes.notify();
  }

  /** Like `abort`, but a mission that may have started is not cancelled. */
  close(why: unknown): void {
    if (this.offer?.mayHaveClaim) this.aborted ??= { why };
    else this.abort(why);
  }

  /** Resolves with an offer that lacks only its claim, or with why there will be none. */
  private async findTaker(): Promise<Offer | (Failure & { robot?: string })> {
    const { candidates, parts } = this;
    let hopeful = performance.now();
    for (; ; await parts.changes.next()) {
      this.requireWanted();
      if (this.isStopped) return STOPPED;
      const { offer } = this;
      if (offer?.final) {
        const final = offer.final as Failure;
        if (this.endsMission(offer, final)) return { ...final, robot: offer.member.name };
      } else if (offer?.claimId && offer.member.isOnline) return offer;
      else if (offer) this.reconsider(offer);
      if (!this.offer) this.offerTo(candidates.best());
      if (this.offer || candidates.willing.length > 0) hopeful = performance.now();
      else if (candidates.isExhausted || performance.now() - hopeful >= parts.patience * 1000) {
        return candidates.refusal();
      }
    }
  }

  /**
   * Moves the offer elsewhere if that is better. With no claim it cannot start, so this is safe.
   */
  private reconsider({ member, draft, sentAt, wasShown }: Offer): void {
    if (!member.isOnline) this.offerTo(undefined);
    else if (!draft && performance.now() - sentAt >= ANSWER_MS) {
      this.candidates.noteRefusal(member, SILENT);
      this.offerTo(undefined);
    } else if (draft?.outcome === "queued" && !wasShown) {
      const idle = this.candidates.idleInsteadOf(member);
      if (idle) this.offerTo(idle);
    }
  }

  /** Waits for the holder of the claim, however long. Undefined if another robot may be asked. */
  private async follow({ robot, request, mission }: Claim): Promise<Result | undefined> {
    const { members, changes, report } = this.parts;
    this.requireWanted();
    if (this.offer?.request !== request) {
      // The claim is an earlier run's. This run never gives it, and only asks what came of it.
      const holder = members.find(({ name, isGone }) => name === robot && !isGone);
      if (!holder) return unknown(`${robot}, which may have started it, is not in the fleet`);
      this.offerTo(holder, request);
    }
    const offer = this.offer as Offer;
    for (let wasOnline = true; !offer.final; this.requireWanted()) {
      const { isOnline } = offer.member;
      if (wasOnline && !isOnline) report({ robot, outcome: "lost" });
      wasOnline = isOnline;
      await changes.next();
    }
    const { final } = offer;
    if (final.outcome === "succeeded" || final.started !== false) return final;
    // A robot that has forgotten the request takes it for a new offer, under a new id.
    if (final.mission !== mission) return unknown(`${robot} no longer knows whether it started`);
    return this.endsMission(offer, final) ? final : undefined;
  }

  /**
   * Handles an offer that ended without starting. Returns true if a person turned it down, in which
   * case no other robot is asked.
   */
  private endsMission({ member, wasShown }: Offer, final: Failure): boolean {
    const { outcome, code } = final;
    this.offer = undefined;
    this.candidates.noteRefusal(member, final);
    return outcome === "cancelled" || code === "denied" || (wasShown && code === "expired");
  }

  /** Withdraws the present offer, so there is never more than one. */
  private offerTo(member: Member | undefined, earlierRequest?: string): void {
    const { changes, report } = this.parts;
    const onChange = (draft?: Progress) => {
      changes.notify();
      if (member && draft) report({ ...draft, robot: member.name });
    };
    this.offer?.withdraw();
    this.offer = member && new Offer(member, this.content, onChange, earlierRequest);
    if (member && !earlierRequest) report({ robot: member.name, outcome: "offered" });
  }

  private requireWanted(): void {
    if (this.aborted) throw this.aborted.why;
  }
}

const unknown = (reason: string) => failed({ code: "expired", reason });

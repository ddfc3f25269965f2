import type { Priority } from "../../protocol/envelope.js";
import { Refusal } from "../../protocol/problem.js";
import type { Client, Mission } from "../client.js";
import { Changes } from "./changes.js";
import { Dispatch, type FleetProgress, type FleetResult } from "./dispatch.js";
import { type Journal, NO_JOURNAL } from "./journal.js";
import { Member, type Opener, type RobotStatus } from "./member.js";

const STOP_AGAIN_MS = 1000;
/** An answer that took longer proves nothing, because an operator may have released the stop since. */
const FRESH_ANSWER_MS = 3000;

export interface FleetMissionOptions {
  inputs?: Record<string, unknown>;
  priority?: Priority;
  /** The caller's name for the job. However often it is asked for, it starts at most once. */
  id?: string;
  /** Only these may take it. */
  robots?: string[];
  /** Seconds to wait while no robot can be asked. 30 by default. */
  patience?: number;
  onProgress?(progress: FleetProgress): void;
  /** Aborting cancels the mission and rejects. */
  signal?: AbortSignal;
}

export interface StopOptions {
  /** Seconds to wait for the confirmations. 2 by default. */
  timeout?: number;
  /** Also called for a robot that confirms after `stop` has returned. */
  onConfirmed?(robot: string): void;
  /** Aborting ends the wait, and not the trying. */
  signal?: AbortSignal;
}

export interface StopReport {
  /** Those that have said that the stop is latched. */
  confirmed: string[];
  unconfirmed: { robot: string; reason: string }[];
}

export interface FleetParts {
  robots: Map<string, Opener>;
  /** Absent if the fleet has no folder for its claims. */
  journalOf?(id: string): Journal;
  onError(error: unknown): void;
}

/** One agent's connections to many robots. `connectFleet` makes it. */
export class Fleet {
  private readonly changes = new Changes();
  private readonly members: Member[];
  /** The missions under way, by their id, or by a symbol if they have none. */
  private readonly dispatches = new Map<string | symbol, Dispatch>();
  private closed: Refusal | undefined;

  constructor(private readonly parts: FleetParts) {
    this.members = [...parts.robots].map(([name, open]) => new Member(name, open, this.changes));
  }

  /** Resolves once every robot has answered, or after `timeout` seconds. */
  async ready(timeout: number): Promise<void> {
    await this.until(() => this.members.every((one) => one.isOnline || one.isGone), timeout);
  }

  status(): RobotStatus[] {
    return this.members.map(({ status }) => status);
  }

  /** One robot's own client, for all that is not a mission for the fleet. */
  robot(name: string): Client {
    const { client, whyOffline } = this.member(name);
    if (!client) throw new Refusal("invalid_args", whyOffline);
    return client;
  }

  /** Gives the mission to the robot that suits it, and resolves with its final, whatever that is. */
  async mission(mission: Mission, options: FleetMissionOptions = {}): Promise<FleetResult> {
    const { id, inputs, priority, robots, patience = 30, onProgress, signal } = options;
    const { members, changes, dispatches } = this;
    const key = id ?? Symbol();
    if (this.closed) throw this.closed;
    signal?.throwIfAborted();
    if (dispatches.has(key)) throw new Refusal("conflict", `"${id}" is under way already`);
    if (robots?.length === 0) throw new Refusal("invalid_args", "robots: it names none");
    const dispatch = new Dispatch(
      {
        ...{ members, changes, patience, journal: this.journalOf(id) },
        allowed: robots?.map((name) => this.member(name)) ?? members,
        report: (progress) => this.guarded(() => onProgress?.(progress)),
      },
      // A copy, since each offer of one mission must say the same.
      structuredClone({ mission, inputs, priority }),
    );
    const abort = () => dispatch.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    dispatches.set(key, dispatch);
    try {
      return await dispatch.run();
    } finally {
      dispatches.delete(key);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Stops every robot. Those that have not confirmed are tried until they do, or until `close`. */
  async stop({ timeout = 2, onConfirmed, signal }: StopOptions = {}): Promise<StopReport> {
    const confirmed = new Set<Member>();
    for (const member of this.members) {
      void this.keepStopping(member, () => {
        confirmed.add(member);
        this.guarded(() => onConfirmed?.(member.name));
      });
    }
    for (const dispatch of this.dispatches.values()) dispatch.stop();
    this.changes.notify();
    const isSettled = (one: Member) => confirmed.has(one) || one.isGone;
    await this.until(() => signal?.aborted || this.members.every(isSettled), timeout);
    return {
      confirmed: this.members.filter((one) => confirmed.has(one)).map(({ name }) => name),
      unconfirmed: this.members
        .filter((one) => !confirmed.has(one))
        .map(({ name, whyOffline }) => ({ robot: name, reason: whyOffline })),
    };
  }

  /** Every `mission` that still waits is rejected. One that has started goes on. */
  async close(): Promise<void> {
    this.closed ??= new Refusal("unavailable", "the client is closed");
    for (const dispatch of this.dispatches.values()) dispatch.close(this.closed);
    const closing = this.members.map(({ client }) => client?.close());
    this.changes.close();
    await Promise.all(closing);
  }

  /** The client sends the first stop whenever it connects. Later ones make up for a lost or late answer. */
  private async keepStopping(member: Member, confirm: () => void): Promise<void> {
    let [isLatched, sentAt] = [false, Number.NaN];
    for (; !isLatched && !member.isGone; await this.changes.next()) {
      const isDue = member.isOnline && performance.now() - sentAt >= STOP_AGAIN_MS;
      if (!isDue && !Number.isNaN(sentAt)) continue;
      sentAt = performance.now();
      const staleAt = sentAt + FRESH_ANSWER_MS;
      const hear = ({ outcome }: FleetResult) => {
        if (outcome !== "succeeded" || isLatched || performance.now() > staleAt) return;
        isLatched = true;
        confirm();
        this.changes.notify();
      };
      member.client?.stop().then(hear, () => {});
    }
  }

  private async until(holds: () => boolean, seconds: number): Promise<void> {
    const deadline = performance.now() + seconds * 1000;
    while (!holds() && performance.now() < deadline) await this.changes.next();
  }

  private member(name: string): Member {
    const member = this.members.find((one) => one.name === name);
    if (!member) throw new Refusal("not_found", `there is no robot "${name}" in the fleet`);
    return member;
  }

  private journalOf(id: string | undefined): Journal {
    if (id === undefined) return NO_JOURNAL;
    // An unset variable would otherwise make all jobs one.
    if (typeof id !== "string" || id === "")
      throw new Refusal("invalid_args", "id: expected a text");
    if (this.parts.journalOf) return this.parts.journalOf(id);
    throw new Refusal("invalid_args", "a mission with an id needs the fleet's journal folder");
  }

  /** An error in the agent's own code must not end a mission, or a stop. */
  private guarded(handler: () => unknown): void {
    (async () => handler())().catch(this.parts.onError);
  }
}

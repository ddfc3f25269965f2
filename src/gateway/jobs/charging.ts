import type { Config } from "../../config/schema.js";
import { contains } from "../../geometry/polygon.js";
import { distanceBetween, type Pose, wrapAngle } from "../../geometry/pose.js";
import type { History } from "../../history/history.js";
import { chargingLine } from "../../history/lines.js";
import { type Operator, requireRole } from "../../identity/operators.js";
import type { Records } from "../../identity/records.js";
import type { ChargingStatus } from "../../protocol/mission.js";
import {
  causeOf,
  decidersOf,
  needsPersonToGoOn,
  type Problem,
  Refusal,
} from "../../protocol/problem.js";
import type { Bounds, GoTo, Robot, StepSupervisor } from "../../protocol/robot.js";
import type { Message } from "../../router/message.js";
import type { Devices, DeviceUse } from "../devices.js";
import type { MissionLog } from "../missions/mission-log.js";
import type { Site } from "../site.js";
import { sleep } from "../sleep.js";
import { motionsOf, needsPerson, perform } from "../tool.js";
import type { Toolbox } from "../toolbox.js";
import {
  type ChargingRule,
  putChargingRule,
  readChargingRule,
  switchChargingOff,
} from "./charging-rule.js";

const BASE: DeviceUse = { devices: ["base"], requesters: [], needsPosition: true };
const LOOK_EVERY_SECONDS = 0.25;
/** After a failed attempt the robot works on, rather than shuttle to a charger that it cannot use. */
const RETRY_MS = 300_000;
/** A robot that has moved or turned this far since it docked has been undocked by someone else. */
const OFF_DOCK = { metres: 0.05, radians: 0.15 };

const hasLeft = (dock: Pose, pose: Pose) =>
  distanceBetween(pose, dock) > OFF_DOCK.metres ||
  Math.abs(wrapAngle(pose.yaw - dock.yaw)) > OFF_DOCK.radians;
const CUT_OFF: Problem = {
  code: "interrupted",
  reason: "a trip to the charger was cut off; switch the rule on again to let it go on",
};

interface Parts {
  records: Pick<Records, "store" | "audit" | "clock" | "operators">;
  robot: Pick<Robot, "state" | "preview" | "run">;
  devices: Pick<Devices, "whyUnavailable" | "take" | "checkHeld">;
  toolbox: Pick<Toolbox, "get" | "checkArguments">;
  history: Pick<History, "begin">;
  site: Pick<Site, "place">;
  missionLog: Pick<MissionLog, "pausedId">;
  config: Pick<Config, "charging" | "base">;
}

/** Takes the robot to its charger when the battery is low, under an operator's standing rule. */
export class Charging {
  private rule: ChargingRule | undefined;
  private state: ChargingStatus["state"] = "idle";
  private problem: Problem | undefined;
  private retryAt = 0;
  /** Set from a successful `dock` until the `undock`, which a cancel or a stop may put off. */
  private dockedAt: Pose | undefined;
  /** Counts the calls of `switch`, so that one which waits for the disk cannot undo a later one. */
  private switches = 0;
  private attempt: { controller: AbortController; ended: Promise<unknown> } | undefined;

  constructor(private readonly parts: Parts) {
    this.rule = readChargingRule(parts.records.store);
  }

  get status(): ChargingStatus {
    const isCutOff = this.rule?.underWay && !this.attempt;
    return {
      charger: this.parts.config.charging?.place ?? null,
      switchedOnBy: this.operator ?? null,
      state: this.state,
      problem: isCutOff ? CUT_OFF : this.problem,
    };
  }

  async switch(on: boolean, operator: Operator): Promise<void> {
    const { records, config } = this.parts;
    requireRole(operator, "operator", "switching the rule for charging");
    if (on && !config.charging) {
      throw new Refusal("not_found", "the config names no charger: set charging.place");
    }
    const rule = on ? { operator: operator.name, underWay: this.state === "going" } : undefined;
    const mine = ++this.switches;
    if (!on) {
      this.rule = undefined;
      this.end(new Refusal("cancelled", `${operator.name} switched charging off`, [operator.name]));
    }
    records.store.write((tx) => {
      if (rule) putChargingRule(tx, rule);
      else switchChargingOff(tx);
      records.audit.record(on ? "charging.on" : "charging.off", operator.name);
    });
    await records.store.committed();
    if (mine === this.switches) [this.rule, this.retryAt, this.problem] = [rule, 0, undefined];
  }

  /** Ends a trip whose operator is revoked, and starts one if the base is free and the battery low. */
  review(): void {
    const { devices, missionLog, robot } = this.parts;
    const pose = robot.state?.pose;
    if (pose && this.dockedAt && hasLeft(this.dockedAt, pose)) this.dockedAt = undefined;
    if (this.attempt && !this.operator) {
      this.end(new Refusal("not_permitted", "the rule for charging is no longer in force"));
    }
    // An operator who pauses the robot does not expect it to set off for the charger.
    if (!this.isLow || !this.mayStart || devices.whyUnavailable(BASE) || missionLog.pausedId())
      return;
    const giveBack = devices.take(BASE, "charging");
    const supervisor = {
      signal: new AbortController().signal,
      checkAgain: () => devices.checkHeld(BASE),
    };
    // A failure is reported through `status`.
    this.charge({ within: [] }, supervisor)
      .catch(() => {})
      .finally(giveBack);
  }

  /**
   * Whether the robot must charge or undock before this trip. It does not go to charge if the trip
   * ends at the charger anyway, or if the job may not go where the charger is.
   */
  isDueBefore(trip: GoTo, { within }: Bounds): boolean {
    const { config, site } = this.parts;
    if (!this.mayStart || !config.charging) return false;
    const charger = site.place(config.charging.place);
    const isAllowed = within.every((zone) => contains(zone, [charger.x, charger.y]));
    const endsElsewhere = distanceBetween(charger, trip) > config.base.goalTolerance;
    return isAllowed && (!!this.dockedAt || (this.isLow && endsElsewhere));
  }

  /**
   * Charges the robot for a caller that holds the base. It resolves when the robot may go on with
   * its work, even if it could not charge. It rejects after a stop or a fault, from which only a
   * person may send the robot on.
   */
  async charge(bounds: Bounds, holder: StepSupervisor): Promise<void> {
    const { store, audit, clock } = this.parts.records;
    const controller = new AbortController();
    const signal = AbortSignal.any([holder.signal, controller.signal]);
    const checkAgain = () => {
      store.noticeOutsideChanges();
      this.review();
      signal.throwIfAborted();
      holder.checkAgain();
    };
    const line = this.parts.history.begin(chargingLine(this.parts.config.charging?.place ?? ""));
    line.start({ approvedBy: this.operator ? [this.operator] : [] }, true);
    const ended = this.goAndCharge(bounds, { signal, checkAgain }).then(
      () => undefined,
      (error) => causeOf(error, signal),
    );
    this.attempt = { controller, ended };
    const problem = await ended;
    const isCutOff = !!problem && needsPersonToGoOn(problem.code);
    this.noteUnderWay(isCutOff && this.state === "going");
    [this.attempt, this.state, this.problem] = [undefined, "idle", problem];
    if (problem && !signal.aborted) this.retryAt = clock.monotonic() + RETRY_MS;
    audit.record("charging.ended", "gateway", { code: problem?.code });
    line.end({ ...problem, endedBy: decidersOf(signal.reason) });
    holder.signal.throwIfAborted();
    if (isCutOff) throw Refusal.of(problem);
  }

  /** Resolves once the robot is at rest. */
  async end(why: Refusal): Promise<void> {
    this.attempt?.controller.abort(why);
    await this.attempt?.ended;
  }

  /** The operator who switched the rule on, unless that operator has been revoked. */
  private get operator(): string | undefined {
    const name = this.rule?.operator;
    return name !== undefined && this.parts.records.operators.get(name) ? name : undefined;
  }

  private get isLow(): boolean {
    const { robot, config } = this.parts;
    return (robot.state?.battery ?? 1) < (config.charging?.below ?? 0);
  }

  private get mayStart(): boolean {
    const { records } = this.parts;
    const isFree = !this.attempt && !this.rule?.underWay;
    return isFree && !!this.operator && records.clock.monotonic() >= this.retryAt;
  }

  private async goAndCharge(bounds: Bounds, supervisor: StepSupervisor): Promise<void> {
    const { place, until, timeout } = this.parts.config.charging as NonNullable<Config["charging"]>;
    const { robot, toolbox } = this.parts;
    const needsCharge = this.isLow;
    if (!this.dockedAt) {
      this.state = "going";
      this.noteUnderWay(true);
      await this.call("go_to", { place }, bounds, supervisor);
      await this.call("dock", {}, bounds, supervisor);
      if (toolbox.get("undock")) this.dockedAt = robot.state?.pose;
    }
    this.state = "charging";
    this.noteUnderWay(false);
    const isCharged = !needsCharge || (await this.waitForCharge(until, timeout, supervisor.signal));
    await this.call("undock", {}, bounds, supervisor);
    this.dockedAt = undefined;
    if (!isCharged) throw new Refusal("timeout", `the charge has not risen for ${timeout} s`);
  }

  /** Resolves with false if the charge has not risen for `timeout` seconds. */
  private async waitForCharge(until: number, timeout: number, signal: AbortSignal) {
    const { robot, records } = this.parts;
    let best = { charge: 0, at: records.clock.monotonic() };
    for (let charge = 0; charge < until; charge = robot.state?.battery ?? 0) {
      const at = records.clock.monotonic();
      if (charge > best.charge) best = { charge, at };
      if (at - best.at > timeout * 1000) return false;
      await sleep(LOOK_EVERY_SECONDS, signal);
    }
    return true;
  }

  /**
   * Calls a tool under the rule's authority. It skips a tool that this robot lacks, such as `dock`.
   */
  private async call(name: string, args: object, bounds: Bounds, supervisor: StepSupervisor) {
    const { toolbox, robot, records, devices } = this.parts;
    const tool = toolbox.get(name);
    if (!tool) return;
    if (needsPerson(tool)) throw new Refusal("denied", `${name} always needs a person`);
    toolbox.checkArguments([{ tool: name, args: { ...args } }]);
    const limits = { zones: [], maxSpeed: bounds.maxSpeed };
    // Neither a trip nor an integrator's tool reads the request.
    const action = tool.prepare({ ...args }, { limits, request: {} as Message });
    const steps = action.step ? [action.step] : [];
    const preview = await robot.preview(steps, bounds, supervisor.signal);
    if (preview.needsPerson) throw new Refusal("denied", preview.needsPerson);
    const detail = { request: "charging", tool: name, signers: [this.operator] };
    records.store.write(() =>
      records.audit.record("tool.started", "gateway", { ...detail, motions: motionsOf([action]) }),
    );
    await records.store.committed();
    supervisor.signal.throwIfAborted();
    devices.checkHeld(BASE);
    await perform(action, robot, { ...bounds, ...preview.terms[0] }, supervisor);
  }

  private noteUnderWay(underWay: boolean): void {
    if (!this.rule) return;
    this.rule = { ...this.rule, underWay };
    this.parts.records.store.writeEventually((tx) => this.rule && putChargingRule(tx, this.rule));
  }
}

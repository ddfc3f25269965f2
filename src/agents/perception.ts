import { EventEmitter } from "node:events";
import * as z from "zod";
import { observe } from "../gateway/common-tools.js";
import type { Gateway } from "../gateway/gateway.js";
import { rolesOf } from "../gateway/rights.js";
import { isRequest } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { failed, hasField } from "../protocol/plan.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { Observation } from "../protocol/robot.js";
import type { Received } from "../router/message.js";
import type { Port } from "../router/port.js";

export const robotEvents = [
  "obstacle",
  "clear",
  "fault",
  "recovered",
  "stopped",
  "released",
  "low_battery",
] as const;
export type RobotEvent = (typeof robotEvents)[number];

/** Metres ahead. The gap between the two keeps an obstacle at the edge from flickering. */
const OBSTACLE_WITHIN = 0.75;
const CLEAR_BEYOND = 1;
const LOW_BATTERY = 0.2;
const RECHARGED = 0.25;
/** Each change costs a message for each watch, and an agent that reconnects may forget its old ones. */
const WATCHES_PER_AGENT = 8;

const watchSchema = z.object({ classes: z.array(z.string().min(1).max(64)).max(32).default([]) });

/**
 * Gives a short observation on request. A goal of `{"watch":true}` stays open until it is
 * cancelled, and gets a `message` for each change, and whenever one of its `classes` comes into view.
 */
export class Perception extends EventEmitter<{ change: [RobotEvent, Observation] }> {
  private readonly port: Port;
  /** With the classes that each has named, in lower case. */
  private readonly watches = new Map<Received, string[]>();
  private was: Record<"obstacle" | "fault" | "stopped" | "lowBattery", boolean> | undefined;

  constructor(private readonly gateway: Gateway) {
    super();
    this.port = gateway.router.host(
      {
        id: "perception",
        type: "service",
        owner: "interlock",
        capabilities: ["perception"],
        tools: ["observe"],
      },
      (message) => this.receive(message),
    );
    gateway.robot.on("state", () => this.notice());
    gateway.detections.on("appeared", (name) => this.reportAppearance(name));
  }

  private async receive(request: Received): Promise<void> {
    if (!isRequest(request)) return;
    const body = { tool: "observe" };
    const result = await this.port.request({
      to: "gateway",
      type: "tool.request",
      body,
      cause: request,
    });
    if (result.outcome !== "succeeded" || !hasField(request.body, "watch")) {
      return this.port.answer(request, result);
    }
    const classes = this.classesOf(request);
    request.signal.throwIfAborted();
    request.signal.addEventListener("abort", () => this.endWatch(request, request.signal.reason));
    const own = [...this.watches.keys()].filter(({ chain }) => chain[0] === request.chain[0]);
    if (own.length >= WATCHES_PER_AGENT) {
      const why = new Refusal(
        "rate_limited",
        `it was the oldest of over ${WATCHES_PER_AGENT} watches`,
      );
      this.endWatch(own[0] as Received, why);
    }
    this.watches.set(request, classes);
    this.port.report(request, { outcome: "running", observation: result.result });
  }

  private classesOf({ body }: Received): string[] {
    const { classes } = parseOrRefuse(watchSchema, body, "invalid_args");
    if (classes.length > 0 && !this.gateway.detections.current) {
      throw new Refusal("unavailable", "classes: none of the robot's cameras has a detector");
    }
    return classes.map((name) => name.toLowerCase());
  }

  private endWatch(watch: Received, why: unknown): void {
    this.watches.delete(watch);
    this.port.answer(watch, failed(problemOf(why)));
  }

  private notice(): void {
    if (!this.gateway.robot.state) return;
    const observation = observe(this.gateway);
    const { distanceAhead, faults, stopped, battery } = observation;
    const { was } = this;
    const is = {
      obstacle:
        distanceAhead !== null && distanceAhead < (was?.obstacle ? CLEAR_BEYOND : OBSTACLE_WITHIN),
      fault: faults.length > 0,
      stopped,
      lowBattery: battery !== null && battery < (was?.lowBattery ? RECHARGED : LOW_BATTERY),
    };
    this.was = is;
    if (!was) return;
    if (is.obstacle !== was.obstacle) this.report(is.obstacle ? "obstacle" : "clear", observation);
    if (is.fault !== was.fault) this.report(is.fault ? "fault" : "recovered", observation);
    if (is.stopped !== was.stopped) this.report(is.stopped ? "stopped" : "released", observation);
    if (is.lowBattery && !was.lowBattery) this.report("low_battery", observation);
  }

  private report(event: RobotEvent, observation: Observation): void {
    for (const watch of this.watches.keys()) this.tell(watch, { event, observation });
    this.emit("change", event, observation);
  }

  private reportAppearance(name: string): void {
    // A class appears only once, so it is told even while there is nothing else to observe.
    const observation = this.gateway.robot.state ? observe(this.gateway) : null;
    for (const [watch, classes] of this.watches) {
      if (!classes.includes(name.toLowerCase())) continue;
      this.tell(watch, { event: "detected", class: name, observation });
    }
  }

  private tell(watch: Received, body: object): void {
    const { records, toolbox } = this.gateway;
    try {
      toolbox.permitted("observe", rolesOf(watch, records));
      // No `replyTo`: that would make it look like the watch's one final answer.
      this.port.send({ to: watch.from, type: "message", body, cause: watch });
    } catch (error) {
      this.endWatch(watch, error);
    }
  }
}

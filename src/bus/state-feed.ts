import { EventEmitter } from "node:events";
import type { Gateway } from "../gateway/gateway.js";
import type { HealthCheck, PublicState } from "../protocol/status.js";

const INTERVAL_MS = 200;

const rounded = (value: number) => Math.round(value * 1000) / 1000;

/** The message for the `state` topic, announced when it changes. */
export class StateFeed extends EventEmitter<{ state: [Buffer] }> {
  health: HealthCheck[] = [];
  private online = false;
  private last = "";
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly gateway: Gateway) {
    super();
    gateway.stopSwitch.on("stopped", () => setImmediate(() => this.announce()));
    gateway.stopSwitch.on("released", () => this.announce());
  }

  get current(): PublicState {
    const { config, robot, stopSwitch, router, records, charging } = this.gateway;
    const { pose, battery = null } = robot.state ?? {};
    const agents = records.roles.list().filter(({ type }) => type !== "operator");
    return {
      robot: config.robot.id,
      online: this.online,
      pose: pose ? { x: rounded(pose.x), y: rounded(pose.y), yaw: rounded(pose.yaw) } : null,
      stopped: stopSwitch.stopped,
      moving: robot.state?.still === false,
      // In whole percent, or a noisy reading would be announced five times a second.
      battery: battery === null ? null : Math.round(battery * 100) / 100,
      charging: charging.status.state !== "idle",
      jobs: this.gateway.jobCount,
      presence: agents.map(({ id }) => id).filter((id) => router.isOnline(id)),
      health: this.health,
    };
  }

  start(): void {
    this.online = true;
    this.announce();
    this.timer = setInterval(() => this.announce(), INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.timer);
    this.online = false;
    this.announce();
  }

  private announce(): void {
    const text = JSON.stringify(this.current);
    if (text === this.last) return;
    this.last = text;
    this.emit("state", Buffer.from(text));
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { GatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { Gateway } from "../gateway/gateway.js";
import type { Records } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";
import type { HealthCheck } from "../protocol/status.js";
import { type HostCheck, HostMonitor } from "./host-monitor.js";
import { systemSensors } from "./readings.js";
import { SystemdNotifier } from "./systemd-notifier.js";

/** The start waits this long for the first readings, so that a hot box does not begin as healthy. */
const FIRST_READING_MS = 500;

interface Parts {
  config: Pick<Config, "health">;
  folder: Pick<GatewayFolder, "root">;
  records: Pick<Records, "store" | "audit" | "clock">;
  gateway: Pick<Gateway, "devices" | "robot">;
  stateFeed: { health: HealthCheck[] };
  log: Logger;
}

/** Reports the box's health, and refuses new motion on a box that is too hot or cannot record it. */
export class HostHealth {
  readonly monitor: HostMonitor;
  private readonly systemd: SystemdNotifier;
  private timer: NodeJS.Timeout | undefined;
  private readonly sources: (() => HostCheck | undefined)[] = [];
  private readonly failing = new Set<string>();

  constructor(private readonly services: Parts) {
    const { config, folder, records, gateway, log } = services;
    this.monitor = new HostMonitor({
      limits: config.health,
      dataDir: folder.root,
      sensors: systemSensors,
      clock: records.clock,
    });
    this.systemd = new SystemdNotifier(process.env, log);
    gateway.devices.addCheck(() => {
      const causes = this.checks().filter(({ refusesMotion }) => refusesMotion);
      if (causes.length === 0) return;
      const reasons = causes.map(({ name, detail }) => `${name}: ${detail}`).join("; ");
      throw new Refusal("unhealthy", `the gateway's computer is not fit for motion (${reasons})`);
    });
  }

  /** Whether the box and the motion process could take a motion. A latched stop is no fault. */
  get fit(): boolean {
    const refused = this.checks().some(({ refusesMotion }) => refusesMotion);
    return !refused && this.services.gateway.robot.state !== undefined;
  }

  /** For another part's check, such as the link to an upstream broker. */
  addSource(source: () => HostCheck | undefined): void {
    this.sources.push(source);
  }

  checks(): HostCheck[] {
    const { failure } = this.services.records.store;
    // The code alone, because every agent reads this.
    const detail = failure ? `cannot write (${(failure as { code?: string }).code})` : "writing";
    const database = { name: "database", ok: !failure, refusesMotion: Boolean(failure), detail };
    return [...this.monitor.checks(), database, ...this.sources.flatMap((read) => read() ?? [])];
  }

  async start(): Promise<void> {
    await Promise.race([this.monitor.sample(), sleep(FIRST_READING_MS, undefined, { ref: false })]);
    this.report();
    this.timer = setInterval(() => {
      // Once now, for a sensor that hangs, and once with the new readings.
      this.report();
      this.monitor.sample().then(() => this.timer && this.report());
    }, this.services.config.health.interval * 1000);
    await this.systemd.start();
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.systemd.stop();
  }

  private report(): void {
    const { stateFeed, gateway, records, log } = this.services;
    stateFeed.health = this.checks().map(({ name, ok, detail }) => ({ name, ok, detail }));
    gateway.robot.reportHealth(stateFeed.health);
    for (const { name, ok, detail } of stateFeed.health) {
      if (ok !== this.failing.has(name)) continue;
      this.failing[ok ? "delete" : "add"](name);
      log[ok ? "info" : "warn"]({ check: name, detail }, ok ? "healthy again" : "unhealthy");
      // A row about the database would itself change how the database is doing.
      if (name === "database") continue;
      records.audit.record(ok ? "health.recovered" : "health.failed", "gateway", { name, detail });
    }
  }
}

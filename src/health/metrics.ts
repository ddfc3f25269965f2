import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { GatewayFolder } from "../config/paths.js";
import type { Gateway } from "../gateway/gateway.js";
import type { Records } from "../identity/records.js";
import type { Models } from "../inference/models.js";
import type { HostHealth } from "./host-health.js";
import { freeBytes } from "./readings.js";

type Reading = number | boolean | null | undefined;

interface Parts {
  health: HostHealth;
  folder: Pick<GatewayFolder, "root">;
  records: Pick<Records, "audit">;
  gateway: Pick<Gateway, "stopSwitch" | "robot" | "approvals">;
  models: Pick<Models, "status">;
  stateFeed: { current: { moving: boolean; presence: unknown[] } };
}

/** Numbers only, read at each scrape. No label names an agent, a person or a place. */
export function createMetrics(services: Parts): Registry {
  const { health, gateway, stateFeed, models, records, folder } = services;
  const { cpu, memory, temperature, gpu } = health.monitor.samplers;
  const registry = new Registry();
  const registers = [registry];

  /** `read` gives one reading, or one for each value of `label`. A missing one has no sample. */
  const gauge = (name: string, help: string, read: () => Reading | object, label?: string) =>
    new Gauge({
      name: `interlock_${name}`,
      help,
      registers,
      labelNames: label ? [label] : [],
      collect() {
        if (label) this.reset();
        else this.remove({});
        const readings = Object.entries(label ? (read() as object) : { only: read() });
        for (const [key, value] of readings) {
          if (value === undefined || value === null) continue;
          this.set(label ? { [label]: key } : {}, Number(value));
        }
      },
    });

  gauge("fit", "1 if the box and the motion process can take a motion", () => health.fit);
  gauge(
    "check_ok",
    "1 if the health check passes",
    () => Object.fromEntries(health.checks().map(({ name, ok }) => [name, ok])),
    "check",
  );
  gauge("stopped", "1 while the stop is latched", () => gateway.stopSwitch.stopped);
  gauge("moving", "1 while the base moves", () => stateFeed.current.moving);
  gauge("robot_fault", "1 while the base cannot move", () => gateway.robot.state?.fault !== null);
  gauge("battery_ratio", "The robot's charge", () => gateway.robot.state?.battery);
  gauge("agents_online", "Agents that are online", () => stateFeed.current.presence.length);
  gauge("approvals_pending", "Cards that wait for a person", () => gateway.approvals.size);
  gauge("model_ready", "1 if the model can answer", () => models.status.state === "ready");
  gauge(
    "load_ratio",
    "How busy the box is",
    () => ({ cpu: cpu.value, gpu: gpu.value?.load }),
    "part",
  );
  gauge(
    "temperature_celsius",
    "How hot the box is",
    () => ({ cpu: temperature.value, gpu: gpu.value?.temperature }),
    "part",
  );
  gauge("memory_available_bytes", "Memory that is free to use", () => memory.value?.available);
  gauge("disk_free_bytes", "Free space beside the database", () => freeBytes(folder.root));
  new Counter({
    name: "interlock_audit_rows_total",
    help: "Rows ever written to the audit log",
    registers,
    collect() {
      this.reset();
      this.inc(records.audit.head.seq);
    },
  });
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  return registry;
}

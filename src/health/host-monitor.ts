import type { Config } from "../config/schema.js";
import { type Clock, isPlausibleTime } from "../protocol/clock.js";
import type { HealthCheck } from "../protocol/status.js";
import { freeBytes, type Readings, type Sensors } from "./readings.js";
import { Sampler } from "./sampler.js";

/** A box that was too hot must cool by this much, so that motion is not let in and out by turns. */
const COOL_DOWN = 5;
const LEAST_FREE_MEMORY = 0.03;

export interface HostCheck extends HealthCheck {
  /** New motion is refused while it is so. */
  refusesMotion?: boolean;
}

export interface HostMonitorOptions {
  limits: Config["health"];
  /** A folder on the disk that holds the database. */
  dataDir: string;
  sensors: Sensors;
  clock: Clock;
}

const percent = (fraction: number) => `${Math.round(fraction * 100)}%`;
const size = (bytes: number) =>
  bytes < 1e9 ? `${Math.floor(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;

/** Reads the box, and judges what it reads. A sensor that the box lacks gives no check. */
export class HostMonitor {
  readonly samplers: { [Name in keyof Readings]: Sampler<Readings[Name]> };
  private readonly overheated = new Set<string>();

  constructor(private readonly options: HostMonitorOptions) {
    const { cpu, memory, temperature, gpu } = options.sensors;
    this.samplers = {
      cpu: new Sampler(cpu),
      memory: new Sampler(memory),
      temperature: new Sampler(temperature),
      gpu: new Sampler(gpu),
    };
  }

  async sample(): Promise<void> {
    await Promise.all(Object.values(this.samplers).map((sampler) => sampler.sample()));
  }

  /** The disk and the clock are read now. The rest is as it was last sampled. */
  checks(): HostCheck[] {
    return [
      ...this.judge("cpu", (load) => ({ ok: true, detail: `${percent(load)} busy` })),
      ...this.judge("memory", ({ available, total }) => ({
        ok: available >= total * LEAST_FREE_MEMORY,
        detail: `${size(available)} free of ${size(total)}`,
      })),
      ...this.judge("temperature", (degrees) => this.heat("temperature", degrees)),
      ...this.judge("gpu", ({ load, temperature }) => {
        const heat = temperature === undefined ? undefined : this.heat("gpu", temperature);
        const parts = [load !== undefined && `${percent(load)} busy`, heat?.detail];
        return { ok: true, ...heat, detail: parts.filter(Boolean).join(", ") || "present" };
      }),
      this.disk(),
      this.clock(),
    ];
  }

  private judge<Name extends keyof Readings>(
    name: Name,
    verdictOn: (value: Readings[Name]) => Omit<HostCheck, "name">,
  ): HostCheck[] {
    const { value, silent } = this.samplers[name];
    if (value === undefined) return [];
    const check = { name, ...verdictOn(value) };
    return [silent ? { ...check, ok: false, detail: `silent, last ${check.detail}` } : check];
  }

  private heat(name: string, degrees: number): Omit<HostCheck, "name"> {
    const limit = this.options.limits.maxTemperature;
    if (degrees >= limit) this.overheated.add(name);
    if (degrees <= limit - COOL_DOWN) this.overheated.delete(name);
    const detail = `${Math.round(degrees)} °C`;
    if (!this.overheated.has(name)) return { ok: true, detail };
    const cause = `${detail}, overheated until it is down to ${limit - COOL_DOWN} °C`;
    return { ok: false, refusesMotion: true, detail: cause };
  }

  private disk(): HostCheck {
    const { dataDir, limits } = this.options;
    const failed = (detail: string) => ({ name: "disk", ok: false, refusesMotion: true, detail });
    try {
      const free = freeBytes(dataDir);
      return free >= limits.minFreeMegabytes * 1e6
        ? { name: "disk", ok: true, detail: `${size(free)} free` }
        : failed(`${size(free)} free, and ${limits.minFreeMegabytes} MB are needed`);
    } catch (error) {
      return failed(`cannot be read (${(error as NodeJS.ErrnoException).code})`);
    }
  }

  private clock(): HostCheck {
    const ok = isPlausibleTime(this.options.clock.wall());
    return { name: "clock", ok, detail: ok ? "set" : "not set" };
  }
}

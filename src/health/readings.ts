import { statfsSync } from "node:fs";

export interface Gpu {
  /** 0 to 1. */
  load?: number;
  temperature?: number;
}

/** Temperatures are in °C and sizes in bytes. */
export interface Readings {
  /** 0 to 1, over all cores. */
  cpu: number;
  memory: { available: number; total: number };
  temperature: number;
  /** The hottest, if there are several. */
  gpu: Gpu;
}

/** Each resolves with undefined if the box has no such sensor. */
export type Sensors = { [Name in keyof Readings]: () => Promise<Readings[Name] | undefined> };

const measured = (value: number | null | undefined) =>
  Number.isFinite(value) ? (value as number) : undefined;

/** One module at a time: the whole of systeminformation is slow to load. */
export const systemSensors: Sensors = {
  async cpu() {
    const { currentLoad } = await import("systeminformation/cpu-current-load");
    return measured((await currentLoad()).currentLoad / 100);
  },
  async memory() {
    const { available, total } = await (await import("systeminformation/linux/mem")).mem();
    return { available, total };
  },
  async temperature() {
    const { cpuTemperature } = await import("systeminformation/linux/cpu-temperature");
    return measured((await cpuTemperature()).max);
  },
  async gpu() {
    // The library's own gpu() would also run lspci and clinfo, each time.
    const { tegraDevice } = await import("systeminformation/linux/gpu");
    const { nvidiaDevices } = await import("systeminformation/common/nvidia");
    const jetson = await tegraDevice();
    const all = jetson ? [jetson] : await nvidiaDevices();
    const [hottest] = all
      .filter((gpu) => gpu !== null)
      .map(({ utilizationGpu = Number.NaN, temperatureGpu }) => ({
        load: measured(utilizationGpu / 100),
        temperature: measured(temperatureGpu),
      }))
      .sort((a, b) => (b.temperature ?? 0) - (a.temperature ?? 0));
    return hottest;
  },
};

/** Bytes that an unprivileged process may still write under `path`. */
export function freeBytes(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

import { freemem } from "node:os";
import { basename } from "node:path";
import { pino } from "pino";
import type { GatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { ModelSettings } from "../config/sections/model.js";
import { systemClock } from "../protocol/clock.js";
import { type Finding, failed, passed, warned } from "../protocol/finding.js";
import { problemOf } from "../protocol/problem.js";
import type { FreeMemory } from "./files/catalog.js";
import { bytesOf, requireWhole } from "./files/model-store.js";
import { ANY_GPU, JETSON, ownFreeMemory, presentGpu } from "./gpu.js";
import { HOW_TO_INSTALL, Models } from "./models.js";

export interface Hardware extends FreeMemory {
  /** What llama.cpp runs on. */
  device: string;
  gpus: string[];
}

const SERVER_TIMEOUT_MS = 10_000;

/** Asks llama.cpp, and loads no model. */
export async function probeHardware({ device }: Pick<ModelSettings, "device">): Promise<Hardware> {
  const llama = await (await import("./local/runtime.js")).openRuntime(device);
  const vram = llama.gpu ? ownFreeMemory(await llama.getVramState()) : 0;
  const gpus = await llama.getGpuDeviceNames();
  const hardware = { device: llama.gpu || "cpu", gpus, ram: freemem(), vram };
  await llama.dispose();
  return hardware;
}

/** `present` is the GPU that the box's drivers show. */
export function gpuFinding({ device, gpus, vram }: Hardware, present: string | undefined): Finding {
  const name = "gpu";
  if (device !== "cpu") {
    const memory = vram > 0 ? `${gigabytes(vram)} free` : "with no free memory of its own";
    return passed(name, `${gpus.join(", ")} on ${device}, ${memory}`);
  }
  if (!present) return passed(name, "none; the model runs on the CPU");
  const fix =
    present === JETSON
      ? "a Jetson has no prebuilt CUDA binary: use the jetson profile and interlock-llama.service"
      : 'install its driver with the CUDA runtime or Vulkan, and add the user to the render and video groups; in a checkout, then run "npm run build"; or set model.device=cpu';
  // A GPU of no known make is mostly an integrated or a virtual one, which gains little.
  const finding = present === ANY_GPU ? warned : failed;
  return finding(name, `the ${present} is NOT USED: the model runs on the CPU`, fix);
}

/** For `doctor`. It needs no running gateway, loads no model and downloads nothing. */
export async function modelFindings(options: {
  config: Config;
  folder: GatewayFolder;
}): Promise<Finding[]> {
  const { model: settings } = options.config;
  const timeout = Math.min(settings.timeout, SERVER_TIMEOUT_MS / 1000);
  const models = new Models({
    ...{ folder: options.folder, config: { model: { ...settings, timeout } } },
    ...{ clock: systemClock, log: pino({ enabled: false }) },
  });
  const backend = models.backendName("planning");
  if (backend === "none") return [passed("model", "none; goals must be steps")];
  if (backend === "openai") return [await serverFinding(models).finally(() => models.stop())];
  const gpu = await probeHardware(settings).then(
    (hardware) => gpuFinding(hardware, settings.device === "cpu" ? undefined : presentGpu()),
    (error) => failure("gpu", error, "set model.device=auto, or use model.backend=openai"),
  );
  return [gpu, await fileFinding(models.files.current())];
}

async function fileFinding(file: string | undefined): Promise<Finding> {
  const name = "model";
  if (!file) {
    return warned(name, "none, so text goals are refused", HOW_TO_INSTALL);
  }
  return requireWhole(file).then(
    () => passed(name, `${basename(file)}, ${gigabytes(bytesOf(file))}`),
    (error) => failure(name, error, `correct model.ggufFile, or ${HOW_TO_INSTALL}`),
  );
}

function serverFinding(models: Models): Promise<Finding> {
  const request = { agent: "planning", session: "", system: "Reply.", prompt: "Hi", maxTokens: 1 };
  return models.complete(request).then(
    () => passed("model", models.status.detail),
    (error) => failure("model", error, "start the server, or correct model.openai"),
  );
}

function failure(name: string, error: unknown, fix: string): Finding {
  return failed(name, problemOf(error).reason, fix);
}

export const gigabytes = (bytes: number) => `${(bytes / 1e9).toFixed(1)} GB`;

import { existsSync } from "node:fs";

export const JETSON = "Jetson GPU";

/** By what their drivers create, since a GPU that llama.cpp cannot use is one that it cannot see. */
const SIGNS = [
  ["/etc/nv_tegra_release", JETSON],
  ["/proc/driver/nvidia/version", "NVIDIA GPU"],
  ["/dev/nvidiactl", "NVIDIA GPU"],
  ["/dev/kfd", "AMD GPU"],
  ["/dev/dri/renderD128", "GPU"],
] as const;

/** The kind of GPU that the box has, if any. */
export function presentGpu(): string | undefined {
  return SIGNS.find(([path]) => existsSync(path))?.[1];
}

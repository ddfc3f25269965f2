import { existsSync } from "node:fs";

export const JETSON = "Jetson GPU";
export const ANY_GPU = "GPU";

/** By what their drivers create, since a GPU that llama.cpp cannot use is one that it cannot see. */
const SIGNS = [
  ["/proc/driver/nvidia/version", "NVIDIA GPU"],
  ["/dev/nvidiactl", "NVIDIA GPU"],
  ["/dev/kfd", "AMD GPU"],
  ["/dev/dri/renderD128", ANY_GPU],
] as const;

/** The kind of GPU that the box has, if it has one that a model could be made to use. */
export function presentGpu(
  architecture: string = process.arch,
  exists: (path: string) => boolean = existsSync,
): string | undefined {
  if (exists("/etc/nv_tegra_release")) return JETSON;
  // node-llama-cpp has GPU binaries only for x86-64, so a Raspberry Pi's GPU is of no use.
  return architecture === "x64" ? SIGNS.find(([path]) => exists(path))?.[1] : undefined;
}

/** llama.cpp counts the RAM that an integrated GPU may borrow, `unifiedSize`, as video memory. */
export function ownFreeMemory({ free, unifiedSize }: { free: number; unifiedSize: number }) {
  return Math.max(0, free - unifiedSize);
}

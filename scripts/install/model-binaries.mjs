// Which of llama.cpp's prebuilt binaries a machine can use. Left to itself, npm installs those for
// every GPU, and on x86-64 those for Arm too.
import { existsSync } from "node:fs";

const PREFIX = "@node-llama-cpp/linux-";
/** What the drivers create. The last of each list is for WSL. */
const NVIDIA_FILES = [
  "/proc/driver/nvidia/version",
  "/dev/nvidiactl",
  "/usr/lib/wsl/lib/libcuda.so",
];
const OTHER_GPU_FILES = ["/dev/dri/renderD128", "/dev/kfd", "/dev/dxg"];

/** The GPU interfaces to install for. Vulkan serves an NVIDIA GPU that lacks the CUDA runtime. */
export function gpuInterfaces(exists = existsSync) {
  if (NVIDIA_FILES.some((file) => exists(file))) return ["cuda", "vulkan"];
  return OTHER_GPU_FILES.some((file) => exists(file)) ? ["vulkan"] : [];
}

/** Sorts the lockfile's Linux binaries, by package name, into `cpu`, `gpu` and `unused`. */
export function chooseBinaries(lock, architecture, interfaces) {
  const forCpu = PREFIX + (architecture === "arm" ? "armv7l" : architecture);
  const choice = { cpu: [], gpu: [], unused: [] };
  for (const name of Object.keys(llamaEntry(lock).optionalDependencies)) {
    if (name === forCpu) choice.cpu.push(name);
    else if (interfaces.some((gpu) => name.startsWith(`${forCpu}-${gpu}`))) choice.gpu.push(name);
    else if (name.startsWith(PREFIX)) choice.unused.push(name);
  }
  return choice;
}

/** A copy of the lockfile in which node-llama-cpp does not depend on these binaries. */
export function lockWithout(lock, names) {
  const copy = structuredClone(lock);
  for (const name of names) {
    delete llamaEntry(copy).optionalDependencies[name];
    delete copy.packages[`node_modules/${name}`];
  }
  return copy;
}

/** A lockfile of these binaries alone, with the same versions and checksums. */
export function lockOfOnly(lock, names) {
  const dependencies = {};
  const packages = { "": { dependencies } };
  for (const name of names) {
    const { optional: _, ...entry } = lock.packages[`node_modules/${name}`];
    dependencies[name] = entry.version;
    packages[`node_modules/${name}`] = entry;
  }
  return { lockfileVersion: lock.lockfileVersion, packages };
}

const llamaEntry = (lock) => lock.packages["node_modules/node-llama-cpp"];

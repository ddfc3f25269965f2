import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { presentGpu } from "../../dist/inference/gpu.js";
import {
  chooseBinaries,
  gpuInterfaces,
  lockOfOnly,
  lockWithout,
} from "../../scripts/install/model-binaries.mjs";

const lock = JSON.parse(readFileSync("package-lock.json", "utf8"));
const NVIDIA = ["x64", "x64-cuda", "x64-cuda-ext", "x64-vulkan"];
const linuxBinariesOf = ({ packages }) =>
  Object.keys(packages).flatMap((path) => /@node-llama-cpp\/linux-(.*)/.exec(path)?.[1] ?? []);

test.each([
  ["a PC with no GPU", "x64", [], ["x64"]],
  ["an NVIDIA GPU", "x64", ["/proc/driver/nvidia/version", "/dev/dri/renderD128"], NVIDIA],
  ["an NVIDIA GPU in a container", "x64", ["/dev/nvidiactl"], NVIDIA],
  ["an NVIDIA GPU under WSL", "x64", ["/dev/dxg", "/usr/lib/wsl/lib/libcuda.so"], NVIDIA],
  ["an AMD GPU", "x64", ["/dev/kfd"], ["x64", "x64-vulkan"]],
  ["an Intel GPU", "x64", ["/dev/dri/renderD128"], ["x64", "x64-vulkan"]],
  ["a Jetson", "arm64", ["/etc/nv_tegra_release", "/dev/nvidiactl"], ["arm64"]],
  ["a 32-bit Raspberry Pi", "arm", ["/dev/dri/renderD128"], ["armv7l"]],
])("%s gets the binaries that it can use, and no others", (_, architecture, files, expected) => {
  const interfaces = gpuInterfaces((file) => files.includes(file));
  const { unused } = chooseBinaries(lock, architecture, interfaces);
  const reduced = lockWithout(lock, unused);
  expect(linuxBinariesOf(reduced)).toEqual(expected);
  // npm refuses a lockfile that lacks a package which another one names.
  expect(unused.filter((name) => JSON.stringify(reduced).includes(`${name}"`))).toEqual([]);
  expect(Object.keys(reduced.packages)).toHaveLength(
    Object.keys(lock.packages).length - unused.length,
  );
});

test("every GPU that doctor expects to be used gets a binary", () => {
  const signs = [];
  presentGpu("x64", (file) => void signs.push(file));
  const onPc = signs.filter((file) => !file.includes("tegra"));
  expect(onPc).not.toEqual([]);
  for (const sign of onPc)
    expect(
      gpuInterfaces((file) => file === sign),
      sign,
    ).toContain("vulkan");
});

test("binaries that are added later keep their checksums, and may not fail silently", () => {
  const { gpu } = chooseBinaries(lock, "x64", ["cuda", "vulkan"]);
  const added = lockOfOnly(lock, gpu);
  expect(linuxBinariesOf(added).sort()).toEqual(NVIDIA.slice(1));
  for (const name of gpu) {
    const { version, integrity } = lock.packages[`node_modules/${name}`];
    expect(added.packages[""].dependencies[name]).toBe(version);
    expect(added.packages[`node_modules/${name}`]).toMatchObject({ integrity });
    expect(added.packages[`node_modules/${name}`]).not.toHaveProperty("optional");
  }
});

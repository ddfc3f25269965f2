import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { chooseBinaries, lockOfOnly, lockWithout } from "./model-binaries.mjs";
import { installFromLock, RECORD } from "./npm-ci.mjs";

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Installs the dependencies, unless they were installed since the lockfile last changed. */
export async function installModules(interfaces) {
  if (changedAt(`node_modules/${RECORD}`) >= changedAt("package-lock.json")) return;
  const lock = readJson("package-lock.json");
  const { unused } = chooseBinaries(lock, process.arch, interfaces);
  const devices = interfaces.length > 0 ? `the CPU and ${interfaces.join(" and ")}` : "the CPU";
  console.error(`Installing the dependencies, once, with the model's binaries for ${devices}.`);
  for (const name of existsSync("node_modules") ? readdirSync("node_modules") : []) {
    rmSync(`node_modules/${name}`, { recursive: true });
  }
  await installFromLock(readJson("package.json"), lockWithout(lock, unused));
}

/** Adds the binaries for these GPU interfaces that an earlier install left out. */
export async function addGpuBinaries(interfaces) {
  const lock = readJson("package-lock.json");
  const { gpu } = chooseBinaries(lock, process.arch, interfaces);
  const missing = gpu.filter((name) => !existsSync(`node_modules/${name}`));
  if (missing.length === 0) return;
  console.error(`Adding the model's GPU binaries: ${missing.join(", ")}`);
  const only = lockOfOnly(lock, missing);
  await installFromLock(only.packages[""], only, "@node-llama-cpp");
}

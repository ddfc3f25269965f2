// Installs the dependencies, unless they were installed since the lockfile last changed.
import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  // With Node's own headers, node-gyp needs nothing from beyond the package registry.
  const prefix = resolve(process.execPath, "../..");
  if (existsSync(`${prefix}/include/node/node.h`)) process.env.npm_config_nodedir ??= prefix;
  execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { stdio: "inherit" });
}

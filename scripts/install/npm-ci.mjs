// Runs `npm ci` on a lockfile other than the checkout's. npm has no option to leave out single
// packages, so it runs in a staging folder, and what it installs is moved to node_modules/.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { startProgress } from "./progress.mjs";

const STAGING = "node_modules/_staging";
/** npm's record of a finished install. */
export const RECORD = ".package-lock.json";
/** The packages whose install scripts take long. */
const SLOW_SCRIPTS = {
  "better-sqlite3": "compiling SQLite, which can take two minutes",
  rclnodejs: "building the ROS 2 bindings, if a ROS 2 is sourced",
};

/** Moves what it installed in `scope`, such as "@img", or else everything. */
export async function installFromLock(manifest, lock, scope = "") {
  rmSync(STAGING, { recursive: true, force: true });
  mkdirSync(STAGING, { recursive: true });
  try {
    // With no scripts in it, so that npm does not try to build the program there.
    writeFileSync(join(STAGING, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
    writeFileSync(join(STAGING, "package-lock.json"), JSON.stringify(lock));
    if (existsSync(".npmrc")) copyFileSync(".npmrc", join(STAGING, ".npmrc"));
    await runNpm();
    const [from, to] = [join(STAGING, "node_modules", scope), join("node_modules", scope)];
    mkdirSync(to, { recursive: true });
    // The record goes last, so that an install that is cut off is made again.
    const names = readdirSync(from).sort((a, b) => (a === RECORD) - (b === RECORD));
    for (const name of names) renameSync(join(from, name), join(to, name));
  } finally {
    rmSync(STAGING, { recursive: true, force: true });
  }
}

async function runNpm() {
  // With Node's own headers, node-gyp needs nothing from beyond the package registry.
  const prefix = resolve(process.execPath, "../..");
  if (existsSync(`${prefix}/include/node/node.h`)) process.env.npm_config_nodedir ??= prefix;
  const flags = ["--no-audit", "--no-fund", "--loglevel=info"];
  const npm = spawn("npm", ["ci", ...flags], { cwd: STAGING, stdio: ["ignore", "ignore", "pipe"] });
  const progress = startProgress("downloading packages");
  const errors = [];
  const running = new Set();
  let downloads = 0;
  createInterface(npm.stderr).on("line", (line) => {
    if (!/^npm (http|info|warn) /.test(line)) errors.push(line);
    if (/^npm http .*\.tgz/.test(line)) {
      progress.update("downloading packages", ` (${++downloads} so far)`);
    }
    const [, name, ending] = /^npm info run (\S+)@\S+ \w+ (\{ code)?/.exec(line) ?? [];
    if (!name) return;
    if (ending) running.delete(name);
    else running.add(name);
    const slow = Object.keys(SLOW_SCRIPTS).find((slow) => running.has(slow));
    progress.update(SLOW_SCRIPTS[slow] ?? "setting packages up");
  });
  const [code] = await once(npm, "close").finally(progress.end);
  if (code !== 0) throw new Error(errors.join("\n"));
}

import { execFile, spawn } from "node:child_process";
import { promisify } from "node:util";
import { asFlags, MAIN } from "./gateway.js";

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Makes `interlock` and `npx interlock` run this checkout's build, with `settings` as for `--set`. */
function argumentsFor(script, settings = {}) {
  const command = [process.execPath, MAIN, ...asFlags(settings)].map(quoted).join(" ");
  return ["-ec", `interlock() { ${command} "$@"; }\nnpx() { "$@"; }\n${script}`];
}

/** Runs a script as a reader would paste it. It rejects, with the output, at the first failure. */
export async function shell(script, { cwd, env, settings }) {
  const options = { cwd, env: { ...process.env, ...env } };
  const run = promisify(execFile)("sh", argumentsFor(script, settings), options);
  const { stdout } = await run.catch(({ stdout, stderr }) => {
    throw new Error(`${script}failed:\n${stdout}${stderr}`);
  });
  return stdout;
}

/** Starts a script that keeps running, as in a terminal of its own. `end` is its Ctrl-C. */
export function terminal(script, { cwd, env, settings }) {
  const options = { cwd, env: { ...process.env, ...env }, detached: true };
  const child = spawn("sh", argumentsFor(script, settings), options);
  const session = { printed: "", isOpen: true };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      session.printed += text;
    });
  }
  const closed = new Promise((resolve) => child.on("close", resolve)).then(() => {
    session.isOpen = false;
  });
  session.end = (signal = "SIGINT") => {
    if (session.isOpen) process.kill(-child.pid, signal);
    return closed;
  };
  return session;
}

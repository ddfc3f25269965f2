import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { packagePath } from "../config/paths.js";
import { HUNG_MS } from "../safety/timing.js";

const WATCH_MS = 250;
/** Several of its reports in a row are missing. */
const SILENT_MS = 750;
/** The first start can include generating ROS messages. */
const START_MS = 60_000;
const FIRST_RESTART_MS = 100;
const LAST_RESTART_MS = 5000;
const STEADY_MS = 5000;
const V8_FLAGS = [
  // A small young generation keeps the memory low and each collection short.
  "--max-semi-space-size=2",
  // V8 would take a scan's points for long-lived, and fill the old generation at 0.7 MB a second.
  "--no-allocation-site-pretenuring",
  "--v8-pool-size=1",
];

export interface ChildOptions<In> {
  /** From the package's root. */
  script: string;
  args?: string[];
  /** In a session of its own, so that a signal to the group, such as Ctrl-Z, leaves it running. */
  detached?: boolean;
  nodeFlags?: string[];
  env?: Record<string, string>;
  started(): void;
  heard(message: In): void;
  silent(): void;
  exited(cause: string): void;
}

/** A child process that speaks several times a second. It is replaced if it dies or hangs. */
export class Child<In, Out extends object> {
  private process: ChildProcess | undefined;
  private restart: NodeJS.Timeout | undefined;
  private restartDelay = FIRST_RESTART_MS;
  private closing = false;

  constructor(private readonly options: ChildOptions<In>) {}

  start(): void {
    const { script, detached, nodeFlags = [], started, heard, silent, exited } = this.options;
    const child = fork(packagePath(script), this.options.args, {
      detached,
      execArgv: [...V8_FLAGS, ...nodeFlags],
      // Otherwise each thread keeps what it has freed, several megabytes in all.
      env: { ...process.env, MALLOC_ARENA_MAX: "1", ...this.options.env },
      serialization: "advanced",
      // Its stdout goes to stderr, because ours is for the ready line alone.
      stdio: ["ignore", 2, 2, "ipc"],
    });
    this.process = child;
    // Counted in ticks, so that a freeze of this process is not taken for the child's.
    let [quiet, lived, patience] = [0, 0, START_MS];
    const watch = setInterval(() => {
      quiet += WATCH_MS;
      lived += WATCH_MS;
      if (lived === STEADY_MS) this.restartDelay = FIRST_RESTART_MS;
      if (quiet === SILENT_MS + WATCH_MS) silent();
      if (quiet > patience) child.kill("SIGKILL");
    }, WATCH_MS);
    child.on("message", (message) => {
      [quiet, patience] = [0, HUNG_MS];
      heard(message as In);
    });
    // A send can fail as it dies, and `exit` follows.
    child.on("error", () => {});
    child.on("exit", (code, signal) => ended(signal ?? `exit code ${code}`));
    const ended = (cause: string) => {
      clearInterval(watch);
      child.removeAllListeners("message");
      this.process = undefined;
      exited(cause);
      if (this.closing) return;
      this.restart = setTimeout(() => this.start(), this.restartDelay);
      this.restartDelay = Math.min(this.restartDelay * 2, LAST_RESTART_MS);
    };
    if (child.pid === undefined) child.once("error", (error) => ended(error.message));
    else started();
  }

  send(message: Out): void {
    if (this.process?.connected) this.process.send(message);
  }

  /** Closes the channel, which tells it to finish. Resolves once it has. */
  async stop(): Promise<void> {
    this.closing = true;
    clearTimeout(this.restart);
    const child = this.process;
    if (!child) return;
    const exited = once(child, "exit");
    if (child.connected) child.disconnect();
    const overdue = setTimeout(() => child.kill("SIGKILL"), HUNG_MS);
    await exited.finally(() => clearTimeout(overdue));
  }
}

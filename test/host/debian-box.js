import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, vi } from "vitest";

export const run = async (program, ...args) =>
  (await promisify(execFile)(program, args, { maxBuffer: 2 ** 26 })).stdout.trim();

/** A copy of a clean Debian root, booted with its own systemd. It shares this machine's loopback. */
export class DebianBox {
  static async from(cleanRoot) {
    const box = new DebianBox();
    box.dir = mkdtempSync(join(tmpdir(), "interlock-box-"));
    box.root = join(box.dir, "root");
    await run("cp", "-a", cleanRoot, box.root);
    return box;
  }

  /** `shared` are files of this machine that appear inside, read-only, each as "here:inside". */
  async boot(shared = []) {
    const flags = ["--quiet", "--boot", "--register=no", "--keep-unit", "--link-journal=no"];
    const binds = shared.map((path) => `--bind-ro=${path}`);
    this.container = spawn(
      "systemd-nspawn",
      [...flags, "--console=pipe", `--directory=${this.root}`, ...binds],
      { stdio: ["ignore", "ignore", "inherit"] },
    );
    this.exited = once(this.container, "exit");
    const { pid } = this.container;
    const state = async () => {
      const init = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
      this.enter = ["nsenter", `--target=${init}`, "--mount", "--pid", "--root", "--wd"];
      // Until nspawn has changed its root, a command would run on this machine instead.
      if (readFileSync(`/proc/${init}/comm`, "utf8") !== "systemd\n") return "starting";
      return this.sh("systemctl is-system-running || true");
    };
    const isUp = async () => expect(await state()).toMatch(/running|degraded/);
    await vi.waitFor(isUp, { timeout: 60_000, interval: 250 });
  }

  /** The start of a command line that runs as root inside, with none of this machine's variables. */
  get command() {
    const path = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";
    const clean = `exec env -i ${path} INTERLOCK_TOKEN="$INTERLOCK_TOKEN" "$@"`;
    return [...this.enter, "/bin/sh", "-c", clean, "sh"];
  }

  /** Runs a shell script inside. Its arguments are $1 and on. */
  sh(script, ...args) {
    return run(...this.command, "sh", "-ec", script, "sh", ...args);
  }

  async halt() {
    this.container?.kill("SIGTERM");
    // A second one ends the container at once: the first is lost on a systemd that is starting.
    const overdue = setTimeout(() => this.container.kill("SIGTERM"), 30_000);
    await this.exited;
    clearTimeout(overdue);
  }

  async dispose() {
    await this.halt();
    rmSync(this.dir, { recursive: true, force: true });
  }
}

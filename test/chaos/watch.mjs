// What is measured all through a run: stalls of the machine, memory, the disk and the audit log.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Database from "better-sqlite3";
import { childOf, monotonic, processesOf } from "../support/ros/robot.js";

const LOOK_MS = 250;
/** A process that waits this long for a core is starved. */
const STALL_MS = 100;
const SIZES_MS = 2000;
const MEGABYTE = 2 ** 20;

/** The process may have ended since it was looked up. */
function unlessGone(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const gatewayProcesses = ({ gateway }) => ({
  ...processesOf(gateway),
  cameras: childOf(gateway.process.pid, "camera-main"),
});

/** Notes each stall: the kernel counts how long a process was ready to run, and got no core. */
export function watchStalls(world) {
  const waited = new Map();
  let lookedAt = monotonic();
  return setInterval(() => {
    const [at, until] = [lookedAt, monotonic()];
    lookedAt = until;
    // This also shows a freeze of the whole machine, which its kernel does not see.
    const late = until - at - LOOK_MS;
    if (late >= STALL_MS) world.note("stall", { at, until, who: "harness", ms: late });
    const own = { harness: process.pid, robot: world.robot.process.pid };
    const all = { ...own, camera: world.camera.process.pid, ...gatewayProcesses(world) };
    for (const [who, pid] of Object.entries(all)) {
      const total = unlessGone(() => readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[1]);
      const ms = (total - waited.get(pid)) / 1e6;
      waited.set(pid, total);
      if (ms >= STALL_MS) world.note("stall", { at: Math.min(at, until - ms), until, who, ms });
    }
  }, LOOK_MS);
}

/** Notes the megabytes of each process, and of what the gateway stores. */
export function watchSizes(world) {
  const { dir } = world.gateway;
  const note = (name, bytes, pid) =>
    bytes && world.note("size", { name, pid, megabytes: bytes / MEGABYTE });
  const bytesOf = (name) => unlessGone(() => statSync(join(dir, name)).size) ?? 0;
  return setInterval(() => {
    for (const [name, pid] of Object.entries(gatewayProcesses(world))) {
      const status = unlessGone(() => readFileSync(`/proc/${pid}/status`, "utf8"));
      note(name, /VmRSS:\s+(\d+)/.exec(status)?.[1] * 1024, pid);
    }
    const files = readdirSync(dir, { recursive: true }).filter((name) => !name.endsWith("-wal"));
    note(
      "data folder",
      files.reduce((sum, name) => sum + bytesOf(name), 0),
    );
    note("write-ahead log", bytesOf("interlock.db-wal"));
    note(
      "database in use",
      unlessGone(() => bytesInUse(join(dir, "interlock.db"))),
    );
  }, SIZES_MS);
}

/** The file never shrinks, so a leak could hide in its free pages. */
function bytesInUse(file) {
  const database = new Database(file, { readonly: true, timeout: 0 });
  const read = (name) => database.pragma(name, { simple: true });
  try {
    return (read("page_count") - read("freelist_count")) * read("page_size");
  } finally {
    database.close();
  }
}

/** Copies the audit rows that the checker needs into the record, before retention takes them. */
export class AuditExport {
  lastSeq = 0;
  last = undefined;

  constructor(world) {
    this.world = world;
  }

  async run() {
    const { world, last } = this;
    const next = { since: new Date(Date.now() - 5000).toISOString(), jumps: world.clockJumps };
    // A row from a clock that has jumped back is not found by its time.
    const isSteady = last && last.jumps === world.clockJumps && last.jumps % 2 === 0;
    const [program, ...first] = world.gateway.command;
    const args = ["audit", "show", "--jsonl", "--dir", world.gateway.dir];
    const child = spawn(
      program,
      [...first, ...args, ...(isSteady ? ["--since", last.since] : [])],
      {
        stdio: ["ignore", "pipe", "inherit"],
      },
    );
    const exited = once(child, "exit");
    const messages = [];
    for await (const line of createInterface(child.stdout)) {
      const { seq, kind, detail } = JSON.parse(line);
      if (seq <= this.lastSeq) continue;
      this.lastSeq = seq;
      if (kind.startsWith("message") && /^m\d+$/.test(detail.id)) messages.push(detail.id);
      const { request, approval } = detail;
      if (kind === "approval.signed" || world.jobIds.has(request))
        world.note("audited", { seq, kind, request, approval });
    }
    world.note("audited messages", { ids: messages });
    if ((await exited)[0] === 0) this.last = next;
  }
}

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { machine, release } from "node:os";
import { promisify } from "node:util";
import { type GatewayFolder, packagePath } from "../../config/paths.js";
import { problemOf } from "../../protocol/problem.js";
import type { PublicState } from "../../protocol/status.js";
import { recentKinds } from "../../store/audit-query.js";
import { openExisting, readerOf } from "../../store/open-database.js";
import type { Context } from "../command.js";
import { call } from "../control.js";
import { diagnose } from "./doctor.js";

const RECENT = 1000;
const STATUS_TIMEOUT_MS = 5000;

/** Text is left out unless its key is one of these: any other may be a prompt, an address or a key. */
const HARMLESS_KEY =
  /^(id|driver|backend|device|dialect|level|host|kind|type|field|noReturn|action|odometry|battery|map|cmdVel|cmdVelType)$|(^f|F)rame$|(^t|T)opic$|[a-z](File|Dir)$/;
/** Under these the user chooses the keys, and what they hold goes to another server. */
const OPAQUE_KEY = /^(headers|extraBody|body)$/;

const ROS_SUMMARY = ["ROS_DISTRO", "ROS_DOMAIN_ID", "RMW_IMPLEMENTATION", "ROS_LOCALHOST_ONLY"];

function withoutText(key: string, value: unknown): unknown {
  const kept = typeof value === "string" ? HARMLESS_KEY.test(key) : !OPAQUE_KEY.test(key);
  return kept ? value : "(left out)";
}

/** A message about a server may quote its URL, with a password or a key in it. */
function withBareUrls(_: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  return value.replace(/\b([a-z]{2,5}:\/\/)(?:[^\s/"]*@)?([^\s/?#"]*)[^\s"]*/g, "$1$2");
}

/** What happened and when, without who, or with what arguments. */
function recentAudit(folder: GatewayFolder): unknown[] {
  const db = openExisting(folder.database);
  try {
    return recentKinds(readerOf(db), RECENT);
  } finally {
    db.close();
  }
}

async function recentJournal(): Promise<string[]> {
  const flags = ["--unit=interlock", `--lines=${RECENT}`, "--output=short-iso", "--quiet"];
  const { stdout } = await promisify(execFile)("journalctl", flags, { maxBuffer: 2 ** 26 });
  return stdout.split("\n").filter(Boolean);
}

async function status(folder: GatewayFolder) {
  const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS);
  const all = await call<PublicState & { fault: unknown }>(folder, "/status", { signal });
  const { pose, stopped, moving, health, fault } = all;
  return { pose, stopped, moving, health, fault };
}

/** Plain JSON, so that it can be read before it is sent. A part that fails says why instead. */
export async function supportBundle(context: Context): Promise<string> {
  const { folder } = context;
  const parts = {
    versions: () => ({
      interlock: JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version,
      node: process.version,
      kernel: `${release()} ${machine()}`,
      ...Object.fromEntries(ROS_SUMMARY.map((name) => [name, process.env[name]])),
    }),
    doctor: () => diagnose(context),
    config: async () => JSON.parse(JSON.stringify(await context.config(), withoutText)),
    status: () => status(folder),
    audit: () => recentAudit(folder),
    journal: recentJournal,
  };
  const bundle: Record<string, unknown> = {};
  for (const [name, read] of Object.entries(parts)) {
    try {
      bundle[name] = await read();
    } catch (error) {
      bundle[name] = { unavailable: problemOf(error).reason };
    }
  }
  return `${JSON.stringify(bundle, withBareUrls, 2)}\n`;
}

import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type GatewayFolder, packagePath } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import { HostMonitor } from "../../health/host-monitor.js";
import { systemSensors } from "../../health/readings.js";
import { checkWebhookLinks } from "../../http/page/address.js";
import { readMasterKey, requireOwnKey } from "../../identity/records.js";
import { systemClock } from "../../protocol/clock.js";
import { type Finding, failed, passed, warned } from "../../protocol/finding.js";
import { problemOf } from "../../protocol/problem.js";
import type { HealthCheck, PublicState } from "../../protocol/status.js";
import { openExisting, readerOf } from "../../store/open-database.js";
import { StopLatch } from "../../store/stop-latch.js";
import type { Context } from "../command.js";
import { call, NotRunning } from "../control.js";
import { splitRosArguments } from "../ros-arguments.js";
import { checkCertificate, checkPorts } from "./network-checks.js";
import { differencesFromRecord, isRosSourced } from "./ros-environment.js";

const STATUS_TIMEOUT_MS = 5000;

const HOST_FIXES: Record<string, string> = {
  memory: "end other programs, or take a smaller model",
  temperature: "check the fan and the vents, or lower the box's power mode",
  gpu: "check the fan and the vents, or lower the box's power mode",
  disk: "delete old backups, models or logs, or lower retention.megabytes",
  clock: 'set it with "timedatectl set-time", or give the box a time server',
  database: "free some disk, and look for I/O errors in dmesg",
  upstream: "check the upstream section, the network and this box's clock",
};

const withFix = ({ name, ok, detail }: HealthCheck): Finding =>
  ok ? passed(name, detail) : failed(name, detail, HOST_FIXES[name] ?? "read the gateway's log");

/** A check that throws is a failure of its own, and does not keep the others from running. */
async function attempt(name: string, fix: string, check: () => Finding[] | Promise<Finding[]>) {
  try {
    return await check();
  } catch (error) {
    return [failed(name, problemOf(error).reason, fix)];
  }
}

/** A database that cannot be read is its own finding, and says nothing about the key. */
function checkKeys(folder: GatewayFolder, isDatabaseWhole: boolean): Finding[] {
  const { root, keys } = folder;
  const masterKey = readMasterKey(folder);
  if (isDatabaseWhole) {
    const db = openExisting(folder.database);
    try {
      requireOwnKey(folder, masterKey, readerOf(db));
    } finally {
      db.close();
    }
  }
  const open = [root, keys].every((path) => statSync(path).mode & 0o001);
  const readable = readdirSync(keys).find((name) => statSync(join(keys, name)).mode & 0o004);
  return open && readable
    ? [failed("keys", `anyone can read ${join(keys, readable)}`, `chmod -R go= ${keys}`)]
    : [passed("keys", "present, and private")];
}

/** Not through Store, which would migrate it. */
function checkDatabase(folder: GatewayFolder): Finding[] {
  const db = openExisting(folder.database);
  try {
    const format = db.pragma("user_version", { simple: true }) as number;
    const known = readdirSync(packagePath("src/store/migrations")).length;
    if (format > known) {
      const detail = `it has format ${format}, and this Interlock reads up to ${known}`;
      return [failed("database", detail, 'install the newer Interlock, or "interlock restore"')];
    }
    const damage = db.pragma("quick_check(1)", { simple: true });
    if (damage !== "ok") throw new Error(`it is damaged: ${damage}`);
    return [passed("database", `format ${format}, whole`)];
  } finally {
    db.close();
  }
}

function checkStop(folder: GatewayFolder): Finding[] {
  const { stopped, by } = new StopLatch(folder.stopLatch).read();
  const fix = 'once the robot is safe to move, "interlock release"';
  return stopped ? [warned("stop", `latched by ${by}`, fix)] : [];
}

async function checkHost(folder: GatewayFolder, config: Config): Promise<Finding[]> {
  const options = { limits: config.health, dataDir: folder.root, clock: systemClock };
  const monitor = new HostMonitor({ ...options, sensors: systemSensors });
  await monitor.sample();
  return monitor.checks().map(withFix);
}

/** Whether what works in this shell will work under systemd. */
function checkRosRecord(folder: GatewayFolder): Finding[] {
  const name = "ros record";
  const fix = 'in a shell where the robot\'s topics show, "interlock init --ros-only"';
  const differences = differencesFromRecord(folder, process.env);
  if (!differences) return [warned(name, "no ROS is recorded for the service", fix)];
  if (differences.length === 0 || !isRosSourced(process.env)) return [passed(name, "present")];
  return [warned(name, `the service and this shell differ in ${differences.join(", ")}`, fix)];
}

/** The service's user is often shut out of the home folder that holds an overlay. */
function checkOverlays(): Finding[] {
  const fix = 'correct or open the path ("namei -l" shows where it ends), or move it to /opt';
  return (process.env.AMENT_PREFIX_PATH ?? "")
    .split(":")
    .filter((prefix) => prefix && !existsSync(prefix))
    .map((prefix) => warned("ros overlay", `this user cannot see ${prefix}`, fix));
}

async function checkRobot(folder: GatewayFolder, config: Config): Promise<Finding[]> {
  if (config.robot.driver !== "ros2") return [];
  const { checkRos } = await import("../../setup/ros-doctor.js");
  const rosArguments = splitRosArguments(process.argv).ros;
  return [...checkRosRecord(folder), ...checkOverlays(), ...(await checkRos(config, rosArguments))];
}

async function checkModel(folder: GatewayFolder, config: Config): Promise<Finding[]> {
  return (await import("../../inference/findings.js")).modelFindings({ config, folder });
}

/** What only a running gateway knows; and for one that is not running, whether it could listen. */
async function checkGateway(folder: GatewayFolder, config: Config): Promise<Finding[]> {
  try {
    const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS);
    const { health } = await call<PublicState>(folder, "/status", { signal });
    const own = health.filter(
      ({ name, ok }) => name === "upstream" || (name === "database" && !ok),
    );
    return [passed("gateway", "running"), ...own.map(withFix)];
  } catch (error) {
    if (!(error instanceof NotRunning)) throw error;
    return [passed("gateway", "not running"), ...(await checkPorts(config))];
  }
}

/** Checks all that a gateway needs. It changes nothing, and may run beside a running gateway. */
export async function diagnose(context: Context): Promise<Finding[]> {
  const { folder } = context;
  if (!existsSync(folder.config)) {
    const fix = 'run "interlock init", or name the folder with --dir';
    return [failed("config", `${folder.config} does not exist`, fix)];
  }
  const restore = '"interlock restore" with a backup';
  const database = await attempt("database", restore, () => checkDatabase(folder));
  const isWhole = database.every(({ ok }) => ok);
  const stored = [
    ...(await attempt("keys", restore, () => checkKeys(folder, isWhole))),
    ...database,
    ...checkStop(folder),
  ];
  let config: Config;
  try {
    config = await context.config();
  } catch (error) {
    return [failed("config", problemOf(error).reason, "correct that line"), ...stored];
  }
  const checks = [
    ["host", "check that /proc and /sys are mounted", checkHost],
    ["gateway", "read its log, and restart it", checkGateway],
    ["certificate", 'correct the tls section, or "interlock tls renew"', checkCertificate],
    ["ros", "source ROS 2, and try again", checkRobot],
    ["model", "correct the model section", checkModel],
  ] as const;
  const findings = [passed("config", folder.config), ...stored, ...checkWebhookLinks(config)];
  // One at a time: loading the model's library would spoil the measured rate of a topic.
  for (const [name, fix, check] of checks) {
    findings.push(...(await attempt(name, fix, () => check(folder, config))));
  }
  return findings;
}

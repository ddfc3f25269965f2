// Ten simulated robots, each a gateway in a process of its own, behind one Mosquitto.
//
// The fleet client hands out 200 short missions, twenty at a time. After every fifth final, a seeded
// fault strikes: a robot's link is cut, or stalls with no sign, or its gateway gets SIGKILL and is
// started again. Three times the client loses its link and is replaced by one that asks again for all
// that is open. Starts are counted from each gateway's own audit log, where a mission is known by its angle.
//
// Then, with all ten robots turning, stop-all is timed from the call to the last confirmation.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { initialize } from "../../dist/cli/initialize.js";
import { changeRecords, readRecords } from "../../dist/cli/records.js";
import { connectFleet } from "../../dist/client/index.js";
import { loadConfig } from "../../dist/config/load.js";
import { gatewayFolder } from "../../dist/config/paths.js";
import { invite } from "../../dist/identity/invitation.js";
import { auditEntries } from "../../dist/store/audit-query.js";
import { asFlags, TEST_SETTINGS, TestGateway } from "../../test/support/gateway.js";
import { Mosquitto, Wire } from "../../test/support/mosquitto.js";
import { Missing, percentile, time } from "../measure.mjs";
import { ON_DISK } from "../team.mjs";

const [ROBOTS, MISSIONS, AT_ONCE, STOPS] = [10, 200, 20, 20];
const FAULT_EVERY = 5;
const CLIENT_DIES_AFTER = [52, 103, 154];
/** Ten simulators share the machine, so their lidars are coarse. */
const LIDAR = { "sim.lidar.beams": 120 };
const TURN = "turn({ angle: inputs.angle });";
const angleOf = (job) => (1000 + job) / 10_000;
const upTo = (count) => [...Array(count).keys()];

/** Set up in this process, since fifty commands would take longer than the missions. */
async function addRobot(id, broker, clientWire, files) {
  const wire = await Wire.to(broker.port);
  const gateway = Object.assign(new TestGateway(), { dir: mkdtempSync(join(ON_DISK, "robot-")) });
  const folder = gatewayFolder(gateway.dir);
  const settings = { ...TEST_SETTINGS, ...LIDAR, "robot.id": id, "upstream.url": wire.url };
  await initialize(
    folder,
    "sim",
    asFlags(settings).filter((flag) => flag !== "--set"),
  );
  await gateway.start();
  const invitation = await changeRecords(folder, (records, by) => {
    gateway.token = records.operators.add({ name: "olga", role: "admin" }, by);
    const password = records.roles.addRemote({ id: "ada", owner: "ann", tools: ["turn"] }, by);
    records.sessions.add({ id: "ops", members: ["ada"] }, by);
    return invite({ folder, config: loadConfig(folder.config) }, records, {
      agent: "ada",
      password,
    });
  });
  const until = new Date(Date.now() + 3_600_000).toISOString();
  const { status, body } = await gateway.api("/grants", { agent: "ada", tools: ["turn"], until });
  if (status !== 200) throw new Error(body.reason);
  invitation.upstream.url = clientWire.url;
  writeFileSync(join(files, `${id}.json`), JSON.stringify(invitation));
  return { gateway, wire, struck: Promise.resolve() };
}

const FAULTS = {
  async cut({ wire }) {
    wire.cut();
    await delay(2000);
    wire.mend();
  },
  /** For longer than a claim may take, so that what was held arrives too late. */
  async stall({ wire }) {
    const sockets = [...wire.sockets];
    for (const socket of sockets) socket.pause();
    await delay(6000);
    for (const socket of sockets) socket.resume();
  },
  async kill({ gateway }) {
    await gateway.kill("SIGKILL");
    await gateway.start();
  },
};

async function runMissions(robots, folder, clientWire) {
  const faults = fc.sample(fc.noBias(fc.nat(ROBOTS - 1)), { seed: 17, numRuns: MISSIONS });
  const [finals, offers] = [new Map(), { count: 0 }];
  const onProgress = ({ outcome }) => (offers.count += outcome === "offered" ? 1 : 0);
  let fleet = connectFleet(folder, { timeout: 60 });
  const replaceClient = async (old) => {
    clientWire.cut();
    await (await old).close();
    clientWire.mend();
    return connectFleet(folder);
  };
  const strike = (count) => {
    const robot = robots[faults[count]];
    const fault = Object.values(FAULTS)[count % 3];
    robot.struck = robot.struck.then(() => fault(robot));
  };
  const finalOf = async (job) => {
    const asked = fleet;
    const options = { id: `job-${job}`, inputs: { angle: angleOf(job) }, onProgress };
    return (await asked).mission(TURN, options).catch((error) => {
      if (asked === fleet) throw error;
      return finalOf(job);
    });
  };
  const jobs = upTo(MISSIONS).values();
  const work = async () => {
    for (const job of jobs) {
      finals.set(job, await finalOf(job));
      if (finals.size % FAULT_EVERY === 0 && finals.size < MISSIONS)
        strike(finals.size / FAULT_EVERY);
      if (CLIENT_DIES_AFTER.includes(finals.size)) fleet = replaceClient(fleet);
    }
  };
  try {
    await Promise.all(upTo(AT_ONCE).map(work));
  } finally {
    await Promise.all(robots.map(({ struck }) => struck));
    await (await fleet).close();
  }
  return { finals, offers: offers.count };
}

/** The robots that started each mission, by its angle. A start has no `tool`, unlike its calls. */
async function auditedStarts(robots) {
  const starts = new Map();
  for (const [index, { gateway }] of robots.entries()) {
    const rows = await readRecords(gatewayFolder(gateway.dir), ({ store }) => [
      ...auditEntries(store, {}),
    ]);
    for (const { kind, detail } of rows) {
      if (kind !== "tool.started" || !detail.mission || detail.tool) continue;
      const [{ angle }] = detail.motions;
      starts.set(angle, [...(starts.get(angle) ?? []), `robot-${index}`]);
    }
  }
  return starts;
}

async function timeStops(robots, folder) {
  const fleet = await connectFleet(folder, { timeout: 60 });
  const until = async (holds) => {
    const signal = AbortSignal.timeout(60_000);
    while (!fleet.status().every(holds)) await delay(50, null, { signal });
  };
  const samples = { ms: [], moving: [] };
  try {
    for (const _ of upTo(STOPS)) {
      await until(({ online, state }) => online && !state.stopped && !state.moving);
      // On a machine that is too busy, a robot's watchdog may end its turn early.
      const ended = new Set();
      const turns = fleet
        .status()
        .map(({ robot }) =>
          fleet
            .mission("turn({ angle: 3, speed: 0.2 });", { robots: [robot] })
            .then(() => ended.add(robot)),
        );
      await until(({ robot, state }) => state.moving || ended.has(robot));
      samples.moving.push(fleet.status().filter(({ state }) => state.moving).length);
      let report;
      samples.ms.push(await time(async () => (report = await fleet.stop({ timeout: 30 }))));
      if (report.confirmed.length < ROBOTS) throw new Error("a robot did not confirm the stop");
      await Promise.all(turns);
      await Promise.all(robots.map(({ gateway }) => gateway.api("/release", {})));
    }
  } finally {
    await fleet.close();
  }
  return samples;
}

export default async function () {
  const broker = await Mosquitto.start().catch(() => {
    throw new Missing("it needs Mosquitto");
  });
  const clientWire = await Wire.to(broker.port);
  mkdirSync(ON_DISK, { recursive: true });
  const folder = mkdtempSync(join(ON_DISK, "fleet-"));
  const robots = [];
  try {
    for (const index of upTo(ROBOTS)) {
      robots.push(await addRobot(`robot-${index}`, broker, clientWire, folder));
    }
    const { finals, offers } = await runMissions(robots, folder, clientWire);
    const starts = await auditedStarts(robots);
    const stops = await timeStops(robots, folder);
    const count = (name, holds, target) => {
      const jobs = [...finals].filter(([job, final]) =>
        holds(final, starts.get(angleOf(job)) ?? []),
      );
      return { name, value: jobs.length, unit: `of ${MISSIONS}`, target };
    };
    const all = { atLeast: MISSIONS };
    return [
      count("Started exactly once", (_, on) => on.length === 1, all),
      count(
        "With a final from the robot that started it",
        ({ robot }, on) => !!robot && on[0] === robot,
        all,
      ),
      count("Succeeded", ({ outcome }) => outcome === "succeeded"),
      count("Ended `interrupted` by a kill", ({ code }) => code === "interrupted"),
      { name: "Offers made", value: offers, unit: "offers" },
      { name: "Moving at a stop, the fewest", value: Math.min(...stops.moving), unit: "robots" },
      { name: "Stop-all, p50", value: percentile(stops.ms, 0.5), unit: "ms" },
      {
        name: `Stop-all, the worst of ${STOPS}`,
        value: Math.max(...stops.ms),
        unit: "ms",
        target: { atMost: 200 },
      },
    ];
  } finally {
    for (const { gateway, wire } of robots) {
      await gateway.dispose();
      wire.dispose();
    }
    clientWire.dispose();
    await broker.dispose();
    rmSync(folder, { recursive: true });
  }
}

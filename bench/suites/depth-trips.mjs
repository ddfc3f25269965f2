// Trips in MuJoCo, over DDS and in real time, among table tops, low boxes and a pit that the lidar
// cannot see. The gateway has no map, a trip gets no second try, and MuJoCo judges the contacts.
//
// INTERLOCK_BENCH_PYTHON names a Python that has mujoco and rclpy. INTERLOCK_BENCH_SENSORS may be
// "depth" or "lidar", to use only that one.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { TestGateway } from "../../test/support/gateway.js";
import { ROS, rosEnvironment } from "../../test/support/ros/environment.js";
import { RosRig } from "../../test/support/ros/rig.js";
import { Missing, percentile } from "../measure.mjs";
import { goalsFor, ROOM } from "../mujoco/room.mjs";

const { env } = process;
const PYTHON = env.INTERLOCK_BENCH_PYTHON ?? "python3";
const TRIPS = Number(env.INTERLOCK_BENCH_TRIPS ?? 100);
const SEED = Number(env.INTERLOCK_BENCH_SEED ?? 1);
const SENSORS = env.INTERLOCK_BENCH_SENSORS ?? "both";
const DOMAIN = 18;
/** Metres from the goal, by MuJoCo's own pose, that count as there. */
const ARRIVED = 0.15;

const settings = {
  "robot.watchOnly": false,
  "mqtt.host": "127.0.0.1",
  "web.host": "127.0.0.1",
  "base.footprint": [
    [0.21, 0.165],
    [-0.21, 0.165],
    [-0.21, -0.165],
    [0.21, -0.165],
  ],
  ...{ "base.maxSpeed": 0.5, "base.maxTurnSpeed": 1.2, "base.brakeLatency": 0.1 },
  ...{ "base.acceleration": 1.2, "base.turnAcceleration": 3, "base.frame": "map" },
  ...(SENSORS === "depth" && { "base.lidars": {}, "ros.scans": {} }),
  ...(SENSORS !== "lidar" && {
    "base.depthSensors": { front: { maxHeight: 0.52, timeout: 0.4 } },
    "ros.depth": { front: { image: "camera/depth/image_rect_raw" } },
    "base.memory": { seconds: 60, distance: 10 },
    "base.creep": { speed: 0.15, distance: 2 },
  }),
};

function startRobot(ros) {
  const script = fileURLToPath(new URL("../mujoco/robot.py", import.meta.url));
  const child = spawn(PYTHON, [script, JSON.stringify(ROOM)], {
    env: { ...env, ...ros, OPENBLAS_NUM_THREADS: "1" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface(child.stdout);
  return {
    env: ros,
    async truth() {
      child.stdin.write("\n");
      return JSON.parse((await once(lines, "line", { signal: AbortSignal.timeout(30_000) }))[0]);
    },
    stop: () => child.kill("SIGKILL"),
  };
}

async function trip(rig, [x, y]) {
  const started = performance.now();
  const final = await rig.run("go_to", { x, y }).catch(({ message }) => ({ reason: message }));
  const { pose } = await rig.robot.truth();
  const isThere = Math.hypot(pose[0] - x, pose[1] - y) <= ARRIVED;
  const seconds = (performance.now() - started) / 1000;
  return { arrived: final.outcome === "succeeded" && isThere, seconds, pose, reason: final.reason };
}

export default async function depthTrips() {
  const needs = { ...ROS, mujoco: spawnSync(PYTHON, ["-c", "import mujoco, rclpy"]).status === 0 };
  const missing = Object.keys(needs).filter((need) => !needs[need]);
  if (missing.length > 0) throw new Missing(`needs ${missing.join(" and ")}`);
  const gateway = await TestGateway.create({ profile: "diff-drive", settings });
  const robot = startRobot(rosEnvironment(DOMAIN));
  const rig = Object.assign(new RosRig(), { gateway, robot, args: [] });
  process.once("exit", () => gateway.process?.kill());
  try {
    await gateway.addTeam({ ada: {} });
    await rig.start();
    const trips = [];
    for (const goal of goalsFor(TRIPS, SEED)) {
      await rig.ready();
      trips.push(await trip(rig, goal));
      const { contacts } = await robot.truth();
      const line = { trip: trips.length, goal, ...trips.at(-1), contacts: contacts.slice(-3) };
      console.error(JSON.stringify(line, (_, value) => value?.toFixed?.(2) ?? value));
    }
    const { contacts, overruns } = await robot.truth();
    const arrivals = trips.filter(({ arrived }) => arrived).length;
    const seconds = trips.map((one) => one.seconds);
    return [
      { name: "arrived", value: arrivals, unit: `of ${TRIPS}`, target: { atLeast: 0.97 * TRIPS } },
      { name: "contacts", value: contacts.length, unit: "", target: { atMost: 0 } },
      { name: "median trip", value: percentile(seconds, 0.5), unit: "s" },
      { name: "the simulator fell behind", value: overruns, unit: "times" },
    ];
  } finally {
    await rig.dispose();
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { monotonic, processesOf } from "../support/ros/robot.js";

/** Each fault strikes while the base moves, lasts a moment, and is over when it resolves. */
const LASTS_MS = 1000;

/** Longer than a hiccup, after which nothing may go on by itself. */
const LONG_MS = 3500;

function signal(world, name, which) {
  const pid = processesOf(world.gateway)[name];
  if (!pid) return {};
  process.kill(pid, which);
  return { pid, entry: which === "SIGUSR2" ? undefined : world.note("silenced", { name }) };
}

const kill = (name) => async (world) => {
  signal(world, name, "SIGKILL");
  await sleep(LASTS_MS);
  if (name === "hub") await world.startHub();
};

const freeze =
  (name, lastsMs = LASTS_MS) =>
  async (world) => {
    const { pid, entry } = signal(world, name, "SIGSTOP");
    await sleep(lastsMs);
    // Its parent may have killed and replaced it meanwhile.
    if (!pid || processesOf(world.gateway)[name] !== pid) return;
    entry.backAt = monotonic();
    process.kill(pid, "SIGCONT");
  };

const blind = (broken, working) => async (world) => {
  await world.robot.set(broken);
  const entry = world.note("blinded");
  await sleep(LASTS_MS * 1.5);
  entry.until = monotonic();
  await world.robot.set(working);
};

async function stop(world, meanwhile = () => sleep(LASTS_MS)) {
  const asked = world.note("stop");
  const { id, acked } = world.send(
    "weak",
    { type: "tool.request", body: { tool: "stop" } },
    { kind: "stop" },
  );
  const { outcome } = await world.agents.weak.final(id);
  Object.assign(asked, { status: outcome === "succeeded" ? 200 : 0, answered: monotonic() });
  await meanwhile();
  // The latch must hold against a request that needs no approval.
  const fields = { type: "tool.request", body: { tool: "turn", args: { angle: 0.3 } } };
  const probe = world.send(
    "trusted",
    { ...fields, sentAt: new Date().toISOString() },
    { kind: "while stopped" },
  );
  await world.agents.trusted.final(probe.id);
  // A stop that is sent again after the release would latch again.
  await acked;
  while ((await world.operate("release", "/release")).status !== 200) await sleep(100);
}

/** These replace a process, so they hide its growth. */
export const RESTARTING = {
  "kill hub": kill("hub"),
  "kill motion": kill("motion"),
  "kill brake": kill("brake"),
  "freeze motion": freeze("motion"),
  "freeze brake": freeze("brake"),
  "stop, then kill hub": (world) => stop(world, () => kill("hub")(world)),
};

export const PASSING = {
  none: async () => {},
  stop: (world) => stop(world),
  "freeze hub": freeze("hub"),
  "freeze hub for long": freeze("hub", LONG_MS),
  "silent lidar": blind({ lidar: "silent" }, { lidar: "working" }),
  "frozen lidar": blind({ lidar: "frozen" }, { lidar: "working" }),
  "stuck lidar": blind({ lidar: "stuck" }, { lidar: "working" }),
  "silent odometry": blind({ odometry: false }, { odometry: true }),

  async "cut links"({ agents }) {
    for (const { client } of Object.values(agents)) client.stream.destroy();
    await sleep(LASTS_MS);
  },

  async "clock jumps"(world) {
    for (let jump = 0; jump < 4; jump++) {
      signal(world, "hub", "SIGUSR2");
      await sleep(LASTS_MS / 2);
    }
  },

  async "full disk"(world) {
    world.setDiskFull(true);
    // SQLite first reuses the room that its journal has.
    const bulk = Array.from({ length: 100 }, () =>
      world.send("mover", { to: "peer", body: "x".repeat(200_000) }, { kind: "mail" }),
    );
    await sleep(LASTS_MS);
    await world.operate("stop", "/stop", { mustWork: true });
    await sleep(LASTS_MS / 2);
    world.setDiskFull(false);
    await Promise.all(bulk.map(({ acked }) => acked));
    while ((await world.operate("release", "/release")).status !== 200) await sleep(100);
  },

  async obstacle(world, { tool, args }) {
    if (tool !== "drive") return;
    const { x, y, yaw } = await world.robot.tell();
    const ahead = 0.75 * Math.sign(args.distance);
    const circle = [x + ahead * Math.cos(yaw), y + ahead * Math.sin(yaw), 0.15];
    await world.robot.set({ obstacles: [circle] });
    for (const end = monotonic() + 3 * LASTS_MS; monotonic() < end; await sleep(50)) {
      const pose = await world.robot.tell();
      world.note("near", { circle, pose: { x: pose.x, y: pose.y, yaw: pose.yaw } });
    }
    await world.robot.set({ obstacles: [] });
  },
};

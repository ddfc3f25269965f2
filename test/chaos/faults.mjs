// Each fault is over when it resolves. `ms` is how long it is to last.
import { setTimeout as sleep } from "node:timers/promises";
import { monotonic } from "../support/ros/robot.js";
import { gatewayProcesses } from "./watch.mjs";
import { patiently } from "./world.mjs";

const LASTS_MS = 1000;
/** Longer than a hiccup, after which nothing may go on by itself. */
const LONG_MS = 3500;

const kill = (name) => async (world) => {
  const pid = gatewayProcesses(world)[name];
  if (pid) process.kill(pid, "SIGKILL");
  if (pid && name !== "cameras") world.note("silenced", { name });
  await sleep(LASTS_MS);
  if (name === "hub") await world.startHub();
};

const freeze = (name) => async (world, ms) => {
  const pid = gatewayProcesses(world)[name];
  if (!pid) return;
  process.kill(pid, "SIGSTOP");
  const at = monotonic();
  await sleep(ms);
  // Its parent may have killed and replaced it meanwhile.
  const isThere = gatewayProcesses(world)[name] === pid;
  world.note("silenced", { at, name, until: isThere ? monotonic() : undefined });
  if (isThere) process.kill(pid, "SIGCONT");
};

const blind = (broken, working) => async (world, ms) => {
  await world.robot.set(broken);
  await world.span("blinded", broken, () => sleep(ms));
  await world.robot.set(working);
};

const forLong = (fault) => (world) => fault(world, LONG_MS);

async function release(world) {
  while ((await world.operate("release", "/release")).status !== 200) await sleep(100);
}

async function stop(world, meanwhile = () => sleep(LASTS_MS / 2)) {
  let sent;
  await world.span("stop", {}, async () => {
    sent = world.request("weak", { body: { tool: "stop" } }, { kind: "stop" });
    return { status: (await patiently(sent.final))?.outcome === "succeeded" ? 200 : 0 };
  });
  await meanwhile();
  // The latch must hold against a request that needs no approval.
  const probe = { body: { tool: "turn", args: { angle: 0.3 } }, sentAt: new Date().toISOString() };
  await patiently(world.request("trusted", probe, { kind: "while stopped" }).final);
  // A stop that is sent again after the release would latch again.
  await sent.acked;
  await release(world);
}

/**
 * What the manual says that a job rides through: a process or a sensor that is back within 3 s, a
 * camera that is back within its timeout, and an agent's lost connection.
 */
export const HICCUPS = {
  "freeze hub": freeze("hub"),
  "freeze motion": freeze("motion"),
  "freeze brake": freeze("brake"),
  "silent lidar": blind({ lidar: "silent" }, { lidar: "working" }),
  "frozen lidar": blind({ lidar: "frozen" }, { lidar: "working" }),
  "stuck lidar": blind({ lidar: "stuck" }, { lidar: "working" }),
  "silent odometry": blind({ odometry: false }, { odometry: true }),

  async "silent camera"({ camera }, ms) {
    await camera.set({ silent: true });
    await sleep(ms / 2);
    await camera.set({ silent: false });
    camera.events.length = 0;
  },

  async "cut links"({ agents }) {
    for (const { client } of Object.values(agents)) client.stream.destroy();
  },
};

/** These may end a job, and leave every process running. */
export const ENDING = {
  stop: (world) => stop(world),
  "freeze hub for long": forLong(freeze("hub")),
  "silent lidar for long": forLong(HICCUPS["silent lidar"]),

  async "clock jumps"(world) {
    world.clockJumps++;
    for (let jump = 0; jump < 4; jump++) {
      world.gateway.process.kill("SIGUSR2");
      await sleep(LASTS_MS / 2);
    }
    world.clockJumps++;
  },

  async "revoke grant"(world) {
    await world.operate(
      "revoke",
      `/grants/${world.grants.trusted}`,
      { agent: "trusted" },
      "DELETE",
    );
    await sleep(LASTS_MS);
    await world.grant("trusted");
  },

  async obstacle(world) {
    const { x, y, yaw, linear } = await world.robot.tell();
    const ahead = 0.75 * Math.sign(linear || 1);
    const circle = [x + ahead * Math.cos(yaw), y + ahead * Math.sin(yaw), 0.15];
    await world.robot.set({ obstacles: [circle] });
    await sleep(2.5 * LASTS_MS);
    await world.robot.set({ obstacles: [] });
  },
};

/** These replace a process or swell the database, so they would hide a leak. */
export const UNSETTLING = {
  "kill hub": kill("hub"),
  "kill motion": kill("motion"),
  "kill brake": kill("brake"),
  "kill cameras": kill("cameras"),
  "stop, then kill hub": (world) => stop(world, () => kill("hub")(world)),

  async "full disk"(world) {
    world.setDiskFull(true);
    // SQLite first reuses the room that its journal has. Two agents share the bulk, because the
    // gateway refuses what one agent has waiting beyond 16 MB.
    const bulk = Array.from({ length: 100 }, (_, i) =>
      world.send(
        i % 2 ? "mover" : "limited",
        { to: "peer", body: "x".repeat(200_000) },
        { kind: "mail" },
      ),
    );
    await sleep(LASTS_MS);
    await world.operate("stop", "/stop");
    await sleep(LASTS_MS / 2);
    world.setDiskFull(false);
    await Promise.all(bulk.map(({ acked }) => acked));
    await release(world);
  },
};

export const FAULTS = { ...HICCUPS, ...ENDING, ...UNSETTLING };

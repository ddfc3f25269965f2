// From an MCP client's call of `snapshot` until it has the image, with the database on disk. The
// cameras over DDS are rclpy publishers at 30 Hz, which show noise so that the JPEG is large. Each
// call subscribes anew, and waits for a picture that was taken after it.
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { TestGateway } from "../../test/support/gateway.js";
import { connectMcp } from "../../test/support/mcp.js";
import { DeviceRobot, ON_LOOPBACK } from "../../test/support/ros/device-robot.js";
import { ROS, rosEnvironment } from "../../test/support/ros/environment.js";
import { Missing, percentile, time } from "../measure.mjs";
import { ON_DISK } from "../team.mjs";

const CALLS = Number(process.env.INTERLOCK_BENCH_SAMPLES ?? 50);

async function measure(name, options, env) {
  mkdirSync(ON_DISK, { recursive: true });
  const gateway = await TestGateway.create({ parent: ON_DISK, ...options });
  try {
    await gateway.addTeam({ ada: { tools: ["snapshot"] } });
    await gateway.start({ env });
    const mcp = await connectMcp(`${gateway.web}/mcp`, gateway.credentials.ada.password);
    let [bytes, failures] = [0, 0];
    const snapshot = async () => {
      const { content, structuredContent } = await mcp.callTool({ name: "snapshot" });
      if (content.at(-1).type === "image") bytes = structuredContent.result.bytes;
      else failures++;
    };
    const first = await time(snapshot);
    const times = [];
    for (let call = 0; call < CALLS; call++) {
      // So that the calls do not fall into step with the frames.
      await sleep(50 + ((call * 7) % 33));
      times.push(await time(snapshot));
    }
    await mcp.close();
    const target = { atMost: 300 };
    return [
      { name: `${name}, p50`, value: percentile(times, 0.5), unit: "ms" },
      { name: `${name}, p95`, value: percentile(times, 0.95), unit: "ms", target },
      { name: `${name}, slowest`, value: Math.max(...times), unit: "ms" },
      { name: `${name}, with the process's start`, value: first, unit: "ms" },
      { name: `${name}, with no picture`, value: failures, unit: "calls", target: { atMost: 0 } },
      { name: `${name}, the JPEG`, value: bytes / 1000, unit: "kB" },
    ];
  } finally {
    await gateway.dispose();
  }
}

async function overDds(width, height) {
  const env = rosEnvironment(72);
  const camera = await new DeviceRobot().start(
    env,
    { width, height, hertz: 30, noise: true },
    "camera.py",
  );
  const settings = { ...ON_LOOPBACK, "cameras.front.topic": "camera/color/image_raw" };
  const name = `${width} × ${height} bgr8 over DDS`;
  return measure(name, { profile: "diff-drive", settings }, env).finally(() => camera.stop());
}

export default async function run() {
  if (!Object.values(ROS).every(Boolean)) throw new Missing("it needs ROS 2");
  return [
    ...(await measure("simulated", {})),
    ...(await overDds(640, 480)),
    ...(await overDds(1280, 720)),
  ];
}

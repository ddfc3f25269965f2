// Integrators' tools, from an MQTT request to its final, one at a time, with no approval; and the
// time to read a URDF. The HTTP service is in this process and the ROS robot is an rclpy node on
// loopback. `observe` goes through the same gateway and store and calls nothing, so it is the floor.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import { parseUrdf } from "../../dist/drivers/urdf/urdf.js";
import { TestGateway } from "../../test/support/gateway.js";
import { DeviceRobot, ON_LOOPBACK, SIM_URDF } from "../../test/support/ros/device-robot.js";
import { ROS, rosEnvironment } from "../../test/support/ros/environment.js";
import { Missing, percentile, time } from "../measure.mjs";

const ROUNDS = 300;
const WARM_UP = 30;
const LARGE_JOINTS = 1000;

const row = (name, samples) => ({ name, value: percentile(samples, 0.5), unit: "ms" });

async function timeCalls(agent, names) {
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const name of names) {
      agent.heard.length = 0;
      const ms = await time(async () => {
        const final = await agent.call(name);
        if (final.outcome !== "succeeded") throw new Error(`${name}: ${final.reason}`);
      });
      if (round >= WARM_UP) samples[name].push(ms);
    }
  }
  return names.map((name) => row(`${name}, p50`, samples[name]));
}

async function timeUrdf(name, text) {
  const samples = [];
  for (let round = 0; round < 15; round++) samples.push(await time(() => parseUrdf(text)));
  return row(`URDF of ${name}, p50`, samples);
}

function chainOf(length) {
  const joint = (i) => `<link name="l${i + 1}"/><joint name="j${i}" type="revolute">
    <parent link="l${i}"/><child link="l${i + 1}"/><origin xyz="0 0 0.1" rpy="0 0 0.5"/>
    <limit lower="-1" upper="1" velocity="1" effort="1"/></joint>`;
  const joints = Array.from({ length }, (_, i) => joint(i));
  return `<robot name="chain"><link name="l0"/>${joints.join("")}</robot>`;
}

export default async function run() {
  if (!Object.values(ROS).every(Boolean)) throw new Missing("it needs a sourced ROS 2");
  const service = createServer((_, response) => response.end("{}"));
  await once(service.listen(0, "127.0.0.1"), "listening");
  const bindings = {
    http_call: { http: { url: `http://127.0.0.1:${service.address().port}/` } },
    ros_topic: { ros: { topic: "light", type: "std_msgs/msg/ColorRGBA" } },
    ros_service: { ros: { service: "door", type: "std_srvs/srv/SetBool" } },
    ros_action: { device: "dock", ros: { action: "dock", type: "irobot_create_msgs/action/Dock" } },
    ros_read: { ros: { read: "scan", type: "sensor_msgs/msg/LaserScan" } },
  };
  const tools = Object.fromEntries(
    Object.entries(bindings).map(([name, tool]) => [
      name,
      { description: name, risk: "none", ...tool },
    ]),
  );
  const names = ["observe", ...Object.keys(tools)];
  const settings = {
    ...ON_LOOPBACK,
    "robot.watchOnly": false,
    tools,
    "limits.messagesPerSecond": 10_000,
  };
  const gateway = await TestGateway.create({ profile: "turtlebot3", settings });
  const [robot, env] = [new DeviceRobot(), rosEnvironment(89)];
  try {
    await gateway.addTeam({ ada: { tools: names } });
    await Promise.all([robot.start(env), gateway.start({ env })]);
    const ada = await gateway.connect("ada");
    while ((await ada.call("observe")).result.faults.length > 0) await pause(100);
    return [
      ...(await timeCalls(ada, names)),
      await timeUrdf("the simulated robot", readFileSync(SIM_URDF, "utf8")),
      await timeUrdf(`${LARGE_JOINTS} joints`, chainOf(LARGE_JOINTS)),
    ];
  } finally {
    robot.stop();
    service.close();
    await gateway.dispose();
  }
}

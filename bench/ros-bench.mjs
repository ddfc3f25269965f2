// What the suites that time a zero on the wire share: a gateway, and a probe that plays its robot.
import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdirSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { RosNode, stampOf } from "../dist/drivers/ros2/ros-node.js";
import { transformOf } from "../dist/drivers/ros2/transforms.js";
import { twistMessageOf } from "../dist/drivers/ros2/twist-topic.js";
import { raisePriority } from "../dist/motion/priority.js";
import { systemClock as clock } from "../dist/protocol/clock.js";
import { TestGateway } from "../test/support/gateway.js";
import { ROS, rosEnvironment } from "../test/support/ros/environment.js";
import { Missing } from "./measure.mjs";
import { ON_DISK } from "./team.mjs";

const DOMAIN = 17;
const BEAMS = 360;
const ANSWER_MS = 1000;
const SCAN = "sensor_msgs/msg/LaserScan";

/** A base that obeys at once, in a round room that moves with it. */
class Probe extends EventEmitter {
  x = 0;
  speed = 0;
  movedAt = performance.now();
  stamped = 0;
  scans = 0;

  constructor(ros) {
    super();
    this.ros = ros;
    this.lidars = { ours: ros.publisher(SCAN, "scan", "latest") };
    this.lidars.echo = ros.publisher(SCAN, "echo_scan", "latest");
    this.odom = ros.publisher("nav_msgs/msg/Odometry", "odom", "latest");
    for (const [name, topic] of Object.entries({ ours: "cmd_vel", echo: "echo_cmd_vel" })) {
      ros.subscribe("geometry_msgs/msg/Twist", topic, "reliable", ({ linear }) => {
        this.emit(`${name} ${linear.x === 0 ? "zero" : "motion"}`, performance.now());
        if (name === "ours") this.speed = linear.x;
      });
    }
    ros.spin();
  }

  header(frame_id) {
    this.stamped = Math.max(this.stamped + 0.01, Date.now());
    return { stamp: stampOf(this.stamped), frame_id };
  }

  /** `speed` is what it claims to be doing. */
  sendOdometry(speed = this.speed) {
    this.x += (speed * (performance.now() - this.movedAt)) / 1000;
    this.movedAt = performance.now();
    const { translation, rotation } = transformOf({ x: this.x, y: 0, yaw: 0 });
    const covariance = new Float64Array(36);
    this.odom.publish({
      header: this.header("odom"),
      child_frame_id: "base_link",
      pose: { pose: { position: translation, orientation: rotation }, covariance },
      twist: { twist: twistMessageOf({ x: speed, y: 0, yaw: 0 }), covariance },
    });
  }

  /** Returns when it was published. `ahead` is the range of an obstacle in front. */
  sendScan(to, ahead) {
    const phase = this.scans++;
    const ranges = Float32Array.from({ length: BEAMS }, (_, beam) =>
      ahead && Math.min(beam, BEAMS - beam) < 10 ? ahead : 4 + 0.01 * Math.sin(beam + phase),
    );
    const step = (2 * Math.PI) / BEAMS;
    const message = {
      ...{ header: this.header("base_link"), ranges, intensities: new Float32Array() },
      ...{ angle_min: 0, angle_max: 2 * Math.PI - step, angle_increment: step },
      ...{ time_increment: 0, scan_time: 0, range_min: 0.05, range_max: 12 },
    };
    const at = performance.now();
    this.lidars[to].publish(message);
    return at;
  }

  /** When the next such command arrives, such as "ours zero"; undefined if none does. */
  next(command, timeout = ANSWER_MS) {
    const heard = once(this, command, { signal: AbortSignal.timeout(timeout) });
    return heard.then(
      ([at]) => at,
      () => undefined,
    );
  }
}

/** Runs `measure` with a started gateway, its agent "ada", the probe, and a way to start a flood. */
export async function withRosBench(settings, measure, ddsProfile) {
  const missing = Object.keys(ROS).filter((need) => !ROS[need]);
  if (missing.length > 0) throw new Missing(`needs ${missing.join(" and ")}`);
  for (const [name, value] of Object.entries(rosEnvironment(DOMAIN))) {
    process.env[name] = (name.endsWith("PROFILES_FILE") && ddsProfile) || value;
  }
  mkdirSync(ON_DISK, { recursive: true });
  const gateway = await TestGateway.create({
    parent: ON_DISK,
    settings: { "robot.driver": "ros2", ...settings },
  });
  const children = ["peers/echo-node.mjs", "flooder.mjs"].map((script) =>
    fork(new URL(script, import.meta.url)),
  );
  const flooder = children[1];
  const priority = getPriority();
  let ros;
  // Nothing else would end the gateway if this process crashed.
  process.once("exit", () => gateway.process?.kill());
  try {
    await gateway.addTeam({ ada: {}, loud: {}, stalled: {} });
    await gateway.start();
    const ada = await gateway.connect("ada");
    // The probe must not add its own wait for a core to what it measures.
    raisePriority();
    ros = await RosNode.open({ clock, rosArguments: [], useSimTime: false, name: "probe" });
    const probe = new Probe(ros);
    const sense = () => {
      probe.sendOdometry();
      probe.sendScan("ours");
    };
    /** Asks for a drive, approves it, and resolves with its id once the base moves. */
    const setOff = async (distance) => {
      const senses = setInterval(sense, 20);
      try {
        for (let tries = 0; tries < 100; tries++) {
          const id = await ada.request("drive", { distance, speed: 0.3 });
          const approval = await ada.approvalOf(id).catch(() => sleep(200));
          if (!approval) continue;
          const moving = probe.next("ours motion");
          await gateway.approve(approval);
          if (await moving) return id;
        }
        throw new Error(`the base does not move: ${JSON.stringify(ada.heard.at(-1))}`);
      } finally {
        clearInterval(senses);
      }
    };
    const ask = async (message) => flooder.send(message) && (await once(flooder, "message"))[0];
    /** Floods an agent that has stopped reading. Resolves with a way to count what was sent. */
    const flood = async () => {
      (await gateway.connect("stalled", { keepalive: 0 })).client.stream.unpipe().pause();
      await ask({ credentials: gateway.credentials.loud, url: gateway.mqtt, to: "stalled" });
      return () => ask("count");
    };
    return await measure({ gateway, ada, probe, sense, setOff, flood });
  } finally {
    ros?.close();
    setPriority(priority);
    for (const child of children) child.kill("SIGKILL");
    await gateway.dispose();
  }
}

// The depth process. It takes in clouds and depth images, which are megabytes each, and sends the
// motion process, which forks it, a small view of each. So none of them can hold up a scan.
import { once } from "node:events";
import { framesOf } from "../drivers/ros2/readings.js";
import { listenToDepth } from "../drivers/ros2/ros-depth.js";
import { RosNode } from "../drivers/ros2/ros-node.js";
import { SensorMounts } from "../drivers/ros2/sensor-mounts.js";
import { StampedTopics } from "../drivers/ros2/stamped-topics.js";
import { Transforms } from "../drivers/ros2/transforms.js";
import { ODOMETRY } from "../drivers/ros2/wire-types.js";
import { RobotDescription } from "../drivers/urdf/description.js";
import { systemClock as clock } from "../protocol/clock.js";
import { IDLE_TICK_MS } from "../safety/timing.js";
import type { DepthSetup, FromDepth } from "./depth-link.js";
import { raisePriority } from "./priority.js";

/** Views that may wait for a motion process that does not read. More would only be stale. */
const MOST_UNSENT = 16;
let unsent = 0;

function tell(message: FromDepth): void {
  if (unsent === MOST_UNSENT) return;
  unsent++;
  process.send?.(message, () => unsent--);
}

// A terminal or systemd signals the whole group. The base must be seen until it is at rest.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
let ros: RosNode | undefined;
process.on("disconnect", () => {
  ros?.close();
  process.exit();
});
if (!process.connected) process.exit();

const [{ node, config }] = (await once(process, "message")) as [DepthSetup];
// One step behind the motion process, so that a scan goes first where they share a core.
raisePriority(1);
ros = await RosNode.open({ ...node, clock });
const transforms = new Transforms();
const topics = new StampedTopics(ros, clock);
const mounts = new SensorMounts(transforms, new RobotDescription(ros, config.urdfFile), clock);
let baseFrame: string | undefined;
listenToDepth({ ros, config, topics, mounts, baseFrame: () => baseFrame }, (reading) =>
  tell({ reading }),
);
transforms.listen(ros, clock.monotonic);
const odometry = ros.subscribe(ODOMETRY, config.ros.odometry, "latest", (message) => {
  baseFrame = framesOf(message).base;
  ros?.node.destroySubscription(odometry);
});
setInterval(() => tell({ hints: topics.hints }), IDLE_TICK_MS);
ros.spin();

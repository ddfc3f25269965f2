import { scanTopicOf } from "../../config/lookups.js";
import type { Config } from "../../config/schema.js";
import type { Pose } from "../../geometry/pose.js";
import type { Clock } from "../../protocol/clock.js";
import {
  type GridMap,
  OCCUPIED,
  type Odometry,
  type ScanReading,
  UNKNOWN,
} from "../../protocol/sensors.js";
import { serveSimArm } from "../devices/sim-arm-server.js";
import { serveSimCameras } from "../sim/sim-camera-server.js";
import { SimDriver } from "../sim/sim-driver.js";
import type { Transform } from "./messages.js";
import { RosNode, SIM_NODE_NAME, stampOf } from "./ros-node.js";
import { transformOf } from "./transforms.js";
import { type AnyTwistMessage, twistMessageOf, twistOf } from "./twist-topic.js";

const TF = "tf2_msgs/msg/TFMessage";
const BASE = "base_link";
const BATTERY_EVERY_MS = 1000;

/** The simulated base as a ROS node of its own. Like many real ones, it holds its last command. */
export async function startSimNode(config: Config, rosArguments: string[], clock: Clock) {
  const ros = await RosNode.open({ clock, rosArguments, useSimTime: false, name: SIM_NODE_NAME });
  const simulator = new SimDriver(config, clock);
  const { cmdVel, cmdVelType, mapFrame } = config.ros;
  const header = (frame_id: string) => ({ stamp: stampOf(ros.now()), frame_id });
  const link = (parent: string, child_frame_id: string, transform: Transform) => ({
    header: header(parent),
    child_frame_id,
    transform,
  });

  const tf = ros.publisher(TF, "/tf", "reliable");
  const tfStatic = ros.publisher(TF, "/tf_static", "latched");
  const odom = ros.publisher("nav_msgs/msg/Odometry", config.ros.odometry, "reliable");
  const map = ros.publisher("nav_msgs/msg/OccupancyGrid", config.ros.map, "latched");
  const battery = ros.publisher("sensor_msgs/msg/BatteryState", config.ros.battery, "reliable");
  const lidars = new Map(
    Object.keys(config.base.lidars).map((name) => [
      name,
      ros.publisher("sensor_msgs/msg/LaserScan", scanTopicOf(config.ros, name), "reliable"),
    ]),
  );
  const type = `geometry_msgs/msg/${cmdVelType === "auto" ? "Twist" : cmdVelType}`;
  ros.subscribe<AnyTwistMessage>(type, cmdVel, "reliable", (message) =>
    simulator.publish(twistOf(message)),
  );

  const mounted = new Set<string>();
  let batterySentAt = -Infinity;
  simulator.start({
    battery: (percentage) => {
      if (clock.monotonic() - batterySentAt < BATTERY_EVERY_MS) return;
      batterySentAt = clock.monotonic();
      battery.publish({ header: header(BASE), percentage, present: true });
    },
    localization: ({ odomInMap }) =>
      tf.publish({ transforms: [link(mapFrame, "odom", transformOf(odomInMap))] }),
    odometry: (odometry) => {
      odom.publish({ header: header("odom"), ...odometryFields(odometry) });
      tf.publish({ transforms: [link("odom", BASE, transformOf(odometry.pose))] });
    },
    scan: (scan) => {
      const frame = `${scan.lidar}_lidar`;
      if (!mounted.has(frame))
        tfStatic.publish({ transforms: [link(BASE, frame, transformOf(scan.mount))] });
      mounted.add(frame);
      lidars.get(scan.lidar)?.publish({ header: header(frame), ...scanFields(scan) });
    },
    map: (grid) => map.publish({ header: header(mapFrame), ...gridFields(grid) }),
  });
  serveSimArm(ros, config, clock);
  const stopCameras = serveSimCameras(ros, config.cameras, simulator);
  ros.spin();
  return () => {
    stopCameras();
    simulator.stop();
    ros.close();
  };
}

function poseMessageOf(pose: Pose) {
  const { translation, rotation } = transformOf(pose);
  return { position: translation, orientation: rotation };
}

function odometryFields({ pose, twist }: Odometry) {
  const covariance = new Float64Array(36);
  return {
    child_frame_id: BASE,
    pose: { pose: poseMessageOf(pose), covariance },
    twist: { twist: twistMessageOf(twist), covariance },
  };
}

function scanFields({ angleMin, angleIncrement, rangeMin, rangeMax, ranges }: ScanReading) {
  return {
    angle_min: angleMin,
    angle_max: angleMin + angleIncrement * (ranges.length - 1),
    angle_increment: angleIncrement,
    time_increment: 0,
    scan_time: 0,
    range_min: rangeMin,
    range_max: rangeMax,
    // rclnodejs sends any other kind of array as garbage.
    ranges: Float32Array.from(ranges),
    intensities: new Float32Array(),
  };
}

function gridFields({ resolution, width, height, origin, cells }: GridMap) {
  return {
    info: { map_load_time: stampOf(0), resolution, width, height, origin: poseMessageOf(origin) },
    data: Int8Array.from(cells, (cell) => (cell === UNKNOWN ? -1 : cell === OCCUPIED ? 100 : 0)),
  };
}

// The least that rclnodejs can do: a zero for every scan. It runs at the motion process's priority.
import rcl from "rclnodejs";
import { raisePriority } from "../../dist/motion/priority.js";

raisePriority();
await rcl.init();
const node = new rcl.Node("echo");
const velocity = node.createPublisher("geometry_msgs/msg/Twist", "echo_cmd_vel");
const zero = { linear: { x: 0, y: 0, z: 0 }, angular: { x: 0, y: 0, z: 0 } };
const options = { qos: rcl.QoS.profileSensorData };
node.createSubscription("sensor_msgs/msg/LaserScan", "echo_scan", options, () =>
  velocity.publish(zero),
);
node.spin(10);
process.on("disconnect", () => process.exit());

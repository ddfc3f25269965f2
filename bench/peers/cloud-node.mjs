// A 640 × 480 depth camera, whose clouds are laid out as a RealSense's. It sends one whenever its
// parent asks, of an empty room or with a low box just ahead, and answers with the time of sending.
import { RosNode, stampOf } from "../../dist/drivers/ros2/ros-node.js";
import { raisePriority } from "../../dist/motion/priority.js";
import { systemClock as clock } from "../../dist/protocol/clock.js";
import { depthsOf, FLAT_FLOOR, opticalMount, solid, WALLS } from "../../test/support/depth.js";
import { cloudOf, LAYOUTS } from "../../test/support/depth-wire.js";

const CLOUD = "sensor_msgs/msg/PointCloud2";
const LENS = { width: 640, height: 480, fx: 385, fy: 385, cx: 319.5, cy: 239.5 };
/** What follows the z of each point. */
const PADDING = "UUUUUUUU";
const TILT = 40;
const FURNITURE = [solid(1, 0.6, 2, 1.4, 0.3, 0.33), solid(1.2, -1.2, 1.6, -0.7, 0, 0.4)];
const BOX = solid(0.32, -0.1, 0.45, 0.1, 0, 0.14);

const ros = await RosNode.open({ clock, rosArguments: [], useSimTime: false, name: "camera" });
const points = ros.publisher(CLOUD, "points", "latest");

// The optical frame's rotation: a pitch by TILT, after (-0.5, 0.5, -0.5, 0.5).
const [sin, cos] = [Math.sin, Math.cos].map((of) => of((TILT * Math.PI) / 360) / 2);
const rotation = { x: -cos - sin, y: cos + sin, z: sin - cos, w: cos - sin };
const mount = opticalMount({ tilt: TILT });
const [x, y, z] = mount.position;
const header = (frame_id) => ({ stamp: stampOf(0), frame_id });
const transform = { translation: { x, y, z }, rotation };
ros.publisher("tf2_msgs/msg/TFMessage", "/tf_static", "latched").publish({
  transforms: [{ header: header("base_link"), child_frame_id: "optical", transform }],
});

/** Serialised once, so that the camera costs the box no more than a copy. */
function serialized(things) {
  const depths = depthsOf([...FLAT_FLOOR, ...WALLS, ...things], { mount, lens: LENS });
  const type = ros.rcl.require(CLOUD);
  const cloud = { header: header("optical"), ...cloudOf(depths, LAYOUTS.RealSense, LENS) };
  return ros.rcl.serializeMessage(new type(cloud), type);
}
const clouds = { clear: serialized(FURNITURE), box: serialized([...FURNITURE, BOX]) };

raisePriority();
process.on("message", (which) => {
  const bytes = clouds[which];
  const { sec, nanosec } = stampOf(Date.now());
  bytes.writeInt32LE(sec, 4);
  bytes.writeUInt32LE(nanosec, 8);
  // A camera that sends the very same cloud again counts as frozen, so its first row shimmers.
  const firstDepth = bytes.indexOf(PADDING) - 4;
  for (let point = 0; point < LENS.width; point++) {
    const at = firstDepth + LAYOUTS.RealSense.pointStep * point;
    bytes.writeFloatLE(bytes.readFloatLE(at) + (Math.random() - 0.5) * 1e-4, at);
  }
  const at = clock.monotonic();
  points.publish(bytes);
  process.send({ which, at });
});
process.on("disconnect", () => process.exit());
process.send("ready");

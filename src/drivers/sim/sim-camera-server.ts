import { isCompressed } from "../../config/lookups.js";
import type { Config } from "../../config/schema.js";
import { IMAGE } from "../ros2/camera-types.js";
import { type RosNode, stampOf } from "../ros2/ros-node.js";
import { SimCamera } from "./sim-camera.js";
import type { SimDriver } from "./sim-driver.js";

const FRAME_MS = 100;

/** Publishes the simulated view on each Image topic, while it has a subscriber. Returns its stop. */
export function serveSimCameras(
  ros: RosNode,
  cameras: Config["cameras"],
  simulator: Pick<SimDriver, "world" | "scene">,
): () => void {
  const lens = new SimCamera(simulator.world);
  const publishers = Object.values(cameras)
    .filter((camera) => !isCompressed(camera))
    .map(({ topic }) => ros.publisher(IMAGE.name, topic, "command"));
  const timer = setInterval(() => {
    for (const publisher of publishers.filter(({ subscriptionCount }) => subscriptionCount > 0)) {
      const header = { stamp: stampOf(ros.now()), frame_id: "camera" };
      const { data, isBigEndian, ...layout } = lens.render(simulator.scene());

      publisher.publish({ header, ...layout, is_bigendian: Number(isBigEndian), data });
    }
  }, FRAME_MS);
  return () => clearInterval(timer);
}

// The virtual robot with a depth camera, among things that its lidar and the simulator do not know.
import { jitter, seededRandom } from "../../dist/drivers/sim/random.js";
import { signedDistance } from "../../dist/geometry/polygon.js";
import { toLocal } from "../../dist/geometry/pose.js";
import { ViewMaker } from "../../dist/safety/depth/view-maker.js";
import { depthsOf, opticalMount, raysOf, WALLS } from "./depth.js";
import { configWith, TestRobot } from "./virtual.js";

const FRAME_MS = 100;

export class DepthRobot extends TestRobot {
  /** The least metres that it has kept from `dangers`, each of which is [left, bottom, right, top]. */
  clearance = Infinity;
  isCameraOn = true;
  #lookedAt = -Infinity;
  #random = seededRandom(1);

  static among(solids, dangers, { camera = {}, settings = {}, world } = {}) {
    const config = configWith({
      "robot.driver": "ros2",
      "sim.lidar": {},
      "base.depthSensors": { front: { maxHeight: 0.5, ...camera } },
      "ros.depth": { front: { points: "points" } },
      ...settings,
    });
    const robot = Object.assign(new DepthRobot(config, world), { config, dangers });
    robot.solids = [...solids, ...WALLS];
    robot.maker = new ViewMaker(config.base.depthSensors.front, config.base);
    robot.wait(0.2);
    return robot;
  }

  tick() {
    const command = super.tick();
    if (this.isCameraOn && this.now - this.#lookedAt >= FRAME_MS - 1) this.#look();
    for (const point of this.dangers.flatMap(edgeOf)) {
      const gap = signedDistance(this.config.base.footprint, ...toLocal(this.pose, point));
      this.clearance = Math.min(this.clearance, gap);
    }
    return command;
  }

  #look() {
    this.#lookedAt = this.now;
    // A stereo camera's error grows with the square of the depth, and it loses some pixels.
    const depths = depthsOf(this.solids, { pose: this.pose }).map((depth) =>
      this.#random() < 0.01 ? 0 : depth + 0.012 * jitter(this.#random) * depth ** 2,
    );
    const view = this.maker.make(raysOf(depths), opticalMount());
    this.senses.depth({ sensor: "front", at: this.now, view });
  }
}

function edgeOf([left, bottom, right, top]) {
  return Array.from({ length: 21 }, (_, step) => {
    const [x, y] = [left + ((right - left) * step) / 20, bottom + ((top - bottom) * step) / 20];
    return [
      [x, bottom],
      [x, top],
      [left, y],
      [right, y],
    ];
  }).flat();
}

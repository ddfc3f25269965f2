import type { Config } from "../config/schema.js";
import { listenToDepth } from "../drivers/ros2/ros-depth.js";
import { RosSensors } from "../drivers/ros2/ros-sensors.js";
import { systemClock } from "../protocol/clock.js";
import type { Reading } from "./replay.js";
import type { Survey } from "./survey.js";

/**
 * Records the robot's sensors through the gateway's own driver code, so it sees what the gateway
 * would.
 */
export class Recording {
  readonly sensors: RosSensors;
  readonly readings: Reading[] = [];
  hasMap = false;

  constructor({ ros, description }: Survey, config: Config) {
    const keep = (reading: Omit<Reading, "arrivedAt">) => {
      this.readings.push({ arrivedAt: systemClock.monotonic(), ...reading });
    };
    this.sensors = new RosSensors({ ros, config, description, clock: systemClock });
    this.sensors.start({
      scan: (scan) => keep({ scan }),
      range: (range) => keep({ range }),
      odometry: (odometry) => keep({ odometry }),
      localization: (localization) => keep({ localization }),
      hazard: (input, isActive) => keep({ hazard: { input, isActive } }),
      map: () => {
        this.hasMap = true;
      },
      battery: () => {},
    });
    const { topics, mounts } = this.sensors;
    const baseFrame = () => this.sensors.frames?.base;
    listenToDepth({ ros, config, topics, mounts, baseFrame }, (depth) => keep({ depth }));
  }
}

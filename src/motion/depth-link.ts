import type { Config } from "../config/schema.js";
import type { RosNodeOptions } from "../drivers/ros2/ros-node.js";
import type { DepthReading } from "../protocol/depth.js";
import { Child } from "./child.js";

export interface DepthSetup {
  node: Omit<RosNodeOptions, "clock">;
  config: Pick<Config, "base" | "ros" | "urdfFile">;
}

/** `hints` say why a topic's messages are dropped. They come several times a second. */
export type FromDepth = { reading: DepthReading } | { hints: string[] };

/** Otherwise glibc maps each copy of a cloud afresh, and the page faults cost more than the copy. */
export const KEEP_LARGE_BUFFERS = {
  MALLOC_MMAP_THRESHOLD_: String(32 * 2 ** 20),
  MALLOC_TRIM_THRESHOLD_: String(128 * 2 ** 20),
};

/** The motion process's handle on the depth process. While that is gone, its sensors are silent. */
export class DepthLink {
  hints: string[] = [];
  private readonly child: Child<FromDepth, DepthSetup>;

  constructor(setup: DepthSetup, heard: (reading: DepthReading) => void) {
    this.child = new Child({
      script: "dist/motion/depth-main.js",
      env: KEEP_LARGE_BUFFERS,
      started: () => this.child.send(setup),
      heard: (message) => {
        if ("hints" in message) this.hints = message.hints;
        else heard(message.reading);
      },
      silent: () => {
        this.hints = ["the depth process is silent"];
      },
      exited: (cause) => {
        this.hints = [`the depth process ended (${cause})`];
        console.error(`interlock: ${this.hints[0]}`);
      },
    });
  }

  start(): void {
    this.child.start();
  }
}

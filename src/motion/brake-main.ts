// The brake process. It holds a matched publisher, and stops the robot if the motion process,
// which forks it, falls silent. It never spins its node, so it costs no CPU while it waits.
import { on } from "node:events";
import { RosNode } from "../drivers/ros2/ros-node.js";
import { type BrakeSetup, Stopper, ZERO_EVERY_MS } from "../drivers/ros2/stopper.js";
import { systemClock as clock } from "../protocol/clock.js";
import { HUNG_MS, IDLE_TICK_MS } from "../safety/timing.js";
import type { FromBrake, ToBrake } from "./brake-link.js";
import { raisePriority } from "./priority.js";

/** How long it outlives its parent for a base that does not answer. */
const LAST_ZEROS_MS = 30_000;

class BrakeProcess {
  private until: number | null = null;
  private watchdog: NodeJS.Timeout | undefined;
  private zeros: NodeJS.Timeout | undefined;
  private readonly parent = process.ppid;

  constructor(
    private readonly ros: RosNode,
    private readonly stopper: Stopper,
  ) {
    setInterval(() => {
      stopper.velocity.discover();
      this.report();
    }, IDLE_TICK_MS);
  }

  hear({ until }: ToBrake): void {
    // Once it has acted, only an acknowledgement counts: a later deadline is from a freeze.
    if (this.zeros && until !== null) {
      // The parent is awake, and waits for the base to come to rest.
      this.watchdog?.refresh();
      return;
    }
    clearTimeout(this.watchdog);
    clearInterval(this.zeros);
    this.zeros = undefined;
    this.until = until;
    if (until === null) return;
    this.watchdog = setTimeout(() => this.act(), until - clock.monotonic());
    this.report();
  }

  /** Does nothing unless something may be moving. */
  act(signal?: string): void {
    if (this.until === null) return;
    this.until = null;
    this.stopper.begin();
    this.zeros = setInterval(() => this.stopper.repeat(), ZERO_EVERY_MS);
    this.report(signal);
    // The hub replaces a hung motion process sooner than this, if the hub is still there.
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => {
      if (process.ppid === this.parent) process.kill(this.parent, "SIGKILL");
    }, 2 * HUNG_MS);
  }

  async outliveParent(): Promise<never> {
    this.act();
    if (this.zeros) {
      clearInterval(this.zeros);
      await this.stopper.finish(LAST_ZEROS_MS);
    }
    this.ros.close();
    process.exit();
  }

  private report(signal?: string): void {
    const { type, isMatched } = this.stopper.velocity;
    const message: FromBrake = { until: this.until, matched: isMatched ? type : undefined, signal };
    process.send?.(message, () => {});
  }
}

let brake: BrakeProcess | undefined;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => brake?.act(signal));
process.on("disconnect", () => (brake ? brake.outliveParent() : process.exit()));

if (!process.connected) process.exit();
for await (const [message] of on(process, "message")) {
  if (brake) {
    brake.hear(message as ToBrake);
    continue;
  }
  const { targets, ...options } = message as BrakeSetup;
  raisePriority();
  const ros = await RosNode.open({ ...options, clock });
  brake = new BrakeProcess(ros, new Stopper(ros, targets));
}

import type { HealthCheck } from "../protocol/status.js";
import type { BridgeServices } from "./upstream/services.js";
import type { Uplink } from "./upstream/uplink.js";

/** Makes the robot reachable through the site's broker, if the config names one. */
export class Bridge {
  private uplink: Uplink | undefined;

  constructor(private readonly services: BridgeServices) {}

  get health(): HealthCheck | undefined {
    return this.uplink?.health;
  }

  /** It does not wait for the broker: the robot works without it. */
  async start(): Promise<void> {
    const { upstream } = this.services.config;
    if (!upstream) return;
    const { Uplink } = await import("./upstream/uplink.js");
    this.uplink = new Uplink(this.services, upstream);
  }

  async stop(): Promise<void> {
    await this.uplink?.close();
  }
}

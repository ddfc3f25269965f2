import { randomBytes } from "node:crypto";
import { addCameraTools } from "../agents/vision.js";
import { CameraLink } from "../cameras/camera-link.js";
import { addDeviceTools } from "../gateway/device-tools.js";
import { Gateway } from "../gateway/gateway.js";
import { savedLayout } from "../gateway/site.js";
import { StopSwitch } from "../gateway/stop-switch.js";
import { recordsOn } from "../identity/records.js";
import { Models } from "../inference/models.js";
import { MotionLink } from "../motion/motion-link.js";
import { systemClock as clock } from "../protocol/clock.js";
import { Router } from "../router/router.js";
import { Store } from "../store/store.js";
import type { Context } from "./command.js";
import { openLog } from "./log.js";
import { readRecords } from "./records.js";

/**
 * The gateway's own checks for one command. It has the configured tools and the site's places, a
 * database in memory, and a motion process that is never started, so it can move and change nothing.
 */
export async function withOfflineGateway<T>(
  context: Context,
  use: (gateway: Gateway) => T,
): Promise<Awaited<T>> {
  const configured = await context.config();
  const saved = await readRecords(context.folder, ({ store }) => savedLayout(store));
  const config = {
    ...configured,
    places: { ...saved.places, ...configured.places },
    zones: { ...saved.zones, ...configured.zones },
  };
  const records = recordsOn(new Store(":memory:"), randomBytes(32), clock);
  try {
    const options = { config, clock, log: openLog("silent"), rosArguments: [] };
    const robot = new MotionLink(options);
    const latch = { read: () => ({ stopped: false, by: "" }), write() {} };
    const router = new Router(records, config.limits);
    const gateway = new Gateway(config, router, robot, new StopSwitch(latch, robot, records));
    addDeviceTools(gateway, config);
    const models = new Models({ ...options, folder: context.folder });
    addCameraTools(gateway, new CameraLink({ ...options, robot }), models);
    return await use(gateway);
  } finally {
    await records.store.committed();
    records.store.close();
  }
}

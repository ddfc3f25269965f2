import type { Logger } from "pino";
import { hostExecution } from "./agents/execution.js";
import { Perception } from "./agents/perception.js";
import { Planning } from "./agents/planning.js";
import { addCameraTools } from "./agents/vision.js";
import { Bridge } from "./bus/bridge.js";
import { Broker } from "./bus/broker.js";
import { listenOnNetwork } from "./bus/network.js";
import { StateFeed } from "./bus/state-feed.js";
import { CameraLink } from "./cameras/camera-link.js";
import type { GatewayFolder } from "./config/paths.js";
import type { Config } from "./config/schema.js";
import { addDeviceTools } from "./gateway/device-tools.js";
import { Gateway } from "./gateway/gateway.js";
import { recordIncidents } from "./gateway/record-incidents.js";
import { StopSwitch } from "./gateway/stop-switch.js";
import { HostHealth } from "./health/host-health.js";
import { addEarlierLines } from "./history/earlier-lines.js";
import { controlApp, webApp } from "./http/app.js";
import { listenForCommands } from "./http/control-socket.js";
import type { Services } from "./http/services.js";
import { openRecords } from "./identity/records.js";
import { Models } from "./inference/models.js";
import { MotionLink } from "./motion/motion-link.js";
import type { Clock } from "./protocol/clock.js";
import { Entrance } from "./router/entrance.js";
import { Housekeeping } from "./router/housekeeping.js";
import { OperatorPorts } from "./router/operator-ports.js";
import { Router } from "./router/router.js";
import { lockFolder } from "./store/lock.js";
import { explainDamage } from "./store/open-database.js";
import { StopLatch } from "./store/stop-latch.js";
import { Teamwork } from "./teamwork/teamwork.js";

/** Commands poke the hub after a change. This is for one that was killed before it could. */
const OUTSIDE_CHANGE_MS = 500;

export interface HubOptions {
  folder: GatewayFolder;
  config: Config;
  clock: Clock;
  log: Logger;
  rosArguments: string[];
  /** One that is preloading. By default the hub makes its own. */
  robot?: MotionLink;
}

export interface Hub {
  services: Services;
  urls: { mqtt: string; web: string };
  stop(): Promise<void>;
}

/** Wires the hub together and starts it. What started first stops last. */
export async function startHub(options: HubOptions): Promise<Hub> {
  const undo: (() => unknown)[] = [];
  const stop = async () => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    return { ...(await wire(options, (step) => undo.push(step))), stop };
  } catch (error) {
    await stop();
    throw explainDamage(options.folder.database, error);
  }
}

async function wire(options: HubOptions, onStop: (step: () => unknown) => void) {
  const { folder, config, clock, log } = options;
  onStop(lockFolder(folder.lock));
  const robot = options.robot ?? new MotionLink(options);
  onStop(() => robot.stop());
  const records = openRecords(folder, clock, config.retention.megabytes);
  onStop(() => records.store.close());

  const router = new Router(records, config.limits);
  onStop(() => router.mailboxes.clearAcknowledged());
  router.on("fault", (agent, error) => log.error({ agent, err: error }, "an agent failed"));
  const stopSwitch = new StopSwitch(new StopLatch(folder.stopLatch), robot, records);
  stopSwitch.on("fault", (error) => log.error({ err: error }, "the stop could not be saved"));
  robot.on("stop", () => stopSwitch.latch("ROS"));
  robot.on("release", () =>
    stopSwitch
      .release({ name: "ROS", role: "operator" })
      .catch((error) => log.warn({ err: error })),
  );
  const gateway = new Gateway(config, router, robot, stopSwitch);
  const recorder = recordIncidents({ ...options, gateway });
  const models = new Models({ ...options, store: records.store });
  onStop(() => models.stop());
  const cameras = new CameraLink({ ...options, robot });
  onStop(() => cameras.stop());
  cameras.on("detected", (report) => gateway.detections.hear(report));
  addDeviceTools(gateway, config);
  addCameraTools(gateway, cameras, models);
  gateway.named.requireValid(gateway.toolbox.names());
  const housekeeping = new Housekeeping({
    ...options,
    router,
    others: [gateway.missionLog, gateway.attachments, gateway.history],
  });
  for (const reason of gateway.site.faults())
    log.warn({ reason }, "a saved place or zone is faulty");
  const entrance = new Entrance(router, {
    messagesPerSecond: config.limits.messagesPerSecond,
    stop: (by) => stopSwitch.latch(by),
  });
  onStop(() => entrance.close());
  const perception = new Perception(gateway);
  const planning = new Planning(router, models);
  hostExecution(router);
  const stateFeed = new StateFeed(gateway);
  const operatorPorts = new OperatorPorts(router);
  const core = {
    ...{ folder, config, log, records, router, entrance, gateway },
    ...{ cameras, models, perception, planning, stateFeed, operatorPorts },
  };
  const [teamwork, health, bridge] = [new Teamwork(core), new HostHealth(core), new Bridge(core)];
  health.addSource(() => bridge.health);
  health.addSource(() => records.quarantine.health);
  const services: Services = { ...core, teamwork, health, bridge, urls: { mqtt: "", web: "" } };

  await router.askers.catchUp();
  await robot.start();
  cameras.start();
  models.start();
  await gateway.recover();
  router.recover();
  await teamwork.start();
  onStop(() => teamwork.stop());
  records.store.write(() => records.audit.record("started", "gateway"));
  await records.store.committed();
  await housekeeping.start();
  onStop(() => housekeeping.stop());

  const broker = new Broker(config.robot.id, router, entrance);
  stateFeed.on("state", (state) => broker.publishState(state));
  await broker.start();
  const network = await listenOnNetwork(
    options,
    (socket) => broker.handle(socket),
    webApp(services),
  ).catch(async (error) => {
    // Its heartbeat would keep the process alive.
    await broker.stop();
    throw error;
  });
  onStop(() => network.close());
  Object.assign(services.urls, network.urls);
  onStop(() => broker.stop());
  await bridge.start();
  onStop(() => bridge.stop());
  const control = await listenForCommands(folder, controlApp(services));
  onStop(() => control.close());

  const watch = setInterval(() => records.store.noticeOutsideChanges(), OUTSIDE_CHANGE_MS);
  onStop(() => clearInterval(watch));
  stateFeed.start();
  gateway.start();
  onStop(async () => {
    await gateway.stop();
    await recorder.stop();
    stateFeed.stop();
    // Lets the last answers reach their agents before the connections close.
    await records.store.committed().catch(() => {});
    await new Promise(setImmediate);
  });
  await health.start();
  onStop(() => health.stop());
  addEarlierLines({ records, log: router.log, table: gateway.history.table }).catch((error) =>
    log.warn({ err: error }, "the history lacks some jobs of an earlier version"),
  );
  return { services, urls: network.urls };
}

import type { Logger } from "pino";
import type { Perception } from "../agents/perception.js";
import type { Planning } from "../agents/planning.js";
import type { Bridge } from "../bus/bridge.js";
import type { StateFeed } from "../bus/state-feed.js";
import type { GatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { Gateway } from "../gateway/gateway.js";
import type { HostHealth } from "../health/host-health.js";
import type { Records } from "../identity/records.js";
import type { Models } from "../inference/models.js";
import type { Cameras } from "../protocol/camera.js";
import type { Entrance } from "../router/entrance.js";
import type { OperatorPorts } from "../router/operator-ports.js";
import type { Router } from "../router/router.js";
import type { Teamwork } from "../teamwork/teamwork.js";

/** The parts of a running hub that its HTTP routes reach. */
export interface Services {
  folder: GatewayFolder;
  config: Config;
  log: Logger;
  records: Records;
  router: Router;
  entrance: Entrance;
  gateway: Gateway;
  cameras: Cameras;
  models: Models;
  perception: Perception;
  planning: Planning;
  stateFeed: StateFeed;
  operatorPorts: OperatorPorts;
  teamwork: Teamwork;
  health: HostHealth;
  bridge: Bridge;
  /** Filled in once the ports are open. */
  urls: { mqtt: string; web: string };
}

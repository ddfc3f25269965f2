import type { Logger } from "pino";
import type { GatewayFolder } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import type { Records } from "../../identity/records.js";
import type { Entrance } from "../../router/entrance.js";
import type { Router } from "../../router/router.js";
import type { StateFeed } from "../state-feed.js";

/** What the bridge needs of the hub. */
export interface BridgeServices {
  folder: GatewayFolder;
  config: Pick<Config, "robot" | "upstream">;
  log: Logger;
  records: Records;
  router: Pick<Router, "mailboxes">;
  entrance: Entrance;
  stateFeed: StateFeed;
}

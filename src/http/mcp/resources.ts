import {
  McpError,
  type ReadResourceResult,
  type Resource,
} from "@modelcontextprotocol/sdk/types.js";
import type { Role } from "../../identity/roles.js";
import type { GridMap } from "../../protocol/sensors.js";
import type { Services } from "../services.js";
import { mapPicture, pictureSize } from "./map-picture.js";

/** The code that the protocol gives to an unknown resource. */
const NOT_FOUND = -32_002;

const STATE: Resource = {
  uri: "interlock://state",
  name: "state",
  description: "The robot's pose, whether it moves or is stopped, its health, and who is online.",
  mimeType: "application/json",
};
const MAP: Resource = {
  uri: "interlock://map",
  name: "map",
  description: "The places and zones, in metres, and where the map's picture lies among them.",
  mimeType: "application/json",
};
const PICTURE: Resource = {
  uri: "interlock://map.png",
  name: "map-picture",
  description: "The occupancy map. White is free, black is occupied and grey is unknown.",
  mimeType: "image/png",
};

export class Resources {
  private readonly pictures = new WeakMap<GridMap, Promise<Buffer>>();

  constructor(private readonly services: Pick<Services, "records" | "gateway" | "stateFeed">) {}

  /** Every agent may hear the state. The map shows the surroundings, so it takes `observe`. */
  list(role: Role, session: string): Resource[] {
    const { records, gateway } = this.services;
    const mayObserve =
      records.sessions.admits(session, role.id) && gateway.toolbox.allows("observe", [role]);
    if (!mayObserve) return [STATE];
    return gateway.robot.map ? [STATE, MAP, PICTURE] : [STATE, MAP];
  }

  async read(uri: string, role: Role, session: string): Promise<ReadResourceResult> {
    const { stateFeed, gateway } = this.services;
    const resource = this.list(role, session).find((one) => one.uri === uri);
    if (!resource) throw new McpError(NOT_FOUND, `${role.id} has no resource of that name`);
    const about = { uri, mimeType: resource.mimeType };
    const { map } = gateway.robot;
    if (resource === PICTURE && map) {
      const picture = this.pictures.get(map) ?? mapPicture(map);
      this.pictures.set(map, picture);
      return { contents: [{ ...about, blob: (await picture).toString("base64") }] };
    }
    const value = resource === STATE ? stateFeed.current : this.layout();
    return { contents: [{ ...about, text: JSON.stringify(value) }] };
  }

  private layout() {
    const { config, site, robot } = this.services.gateway;
    const layout = { frame: config.base.frame, places: site.places, zones: site.zones };
    if (!robot.map) return layout;
    const { step, width, height } = pictureSize(robot.map);
    const { origin: bottomLeft, resolution } = robot.map;
    const metresPerPixel = resolution * step;
    return { ...layout, picture: { uri: PICTURE.uri, width, height, metresPerPixel, bottomLeft } };
  }
}

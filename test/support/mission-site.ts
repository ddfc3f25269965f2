import { loadConfig, profileFile } from "../../src/config/load.js";
import type { RoleInput } from "../../src/identity/roles.js";
import { unitGateway } from "./unit-gateway.js";

const rosTool = (name: string, more = {}) => ({
  description: `The ${name}`,
  schema: { properties: { which: { type: "string" } } },
  ros: { service: name, type: "std_srvs/srv/Trigger" },
  ...more,
});

export const SITE = {
  places: { dock: { x: 0, y: 0 }, lab: { x: 2, y: 0 }, store: { x: 0, y: 3 } },
  tools: {
    spray: rosTool("spray"),
    unlock: rosTool("unlock", { risk: "sensitive" }),
    gauge: { description: "The gauge", ros: { read: "gauge", type: "std_msgs/msg/Float64" } },
  },
};

/** A unit gateway with three places and three own tools, all of which every agent may use. */
export function missionSite(settings = {}, team: Record<string, Partial<RoleInput>> = { ada: {} }) {
  const overrides = Object.entries({ ...SITE, ...settings }).map(
    ([key, value]) => `${key}=${JSON.stringify(value)}`,
  );
  const roles = Object.entries(team).map(([id, role]) => [id, { tools: ["*"], ...role }]);
  return unitGateway(Object.fromEntries(roles), loadConfig(profileFile("sim"), overrides));
}

import { builtInTools } from "../config/sections/devices.js";
import { savedLayout } from "../gateway/site.js";
import type { Records } from "../identity/records.js";
import type { RoleInput } from "../identity/roles.js";
import { Refusal } from "../protocol/problem.js";
import type { GatewaySetup } from "../protocol/status.js";
import type { Context } from "./command.js";
import { call } from "./control.js";

const ANSWER_TIMEOUT_MS = 2000;

/** `urls` is undefined where the config must say them. */
export type Setup = Omit<GatewaySetup, "urls"> & Partial<GatewaySetup>;

/**
 * A running gateway may have been started with other settings than its file's, so it is asked. What
 * this command's own `--set` says comes first.
 */
export async function gatewaySetup(context: Context): Promise<Setup> {
  const config = await context.config();
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  const running = await call<GatewaySetup>(context.folder, "/setup", { signal, token: "" }).catch(
    () => undefined,
  );
  const isSet = (keys: RegExp) => context.overrides.some((override) => keys.test(override));
  const builtIn = builtInTools.filter((name) => name !== "arm_move" || config.arm);
  if (Object.keys(config.cameras).length > 0) builtIn.push("snapshot", "look");
  return {
    robot: running && !isSet(/^robot(\.id)?=/) ? running.robot : config.robot.id,
    urls: isSet(/^(mqtt|web|tls)[.=]/) ? undefined : running?.urls,
    // One that is only in the file yet will exist after a restart.
    tools: [...new Set([...builtIn, ...Object.keys(config.tools), ...(running?.tools ?? [])])],
    zones: [...new Set([...Object.keys(config.zones), ...(running?.zones ?? [])])],
  };
}

/** Refuses a role with a tool or a zone that the gateway does not have. */
export function requireKnownNames(
  { tools = [], scope = {} }: Pick<RoleInput, "tools" | "scope">,
  setup: Setup,
  { store }: Pick<Records, "store">,
): void {
  const refuse = (what: string, name: string, known: string[]) => {
    const list = [...new Set(known)].join(", ") || "none";
    return new Refusal("invalid_args", `there is no ${what} "${name}"; the ${what}s are: ${list}`);
  };
  const tool = tools.find((name) => name !== "*" && !setup.tools.includes(name));
  if (tool !== undefined) throw refuse("tool", tool, setup.tools);
  const zones = [...setup.zones, ...Object.keys(savedLayout(store).zones)];
  if (scope.zone !== undefined && !zones.includes(scope.zone))
    throw refuse("zone", scope.zone, zones);
}

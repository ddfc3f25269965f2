import type { Config } from "../config/schema.js";
import type { Gateway } from "./gateway.js";
import { ownTool } from "./own-tool.js";

/** Adds the tools that the config declares, beside the built-in ones. */
export function addDeviceTools({ toolbox }: Gateway, { tools }: Config): void {
  for (const [name, declared] of Object.entries(tools)) toolbox.add(ownTool(name, declared));
}

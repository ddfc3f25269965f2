import type { Config } from "../config/schema.js";
import type { Gateway } from "./gateway.js";

export function addDeviceTools(_gateway: Gateway, _config: Config): void {}

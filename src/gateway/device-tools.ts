import type { Config } from "../config/schema.js";
import { Refusal } from "../protocol/problem.js";
import { armTool } from "./arm-tool.js";
import type { Gateway } from "./gateway.js";
import { ownTool } from "./own-tool.js";

/** Adds the tools that the config declares, beside the built-in ones. */
export function addDeviceTools({ toolbox, devices, robot }: Gateway, { arm, tools }: Config): void {
  for (const [name, declared] of Object.entries(tools)) toolbox.add(ownTool(name, declared));
  if (!arm?.whileDriving) devices.exclude("base", "arm");
  if (!arm) return;
  toolbox.add(armTool(arm, robot));
  devices.addSensorCheck((use) => {
    if (use.devices.includes("arm") && !robot.state?.joints) {
      throw new Refusal("sensor_fault", `the arm's joints are not all fresh on ${arm.jointStates}`);
    }
  });
}

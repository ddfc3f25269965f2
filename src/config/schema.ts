import * as z from "zod";
import { baseSections } from "./sections/base.js";
import { cameraSections } from "./sections/cameras.js";
import { deviceSections } from "./sections/devices.js";
import { hostSections } from "./sections/host.js";
import { hubSections } from "./sections/hub.js";
import { jobSections } from "./sections/jobs.js";
import { missionSections } from "./sections/missions.js";
import { modelSections } from "./sections/model.js";
import { networkSections } from "./sections/network.js";
import { pageSections } from "./sections/page.js";
import { robotSections } from "./sections/robot.js";
import { teamworkSections } from "./sections/teamwork.js";
import { checkSensors } from "./sensor-checks.js";

export const configSchema = z
  .strictObject({
    ...robotSections,
    ...baseSections,
    ...deviceSections,
    ...cameraSections,
    ...networkSections,
    ...pageSections,
    ...teamworkSections,
    ...missionSections,
    ...hostSections,
    ...modelSections,
    ...jobSections,
    ...hubSections,
  })
  .superRefine(checkSensors)
  .superRefine(({ charging, places }, context) => {
    if (!charging || Object.hasOwn(places, charging.place)) return;
    const message = `"${charging.place}" is not one of the config's places`;
    context.addIssue({ code: "custom", path: ["charging", "place"], message });
  })
  .overwrite((config) => {
    // A nearly flat battery allows only a trip home, so the charger must count as home.
    const { homes } = config.base.battery;
    if (config.charging && !homes.includes(config.charging.place)) {
      config.base.battery.homes = [...homes, config.charging.place];
    }
    return config;
  });

export type Config = z.output<typeof configSchema>;

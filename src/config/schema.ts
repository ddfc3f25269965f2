import { z } from "zod";
import { baseSections } from "./sections/base.js";
import { deviceSections } from "./sections/devices.js";
import { hostSections } from "./sections/host.js";
import { hubSections } from "./sections/hub.js";
import { missionSections } from "./sections/missions.js";
import { modelSections } from "./sections/model.js";
import { networkSections } from "./sections/network.js";
import { pageSections } from "./sections/page.js";
import { robotSections } from "./sections/robot.js";
import { teamworkSections } from "./sections/teamwork.js";

export const configSchema = z.strictObject({
  ...robotSections,
  ...baseSections,
  ...deviceSections,
  ...networkSections,
  ...pageSections,
  ...teamworkSections,
  ...missionSections,
  ...hostSections,
  ...modelSections,
  ...hubSections,
});

export type Config = z.output<typeof configSchema>;

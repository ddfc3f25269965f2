import type * as z from "zod";
import type { BaseProfile } from "../protocol/profile.js";
import type { RosConfig } from "./sections/robot.js";

interface Sections {
  robot: { driver: string };
  base: BaseProfile;
  ros: RosConfig;
}

/** Something must show free space, and each depth or range sensor needs its topic. */
export function checkSensors({ robot, base, ros }: Sections, context: z.RefinementCtx): void {
  const refuse = (path: string[], message: string) =>
    context.addIssue({ code: "custom", path, message });
  const hasLidar = Object.keys(base.lidars).length > 0;
  if (!hasLidar && !Object.values(base.depthSensors).some(({ required }) => required)) {
    refuse(["base", "lidars"], "expected at least one lidar, or a depth sensor that is required");
  }
  for (const [sensors, topics] of [
    ["depthSensors", "depth"],
    ["rangeSensors", "ranges"],
  ] as const) {
    for (const name of Object.keys(base[sensors])) {
      const path = ["base", sensors, name];
      if (robot.driver === "sim") refuse(path, "the built-in simulator has only lidars");
      else if (!Object.hasOwn(ros[topics], name)) refuse(path, `ros.${topics} has no topic for it`);
    }
    for (const name of Object.keys(ros[topics])) {
      if (Object.hasOwn(base[sensors], name)) continue;
      refuse(["ros", topics, name], `it is not one of base.${sensors}`);
    }
  }
}

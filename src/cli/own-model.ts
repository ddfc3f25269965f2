import { pino } from "pino";
import type { PlanningContext } from "../agents/planner/planning-context.js";
import { driveTool, goToTool, turnTool } from "../gateway/base-tools.js";
import { observeTool, stopTool } from "../gateway/common-tools.js";
import { Site } from "../gateway/site.js";
import { Models } from "../inference/models.js";
import { systemClock } from "../protocol/clock.js";
import type { Context } from "./command.js";
import { readRecords } from "./records.js";

/** Runs the configured model for one command, apart from any gateway. */
export async function withOwnModel<T>(context: Context, use: (models: Models) => Promise<T>) {
  const { model } = await context.config();
  const models = new Models({
    config: { model: { ...model, parallel: 1 } },
    folder: context.folder,
    clock: systemClock,
    log: pino({ level: "warn", base: null }, process.stderr),
  });
  models.start();
  return use(models).finally(() => models.stop());
}

/** The base's tools and the places, as far as they are known with no gateway running. */
export async function configuredRobot(context: Context): Promise<PlanningContext> {
  const config = await context.config();
  const site = await readRecords(context.folder, (records) => new Site(records, config));
  // These two are only described, and never run.
  const unwired = undefined as never;
  const tools = [
    ...[driveTool(config.base), turnTool(config.base), goToTool(config.base, site)],
    ...[stopTool(unwired), observeTool(unwired)],
  ].filter((tool) => !tool.impossible);
  return {
    tools: tools.map(({ name, description, risk, schema }) => ({
      name,
      description,
      risk,
      schema: schema(),
    })),
    places: site.places,
  };
}

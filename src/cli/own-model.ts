import type { PlanningContext } from "../agents/planner/planning-context.js";
import { COMMON_PREAMBLE } from "../agents/planner/preamble.js";
import { driveTool, goToTool, turnTool } from "../gateway/base-tools.js";
import { observeTool, stopTool } from "../gateway/common-tools.js";
import { addMissionFunctions } from "../gateway/missions/functions.js";
import { Site, zoneAliasesOf } from "../gateway/site.js";
import type { Tool } from "../gateway/tool.js";
import { Toolbox } from "../gateway/toolbox.js";
import { Models } from "../inference/models.js";
import { systemClock } from "../protocol/clock.js";
import type { Context } from "./command.js";
import { openLog } from "./log.js";
import { readRecords } from "./records.js";

/** Runs the configured model for one command, apart from any gateway. */
export async function withOwnModel<T>(context: Context, use: (models: Models) => Promise<T>) {
  const { model } = await context.config();
  const models = new Models({
    config: { model: { ...model, parallel: 1 } },
    folder: context.folder,
    clock: systemClock,
    log: openLog("warn"),
  });
  models.warm = COMMON_PREAMBLE;
  models.start();
  return use(models).finally(() => models.stop());
}

/** The base's tools and the places, as far as they are known with no gateway running. */
export async function configuredRobot(context: Context): Promise<PlanningContext> {
  const config = await context.config();
  const site = await readRecords(context.folder, (records) => new Site(records, config));
  // The tools are only described, and never run.
  const unwired = undefined as never;
  const toolbox = new Toolbox();
  toolbox.add(driveTool(config.base));
  toolbox.add(turnTool(config.base));
  toolbox.add(goToTool(config.base, site));
  toolbox.add(stopTool(unwired));
  toolbox.add(observeTool(unwired));
  addMissionFunctions({ config: { ...config, tools: {} }, toolbox, site } as never);
  const tools = toolbox.names().map((name) => toolbox.get(name) as Tool);
  return {
    tools: tools
      .filter(({ impossible }) => !impossible)
      .map(({ name, description, risk, schema }) => ({
        name,
        description,
        risk,
        schema: schema(),
      })),
    places: site.places,
    zones: Object.keys({ ...site.zones, ...zoneAliasesOf(site.zones) }),
  };
}

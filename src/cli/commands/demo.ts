import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type { Client } from "../../client/index.js";
import { loadConfig } from "../../config/load.js";
import type { Hub } from "../../hub.js";
import { addLoginLink } from "../../identity/logins.js";
import { type Context, contextOf, type Register } from "../command.js";
import { DEMO_MISSION, DEMO_SETTINGS } from "../demo/settings.js";
import { initialize } from "../initialize.js";
import { downloadForDemo } from "../model-download.js";
import { serve } from "../serve.js";

const OPERATOR = { name: "demo", role: "admin" } as const;
const SENSORS_MS = 15_000;
const LINK_MINUTES = 12 * 60;

/** Over ROS the simulator is a node that starts beside this one, and an early goal is refused. */
async function waitForSensors({ services: { gateway } }: Hub): Promise<void> {
  const late = AbortSignal.timeout(SENSORS_MS);
  while (gateway.robot.state?.fault !== null && !late.aborted) await pause(20);
}

function whatToDo({ services: { config, folder } }: Hub): string {
  if (!(DEMO_MISSION in config.missions)) {
    return `Two agents wait for your approval. For the whole demo, with a mission and people, delete
${folder.root} or name a new folder with --dir.`;
  }
  return `Two agents wait for your approval. Approve survey-bot's mission: the robot makes its way
among people, takes three pictures and comes home, in about a minute. Then open the report
from the mission's card. Ctrl-C ends the demo.`;
}

async function runDemo(context: Context): Promise<void> {
  let clients: Client[] = [];
  await serve(context, async (hub) => {
    const { records } = hub.services;
    const { operators } = records;
    const { name } = OPERATOR;
    const token = operators.get(name)
      ? operators.rotate(name, name)
      : operators.add(OPERATOR, name);
    const { startSampleAgents } = await import("../demo/sample-agents.js");
    await waitForSensors(hub);
    clients = await startSampleAgents(hub, OPERATOR);
    const login = hub.urls.web + addLoginLink(records, name, name, LINK_MINUTES);
    await records.store.committed();
    context.print(
      { event: "ready", ...hub.urls, login, token },
      `\nOpen the page:  ${login}\nAgents connect: ${hub.urls.mqtt}\nFor commands:   export INTERLOCK_TOKEN=${token}\n\n${whatToDo(hub)}\n`,
    );
    void downloadForDemo(hub.services);
  });
  await Promise.all(clients.map((client) => client.close()));
}

export const register: Register = (program) => {
  program
    .command("demo")
    .description("run the simulated robot among people, with two sample agents that ask for it")
    .option("--init-only", "make the demo's folder, and do not start")
    .action(async ({ initOnly }: { initOnly?: boolean }, command) => {
      const context = contextOf(command);
      const { folder } = context;
      if (!existsSync(folder.config)) await initialize(folder, "sim", DEMO_SETTINGS);
      if (loadConfig(folder.config).robot.driver !== "sim") {
        throw new Error(`${folder.root} is a real robot's; give the demo another --dir`);
      }
      if (initOnly) context.print({ dir: folder.root }, `The demo's folder is ${folder.root}.`);
      else await runDemo(context);
    });
};

import { LOCAL_USER } from "../identity/operators.js";
import type { Result } from "../protocol/plan.js";
import type { Context } from "./command.js";
import { call, NotRunning } from "./control.js";

/** The final of `mission_check`: from the running gateway, or else from the config alone. */
export async function checkMission(context: Context, body: object): Promise<Result> {
  // A running gateway has its own settings, which --set cannot change.
  if (context.overrides.length > 0) return checkOffline(context, body);
  return call<Result>(context.folder, "/missions/check", { body }).catch((error) => {
    if (!(error instanceof NotRunning)) throw error;
    return checkOffline(context, body);
  });
}

async function checkOffline(context: Context, body: object): Promise<Result> {
  const { withOfflineGateway } = await import("./offline-gateway.js");
  const { askForCheck } = await import("../http/goal.js");
  const { OperatorPorts } = await import("../router/operator-ports.js");
  const final = await withOfflineGateway(context, ({ router }) =>
    askForCheck(new OperatorPorts(router), LOCAL_USER, body),
  );
  if (final.outcome === "succeeded" || final.code !== "unavailable") return final;
  return { ...final, reason: `${final.reason}; or check it with the gateway running` };
}

/** Checks the config's missions and their triggers as the gateway does when it starts. */
export async function checkConfiguredMissions(context: Context) {
  const { withOfflineGateway } = await import("./offline-gateway.js");
  const { readRecords } = await import("./records.js");
  const { requireKnownAgent } = await import("../teamwork/triggers/mission-trigger.js");
  const { runSchedule } = await import("../teamwork/triggers/trigger.js");
  return withOfflineGateway(context, async ({ named, toolbox, config }) => {
    named.requireValid(toolbox.names());
    for (const [name, { trigger }] of Object.entries(config.missions)) {
      if (!trigger) continue;
      await readRecords(context.folder, (records) => requireKnownAgent(name, trigger, records));
      await runSchedule(`missions.${name}.trigger`, trigger);
    }
    return named.describe();
  });
}

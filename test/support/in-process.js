import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { initialize } from "../../dist/cli/initialize.js";
import { loadConfig } from "../../dist/config/load.js";
import { gatewayFolder } from "../../dist/config/paths.js";
import { startHub } from "../../dist/hub.js";
import { systemClock } from "../../dist/protocol/clock.js";
import { agentTopics } from "../../dist/protocol/topics.js";
import { TestAgent } from "./agent.js";
import { asOverrides, BASE_TOOLS, TEST_SETTINGS } from "./gateway.js";

export const OLGA = { name: "olga", role: "admin" };

/**
 * A whole gateway with its hub in the test's own process, for a test that sets the wall clock or
 * looks inside. `team` is `{ id: role }`; all are in the session "ops", and connected over MQTT.
 */
export async function startInProcess(team = { ada: {} }, settings = {}) {
  const folder = gatewayFolder(mkdtempSync(join(tmpdir(), "interlock-")));
  await initialize(folder, "sim", asOverrides({ ...TEST_SETTINGS, ...settings }));
  const clock = { ...systemClock };
  const config = loadConfig(folder.config);
  const hub = await startHub({
    folder,
    config,
    clock,
    log: pino({ level: "silent" }),
    rosArguments: [],
  });
  const agents = {};
  onTestFinished(async () => {
    for (const agent of Object.values(agents)) agent.client.end(true);
    await hub.stop();
    rmSync(folder.root, { recursive: true });
  });
  const { roles, sessions, operators } = hub.services.records;
  operators.add(OLGA, "test");
  sessions.add({ id: "ops", members: Object.keys(team) }, "test");
  for (const [id, role] of Object.entries(team)) {
    const password = roles.addRemote(
      { id, owner: `${id}-owner`, tools: BASE_TOOLS, ...role },
      "test",
    );
    const credentials = {
      id,
      clientId: id,
      username: id,
      password,
      topics: agentTopics("sim", id),
    };
    agents[id] = await new TestAgent(credentials).connect(hub.urls.mqtt);
  }
  const { store } = hub.services.records;
  const audited = (kind) =>
    store
      .sql("SELECT actor, detail FROM audit WHERE kind = ?")
      .all(kind)
      .map(({ actor, detail }) => ({ actor, ...JSON.parse(detail) }));
  return { ...hub.services, clock, audited, ...agents };
}

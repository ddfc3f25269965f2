import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gatewayFolder } from "../dist/config/paths.js";
import { openRecords } from "../dist/identity/records.js";
import { agentTopics } from "../dist/protocol/topics.js";
import { BASE_TOOLS, TestGateway } from "../test/support/gateway.js";

/** Beside the checkout, because the temporary folder may be in memory. */
export const ON_DISK = fileURLToPath(new URL("../.cache/bench", import.meta.url));

/** A gateway with `count` agents, a0 and up, in the session "ops", and no rate limit to speak of. */
export async function gatewayWithAgents(count, settings = {}) {
  mkdirSync(ON_DISK, { recursive: true });
  const gateway = await TestGateway.create({
    parent: ON_DISK,
    settings: { "limits.messagesPerSecond": 1e6, ...settings },
  });
  const { roles, sessions, store } = openRecords(gatewayFolder(gateway.dir));
  const members = Array.from({ length: count }, (_, i) => `a${i}`);
  for (const id of members) {
    const password = roles.addRemote({ id, owner: id, tools: BASE_TOOLS }, "bench");
    gateway.credentials[id] = {
      id,
      clientId: id,
      username: id,
      password,
      topics: agentTopics("sim", id),
    };
  }
  sessions.add({ id: "ops", members }, "bench");
  store.close();
  return gateway;
}

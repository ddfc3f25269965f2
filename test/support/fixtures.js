import { onTestFinished } from "vitest";
import { TestGateway } from "./gateway.js";

/**
 * A running gateway for one test, with `team` added, in the session "ops", and connected. Returns
 * the gateway and each agent by its id.
 */
export async function startTeam(team = { ada: {} }, options = {}) {
  const gateway = await TestGateway.create(options);
  onTestFinished(() => gateway.dispose());
  await gateway.addTeam(team);
  await gateway.start(options.run);
  const agents = {};
  for (const id of Object.keys(team)) agents[id] = await gateway.connect(id);
  return { gateway, ...agents };
}

// An agent in a process of its own, which publishes as fast as it is acknowledged.
import { once } from "node:events";
import { TestAgent } from "../test/support/agent.js";

const IN_FLIGHT = 64;
const LONGEST_MS = 10 * 60_000;

process.on("disconnect", () => process.exit());
setTimeout(() => process.exit(), LONGEST_MS);
const [{ credentials, url, to }] = await once(process, "message");
const agent = await new TestAgent(credentials).connect(url, { reconnectPeriod: 100 });
agent.client.removeAllListeners("message");
let sent = 0;
process.on("message", () => process.send(sent));
for (let lane = 0; lane < IN_FLIGHT; lane++) {
  void (async () => {
    for (; ; sent++) await agent.send({ to, body: { text: "x".repeat(400) } });
  })();
}
process.send(sent);

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type { MqttClient } from "mqtt";
import { loadConfig } from "../../config/load.js";
import type { Hub } from "../../hub.js";
import { addLoginLink } from "../../identity/logins.js";
import { agentTopics } from "../../protocol/topics.js";
import { contextOf, printable, type Register } from "../command.js";
import { initialize } from "../initialize.js";
import { downloadForDemo } from "../model-download.js";
import { serve } from "../serve.js";

const SESSION = "demo";
const OPERATOR = "demo";
const SENSORS_MS = 15_000;
const LINK_MINUTES = 12 * 60;
const SAMPLE_AGENTS = [
  {
    id: "survey-bot",
    owner: "survey team",
    steps: [
      { tool: "go_to", args: { place: "dock" } },
      { tool: "turn", args: { angle: Math.PI / 2 } },
    ],
  },
  { id: "stock-bot", owner: "stock team", steps: [{ tool: "go_to", args: { place: "shelves" } }] },
];

/** A teammate's agent: it connects over MQTT, asks for one thing, and prints what it hears. */
async function runSampleAgent({ services, urls }: Hub, sample: (typeof SAMPLE_AGENTS)[number]) {
  const { roles, sessions, store } = services.records;
  const { id, owner, steps } = sample;
  const tools = ["drive", "turn", "go_to", "observe"];
  const password = roles.get(id)
    ? roles.rotate(id, OPERATOR)
    : roles.addRemote({ id, owner, tools }, OPERATOR);
  if (!sessions.admits(SESSION, id)) sessions.join(SESSION, id, OPERATOR);
  await store.committed();
  const topics = agentTopics(services.config.robot.id, id);
  const { connectAsync } = await import("mqtt");
  const client = await connectAsync(urls.mqtt, { username: id, password, reconnectPeriod: 0 });
  const goal = {
    id: randomUUID(),
    from: id,
    to: "capability:planning",
    session: SESSION,
    status: "final",
    type: "goal",
    body: { steps },
  };
  client.on("message", (_, payload) => {
    const { replyTo, body } = JSON.parse(payload.toString());
    if (replyTo === goal.id)
      console.error(printable(`${id}: ${body.outcome} ${body.reason ?? ""}`));
  });
  await client.subscribeAsync(topics.in, { qos: 1 });
  await client.publishAsync(topics.out, JSON.stringify(goal), { qos: 1 });
  return client;
}

/** Over ROS the simulator is a node that starts beside this one, and an early goal is refused. */
async function waitForSensors({ services: { gateway } }: Hub): Promise<void> {
  const late = AbortSignal.timeout(SENSORS_MS);
  while (gateway.robot.state?.fault !== null && !late.aborted) await pause(20);
}

export const register: Register = (program) => {
  program
    .command("demo")
    .description("run the simulated robot, with two sample agents that ask for it")
    .action(async (_, command) => {
      const context = contextOf(command);
      const { folder } = context;
      if (!existsSync(folder.config)) await initialize(folder, "sim", ["approvals.timeout=1800"]);
      if (loadConfig(folder.config).robot.driver !== "sim") {
        throw new Error(`${folder.root} is a real robot's; give the demo another --dir`);
      }
      const clients: MqttClient[] = [];
      await serve(context, async (hub) => {
        const { records } = hub.services;
        const { operators, sessions } = records;
        const token = operators.get(OPERATOR)
          ? operators.rotate(OPERATOR, OPERATOR)
          : operators.add({ name: OPERATOR, role: "admin" }, OPERATOR);
        if (!sessions.get(SESSION)) sessions.add({ id: SESSION, members: [] }, OPERATOR);
        await waitForSensors(hub);
        for (const sample of SAMPLE_AGENTS) clients.push(await runSampleAgent(hub, sample));
        const login = hub.urls.web + addLoginLink(records, OPERATOR, OPERATOR, LINK_MINUTES);
        await records.store.committed();
        context.print(
          { event: "ready", ...hub.urls, login, token },
          `\nOpen the page:  ${login}\nAgents connect: ${hub.urls.mqtt}\nFor commands:   export INTERLOCK_TOKEN=${token}\n`,
        );
        void downloadForDemo(hub.services);
      });
      for (const client of clients) client.end(true);
    });
};

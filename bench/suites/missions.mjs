// What a mission's executor and checks add to a call, and the hub's longest pause beside missions
// that spin. A call with an effect is stored and synced before it is made, so it is timed apart,
// less the same HTTP request made directly.
import { once } from "node:events";
import { createServer } from "node:http";
import { TestGateway } from "../../test/support/gateway.js";
import { percentile, time } from "../measure.mjs";
import { longestPauses, PROBED_COMMAND } from "../pauses.mjs";

const CALLS = 2000;
const SPINNERS = 16;
const SPINS = {
  "an empty loop": "while (true) {}",
  "a growing text": 'let text = "x"; while (true) text = (text + text).slice(0, 60000);',
  "a sorted list": "const list = []; while (true) { list.push(list.length % 7); list.sort(); }",
  "calls without end": `for (let i = 0; i < ${CALLS}; i++) observe();`,
};

export default async function run() {
  const service = createServer((_, response) => response.end("{}"));
  await once(service.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${service.address().port}/`;
  const tools = { effect: { description: "An effect", risk: "none", http: { url } } };
  const gateway = await TestGateway.create({ settings: { tools } });
  try {
    await gateway.addTeam({ ada: { tools: ["observe", "effect", "go_to"] } });
    gateway.command = PROBED_COMMAND;
    await gateway.start();
    const ada = await gateway.connect("ada");
    const send = async (mission) =>
      ada.final(await ada.send({ type: "tool.request", body: { mission } }));
    const median = async (work) => {
      const samples = [];
      for (let round = 0; round < 7; round++) {
        ada.heard.length = 0;
        samples.push(await time(work));
      }
      return percentile(samples, 0.5);
    };
    const succeed = async (mission) => {
      const { outcome, reason } = await send(mission);
      if (outcome !== "succeeded") throw new Error(reason);
    };
    const perCall = async (tool, calls) =>
      (await median(() => succeed(`for (let i = 0; i < ${calls}; i++) ${tool}();`))) / calls;
    const direct = await median(async () => {
      for (let i = 0; i < 500; i++) await (await fetch(url, { method: "POST" })).text();
    });
    const target = { atMost: 1 };
    const rows = [
      { name: "A call that reads", value: await perCall("observe", CALLS), unit: "ms", target },
      {
        name: "A call with an effect, less the HTTP request",
        value: (await perCall("effect", 500)) - direct / 500,
        unit: "ms",
        target,
      },
      {
        name: "A mission of one call, request to final",
        value: await median(() => succeed("observe();")),
        unit: "ms",
      },
    ];
    for (const [name, source] of Object.entries(SPINS)) {
      await longestPauses(gateway);
      await Promise.all(Array.from({ length: SPINNERS }, () => send(source)));
      const { own: value } = await longestPauses(gateway);
      rows.push({
        name: `Longest pause, ${SPINNERS} missions with ${name}`,
        value,
        unit: "ms",
        target: { atMost: 20 },
      });
    }
    return rows;
  } finally {
    service.close();
    await gateway.dispose();
  }
}

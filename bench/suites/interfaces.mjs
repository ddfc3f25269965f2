// Each interface that an agent or a program calls, against one gateway process with its database on
// disk, over loopback without TLS. Upstream goes through a Mosquitto.
//
// A call is `observe`, one at a time, from the request until its final; over HTTP it is a goal of
// that one step, which passes planning and execution too. A large call carries 200 kB in an argument
// that `observe` does not take: it is parsed, sealed, stored and checked, and then refused. A rate is
// of messages from one agent to another, 256 small or 16 large in flight, until the last has arrived.
// The peer is plain mqtt.js with the same envelopes, so a ratio shows what the interface adds.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../dist/client/index.js";
import { connectMcp } from "../../test/support/mcp.js";
import { Mosquitto } from "../../test/support/mosquitto.js";
import { Missing, percentile, time } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";

const SIZES = [
  { size: "512 B", text: "x".repeat(400), calls: 400, messages: 10_000, inFlight: 256 },
  { size: "200 kB", text: "x".repeat(200_000), calls: 40, messages: 150, inFlight: 16 },
];
const ROUNDS = 3;

/** Each interface has `call(args)`, and some have `send(body)`, which leads to `arrived()`. */
async function openInterfaces(gateway, arrived, onClose) {
  const invite = async (id) => {
    const out = join(gateway.dir, `${id}.json`);
    await gateway.json(["agent", "invite", id, "--out", out]);
    return JSON.parse(readFileSync(out));
  };
  const typed = async (via, ids) => {
    const [sender, receiver] = await Promise.all(
      ids.map(async (id) => connect(await invite(id), { via, onMessage: arrived })),
    );
    onClose(() => Promise.all([sender.close(), receiver.close()]));
    return {
      call: (args) => sender.call("observe", args),
      send: (body) => sender.send({ to: receiver.id, body }),
    };
  };
  const plain = async () => {
    const [sender, receiver] = await Promise.all([gateway.connect("a0"), gateway.connect("a1")]);
    receiver.client.removeAllListeners("message");
    receiver.client.on("message", (_, payload) => JSON.parse(payload).body && arrived());
    return {
      call: (args) => sender.call("observe", args).finally(() => sender.heard.splice(0)),
      send: (body) => sender.send({ to: receiver.id, body }),
    };
  };
  const mcp = await connectMcp(`${gateway.web}/mcp`, gateway.credentials.a6.password);
  onClose(() => mcp.close());
  const http = async (args) => {
    const response = await fetch(`${gateway.web}/api/goals`, {
      method: "POST",
      headers: { authorization: `Bearer ${gateway.token}`, "content-type": "application/json" },
      body: JSON.stringify({ steps: [{ tool: "observe", args }] }),
    });
    return JSON.parse((await response.text()).trim().split("\n").at(-1));
  };
  return {
    "mqtt.js": await plain(),
    "Typed client, direct": await typed("direct", ["a2", "a3"]),
    "Typed client, upstream": await typed("upstream", ["a4", "a5"]),
    MCP: {
      call: async (args) =>
        (await mcp.callTool({ name: "observe", arguments: args })).structuredContent,
    },
    HTTP: { call: http },
  };
}

async function latency({ call }, { text, calls }) {
  const large = text.length > 1000;
  const samples = [];
  for (let i = 0; i < calls; i++) {
    let answer;
    samples.push(await time(async () => (answer = await call(large ? { text } : {}))));
    const asExpected = large ? answer.code === "invalid_args" : answer.outcome === "succeeded";
    if (!asExpected) throw new Error(`a call ended as ${JSON.stringify(answer)}`);
  }
  return percentile(samples, 0.5);
}

async function rate({ send }, { text, messages, inFlight }, arrivals) {
  const elapsed = await time(
    () =>
      new Promise((resolve, reject) => {
        let received = 0;
        arrivals.next = () => {
          if (++received <= messages - inFlight) send(text).catch(reject);
          if (received === messages) resolve();
        };
        for (let i = 0; i < inFlight; i++) send(text).catch(reject);
      }),
  );
  return (messages / elapsed) * 1000;
}

/** The interfaces take turns, so that a slow spell of the machine falls on all of them. */
async function compare(interfaces, what, unit, measure) {
  const samples = interfaces.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, [, calls]] of interfaces.entries()) samples[i].push(await measure(calls));
  }
  const [peer, ...ours] = interfaces.map(([name], i) => ({
    name,
    value: percentile(samples[i], 0.5),
  }));
  return ours.map(({ name, value }) => ({ name: `${name}: ${what}`, value, unit, peer }));
}

export default async function () {
  const broker = await Mosquitto.start().catch(() => {
    throw new Missing("it needs Mosquitto");
  });
  const undo = [() => broker.dispose()];
  try {
    const gateway = await gatewayWithAgents(7, { "upstream.url": broker.url });
    undo.push(() => gateway.dispose());
    await gateway.start();
    const arrivals = {};
    const opened = await openInterfaces(
      gateway,
      () => arrivals.next(),
      (step) => undo.push(step),
    );
    const all = Object.entries(opened);
    const senders = all.filter(([, { send }]) => send);
    const rows = [];
    for (const load of SIZES) {
      const called = load === SIZES[0] ? "a small call" : `a call of ${load.size}`;
      rows.push(
        ...(await compare(all, `${called}, p50`, "ms", (one) => latency(one, load))),
        ...(await compare(senders, `messages of ${load.size}`, "messages/s", (one) =>
          rate(one, load, arrivals),
        )),
      );
    }
    return rows;
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

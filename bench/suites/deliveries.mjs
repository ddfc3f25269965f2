// Three agents queue 15 deliveries in the simulator, among people, under grants. The hub is killed
// once in mid-trip and an operator resumes that delivery; the battery runs low once. A service in
// this process hears of each parcel that is loaded and unloaded.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { TestGateway } from "../../test/support/gateway.js";

const AGENTS = ["ada", "bob", "cy"];
const PLACES = ["home", "packing", "shelves"];
const PRIORITIES = ["high", "normal", "low"];
const KILLED_AT_PARCEL = 4;
const DELIVERY = `go_to({ place: inputs.from });
parcel({ id: inputs.id, event: "loaded" });
go_to({ place: inputs.to });
parcel({ id: inputs.id, event: "unloaded" });`;

const settingsFor = (url) => ({
  tools: {
    parcel: {
      description: "Load or unload a parcel",
      schema: { properties: { id: { type: "integer" }, event: { type: "string" } } },
      http: { url },
    },
  },
  missions: {
    delivery: {
      description: "Carry a parcel",
      source: DELIVERY,
      inputs: { id: { type: "integer" }, from: { type: "string" }, to: { type: "string" } },
    },
  },
  charging: { place: "dock", below: 0.3, until: 0.9 },
  "sim.battery": { start: 0.5, drainPerMetre: 0.006, chargePerSecond: 0.05 },
  "sim.people": [
    {
      route: [
        [1.5, -2.5],
        [1.5, 2.5],
      ],
      speed: 0.8,
    },
    {
      route: [
        [-1, -1.2],
        [4, -1.2],
      ],
      speed: 1,
    },
  ],
});

export default async function run() {
  const heard = [];
  const service = createServer(async (request, response) => {
    heard.push(await json(request));
    response.end("{}");
  });
  await once(service.listen(0, "127.0.0.1"), "listening");
  const settings = settingsFor(`http://127.0.0.1:${service.address().port}/`);
  const gateway = await TestGateway.create({ settings });
  const until = async (holds) => {
    while (!(await holds())) await pause(250);
  };
  try {
    const tools = ["go_to", "parcel"];
    await gateway.addTeam(Object.fromEntries(AGENTS.map((id) => [id, { tools }])));
    await gateway.start();
    const agents = [];
    for (const agent of AGENTS) {
      await gateway.api("/grants", { agent, tools, until: new Date(Date.now() + 7_200_000) });
      agents.push(await gateway.connect(agent));
    }
    await gateway.json(["charging", "on"]);
    const began = performance.now();
    // The first starts at once, and the others queue behind it.
    const parcels = Array.from({ length: 15 }, (_, id) => ({
      id,
      level: id === 0 ? 0 : (id * id + (id >> 2)) % 3,
    }));
    for (const { id, level } of parcels) {
      const inputs = { id, from: PLACES[id % 3], to: PLACES[(id + 1) % 3] };
      const body = { mission: { name: "delivery" }, inputs, queue: true };
      const fields = { priority: PRIORITIES[level], sentAt: new Date().toISOString() };
      await agents[id % 3].send({ type: "tool.request", body, ...fields });
    }

    const loaded = () => heard.filter(({ event }) => event === "loaded").map(({ id }) => id);
    await until(() => loaded().length === KILLED_AT_PARCEL);
    await pause(2000);
    await gateway.kill("SIGKILL");
    await gateway.start();
    const list = () => gateway.json(["mission", "list"]);
    const cutOff = (await list()).find(({ resumable, endedAt }) => resumable && endedAt);
    await gateway.json(["mission", "resume", cutOff.id]);
    await until(async () => (await gateway.api("/queue")).body.length === 0);
    await until(async () => (await list()).every(({ endedAt }) => endedAt));

    const onceEach = parcels.filter(
      ({ id }) =>
        heard
          .filter((one) => one.id === id)
          .map(({ event }) => event)
          .join() === "loaded,unloaded",
    );
    const expected = parcels.toSorted((a, b) => a.level - b.level).map(({ id }) => id);
    const audit = await gateway.json(["audit", "show"]);
    const charges = audit.filter(({ kind, detail }) => kind === "charging.ended" && !detail.code);
    const all = { unit: "of 15", target: { atLeast: 15 } };
    return [
      {
        name: "Deliveries that succeeded",
        value: (await list()).filter(({ state }) => state === "succeeded").length,
        ...all,
      },
      { name: "Loaded and unloaded exactly once", value: onceEach.length, ...all },
      {
        name: "Loaded in the queue's order",
        value: loaded().filter((id, i) => id === expected[i]).length,
        ...all,
      },
      { name: "Trips to the charger", value: charges.length, unit: "", target: { atLeast: 1 } },
      { name: "All of it", value: (performance.now() - began) / 1000, unit: "s" },
    ];
  } finally {
    service.close();
    await gateway.dispose();
  }
}

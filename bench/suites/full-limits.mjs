// The hub's longest pause while ten agents fill every limit, at the default settings. Each phase adds
// to what the earlier ones left, and each agent sends as fast as its rate allows, bursts included.
// Throughout, the robot turns under a grant, and a page is open: its event stream is read, and what
// its panels load is fetched twice a second.
//
// A pause is the gap between two ticks of a 2 ms timer in the hub, disk syncs included. Each phase's
// figure leaves out the time for which the hub waited for a core, as Linux counts it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { longestPauses, PROBED_COMMAND } from "../pauses.mjs";
import { gatewayWithAgents } from "../team.mjs";

const AGENTS = 10;
const RATE = 100;
const TARGET = { atMost: 50 };
const PANELS = ["/tasks", "/bookings", "/conversations", "/audit?agent=a1", "/approvals"];
const HOUR = 3_600_000;
const TOMORROW = Date.now() + 24 * HOUR;

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const text = (bytes) => "word ".repeat(bytes / 5);
const fields = (count, value) => Object.fromEntries(times(count, (i) => [`f${i}`, value]));
const slot = (from, to) => ({
  start: new Date(TOMORROW + from * HOUR).toISOString(),
  end: new Date(TOMORROW + to * HOUR).toISOString(),
});
const to = (service, type, body) => ({ to: service, type, body });
const write = (document, fields) => to("documents", "document.write", { document, fields });
const start = (workflow, input) => to("workflows", "workflow.start", { workflow, input });
const book = (body) => to("bookings", "booking.request", body);

/** For each phase, what the agent with a given number sends. */
const PHASES = {
  "Ties on 250 fields of 40 documents for each pair": (n) =>
    times(40, (i) => write(`tie-${n >> 1}-${i}`, fields(250, `${n} ${text(200)}`))),
  "1,000 documents, of 512 values and 190 kB": (n) =>
    times(90, (i) => write(`big-${n}-${i}`, fields(i < 20 ? 512 : 1, text(300)))),
  "Reading them, and their history": (n) =>
    times(100, (i) =>
      to("documents", i % 2 ? "document.read" : "document.history", { document: `big-${n}-0` }),
    ),
  "50 bookings each, then contests": (n) => [
    ...times(45, (i) => book(slot(10 * i + n, 10 * i + n + 0.5))),
    ...times(20, (i) => {
      const within = times(16, (k) => slot(600 + k, 600.75 + k));
      return book({
        ...slot(10 * i + ((n + 1) % 10), 10 * i + ((n + 1) % 10) + 0.5),
        preferences: { within, prefer: within },
      });
    }),
    ...times(50, () => to("bookings", "booking.list", {})),
  ],
  "Sign-offs of 200 kB, and questions, past the inbox's limit": () => [
    ...times(10, () => start("review", text(200_000))),
    ...times(110, () => to("workflows", "human.ask", { question: text(2000) })),
  ],
  "1,000 open workflows each, and listing them": () => [
    ...times(1000, (i) => start("wait", text(i < 20 ? 200_000 : 1000))),
    ...times(20, () => to("workflows", "workflow.status", {})),
  ],
  "1,000 open negotiations each": (n) =>
    times(1000, (i) =>
      to("negotiation", "negotiation.open", {
        with: `a${(n + 1) % AGENTS}`,
        subject: `subject ${i}`,
        options: times(8, (k) => `option ${k}`),
      }),
    ),
  "256 notes of 60 kB each": () =>
    times(256, (i) => to("context", "note.put", { key: `k${i}`, value: text(60_000) })),
  "Messages, small and of 250 kB, and searching them": (n) => [
    ...times(300, (i) => to(`a${(n + 1) % AGENTS}`, "message", text(i < 20 ? 250_000 : 1000))),
    ...times(50, () => to("context", "session.search", { text: "absent" })),
    ...times(50, () => to("context", "session.context", {})),
  ],
  "100 approvals each, of 50 steps, and watches": () => [
    ...times(50, () => to("perception", "goal", { watch: true })),
    ...times(110, () =>
      to("planning", "goal", { steps: times(50, () => ({ tool: "turn", args: { angle: 0.1 } })) }),
    ),
  ],
};

/** Returns the function that closes it. */
async function openPage(gateway) {
  const closed = new AbortController();
  const options = { headers: { authorization: `Bearer ${gateway.token}` }, signal: closed.signal };
  const read = async (path) => {
    const response = await fetch(`${gateway.web}/api${path}`, options);
    for await (const _ of response.body);
  };
  const poll = async () => {
    for (; ; await sleep(500)) for (const path of PANELS) await read(path);
  };
  for (const reading of [read("/events"), poll()]) reading.catch(() => {});
  return () => closed.abort();
}

/** Turns to and fro. Returns the function that ends it, which resolves with the turns' finals. */
function keepTurning(driver) {
  const finals = [];
  let goesOn = true;
  const turning = (async () => {
    for (let angle = 1; goesOn; angle = -angle) {
      finals.push(await driver.call("turn", { angle }, { sentAt: new Date().toISOString() }));
      await sleep(300);
    }
  })();
  return () => {
    goesOn = false;
    return turning.then(() => finals);
  };
}

async function sendAll(agent, messages) {
  for (let sent = 0; sent < messages.length; sent += RATE) {
    const burst = messages.slice(sent, sent + RATE).map((message) => agent.send(message));
    await Promise.all([...burst, sleep(1000)]);
  }
}

export default async function () {
  const gateway = await gatewayWithAgents(AGENTS + 1, { "limits.messagesPerSecond": RATE });
  const workflows = {};
  const stages = {
    wait: "{ work: { ask: a0, timeout: 3600 } }",
    review: "{ copy: { steps: [{ tool: observe }] }, check: { signOff: anyone } }",
  };
  for (const name of Object.keys(stages)) {
    workflows[name] = { definitionFile: join(gateway.dir, `${name}.yaml`) };
    writeFileSync(workflows[name].definitionFile, `stages: ${stages[name]}`);
  }
  let closePage;
  try {
    gateway.command = PROBED_COMMAND;
    await gateway.start({ settings: { workflows } });
    const agents = await Promise.all(times(AGENTS + 1, (n) => gateway.connect(`a${n}`)));
    const driver = agents.pop();
    for (const { client } of agents) client.removeAllListeners("message");
    const until = new Date(TOMORROW).toISOString();
    await gateway.api("/grants", { agent: driver.id, tools: ["turn"], until });
    closePage = await openPage(gateway);
    await sleep(1000);
    const stopTurning = keepTurning(driver);
    const measured = [];
    const measure = async (name, work) => {
      await longestPauses(gateway);
      await work();
      await sleep(1000);
      measured.push({ name, ...(await longestPauses(gateway)) });
    };
    let finals;
    for (const [name, messagesOf] of Object.entries(PHASES)) {
      // A turn would have the approvals refused as device_busy.
      if (name.includes("approvals")) finals = await stopTurning();
      await measure(name, () => Promise.all(agents.map((one, n) => sendAll(one, messagesOf(n)))));
    }
    const cards = (await gateway.api("/approvals")).body.length;
    await measure("A motion that outdates every card", async () => {
      finals.push(...(await keepTurning(driver)()));
      await sleep(5000);
    });
    await measure("Opening the page again", async () => {
      closePage();
      closePage = await openPage(gateway);
      await sleep(3000);
    });
    await measure("A stop that ends every card", () => gateway.api("/stop", {}));
    const longest = (key) => Math.max(...measured.map((phase) => phase[key]));
    const failed = finals.filter(({ outcome }) => outcome !== "succeeded");
    return [
      ...measured.map(({ name, own }) => ({ name, value: own, unit: "ms", target: TARGET })),
      { name: "Longest pause, on a core", value: longest("onCore"), unit: "ms" },
      {
        name: "Longest pause, waits for a core included",
        value: longest("wall"),
        unit: "ms",
        target: TARGET,
      },
      { name: "Cards that waited", value: cards, unit: "approvals" },
      {
        name: "Items that waited",
        value: (await gateway.api("/inbox")).body.length,
        unit: "items",
      },
      {
        name: `Turns that failed, of ${finals.length}`,
        value: failed.length,
        unit: "turns",
        target: { atMost: 0 },
      },
    ];
  } finally {
    closePage?.();
    await gateway.dispose();
  }
}

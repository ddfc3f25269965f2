import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { TestGateway } from "./support/gateway.js";
import { example } from "./support/manual.js";

const SECRET = "s3cret-for-the-service";
const string = { type: "string" };
const takes = (properties, required = Object.keys(properties)) => ({ properties, required });

let gateway, ada, bob, service, closed, folder, tokens, calls;
const lockerOwners = { 1: "ann", 2: "ben", 3: "nobody" };

/** What the integrator's service does, by the first part of the path. */
const behaviours = {
  lockers(response, id) {
    if (!lockerOwners[id]) response.statusCode = 404;
    response.end(JSON.stringify({ holder: { name: lockerOwners[id] } }));
  },
  hangs() {},
  drops: (response) => response.destroy(),
  redirects: (response) => response.writeHead(307, { location: "/moved" }).end(),
  fails: (response) => response.writeHead(500).end(`bad token ${SECRET}`),
  proxied: (response) => response.writeHead(504).end(),
  floods: (response) => response.write("x".repeat(1_000_000)),
  nests: (response) => response.end("[".repeat(5000) + "]".repeat(5000)),
};

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

function toolsFor(url, closedUrl, tokenFile) {
  const tool = (path, more, http) => ({
    description: "Do it.",
    http: { url: url + path, tokenFile, ...http },
    ...more,
  });
  const lookup = { url: `${url}/lockers/{locker}`, field: "holder.name" };
  const locker = JSON.stringify(parse(example("own-tools")).tools.open_locker)
    .replaceAll("https://lockers.example/{id}/open", `${url}/open/{id}`)
    .replaceAll("https://lockers.example", `${url}/lockers`)
    .replace("lockers.token", tokenFile);
  return {
    open_locker: JSON.parse(locker),
    notify: tool("/notify", { schema: takes({ text: string }) }),
    send: tool("/send", { risk: "sensitive" }),
    pay: tool("/pay", {
      risk: "critical",
      schema: takes({ amount: { type: "number", maximum: 100 }, unit: { default: "EUR" } }, []),
    }),
    leave: tool("/leave", { schema: takes({ who: string }), owner: { argument: "who" } }),
    open: tool("/open/{locker}", { schema: takes({ locker: string }), owner: { lookup } }),
    echo: tool(
      "/echo/{item}?fixed=1",
      { risk: "none", schema: takes({ item: string, note: string, tag: string }, ["item"]) },
      {
        query: { note: "{note}" },
        headers: { "x-tag": "{tag}" },
        body: { item: "{item}", words: "about {item}", note: "{note}" },
      },
    ),
    flaky: tool("/{how}", { risk: "none", schema: takes({ how: string }) }),
    impatient: tool("/{how}", { risk: "none", timeout: 1, schema: takes({ how: string }) }),
    lift: tool("/hangs", { device: "lift", timeout: 60 }),
    down: { description: "Nothing listens.", risk: "none", http: { url: closedUrl } },
  };
}

beforeAll(async () => {
  service = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const [, name, id] = url.split("/");
    if (name !== "lockers") calls.push({ method, url, headers, body: await text(request) });
    service.emit("call");
    (behaviours[name] ?? (() => response.end('{"done":true}')))(response, id);
  });
  // Its port stays taken, so that no other test can listen there, until "down" is called.
  closed = createServer();
  const closedUrl = await listen(closed);
  folder = mkdtempSync(join(tmpdir(), "interlock-tools-"));
  writeFileSync(join(folder, "token"), `\uFEFF${SECRET}\r\n`);
  const tools = toolsFor(await listen(service), closedUrl, join(folder, "token"));
  gateway = await TestGateway.create({ settings: { tools } });
  tokens = { ann: await gateway.addOperator("ann"), ben: await gateway.addOperator("ben") };
  await gateway.addTeam({
    ada: { owner: "ann", tools: Object.keys(tools) },
    bob: { owner: "ben", tools: ["open", "leave"], flags: ["--own-resources-only"] },
  });
  await gateway.start();
  [ada, bob] = [await gateway.connect("ada"), await gateway.connect("bob")];
});

beforeEach(() => {
  calls = [];
});

afterAll(async () => {
  await gateway?.dispose();
  service.closeAllConnections();
  service.close();
  closed.close();
  rmSync(folder, { recursive: true });
});

async function ask(agent, tool, args) {
  const id = await agent.request(tool, args, { sentAt: new Date().toISOString() });
  return { id, approval: await agent.approvalOf(id) };
}

const grant = (tools) =>
  gateway.api("/grants", {
    agent: "ada",
    tools,
    until: new Date(Date.now() + 600_000).toISOString(),
  });

describe("one door, for an integrator's tool", () => {
  test("permission, schema and range come before the service hears anything", async () => {
    expect(await bob.call("pay", { amount: 1 })).toMatchObject({ code: "not_permitted" });
    expect(await ada.call("pay", { amount: "1" })).toMatchObject({ code: "invalid_args" });
    expect(await ada.call("pay", { amount: 1, to: "x" })).toMatchObject({ code: "invalid_args" });
    expect(await ada.call("pay", { amount: 101 })).toMatchObject({ code: "out_of_range" });
    expect(calls).toEqual([]);
  });

  test("with no risk declared it waits for an approval, or runs under a grant", async () => {
    const { id, approval } = await ask(ada, "notify", { text: "hello" });
    expect(calls).toEqual([]);
    await gateway.approve(approval);
    expect(await ada.final(id)).toEqual({
      outcome: "succeeded",
      result: { status: 200, body: { done: true } },
    });
    expect(calls).toMatchObject([
      { method: "POST", body: '{"text":"hello"}', headers: { authorization: `Bearer ${SECRET}` } },
    ]);

    await grant(["notify"]);
    const unattended = await ada.call(
      "notify",
      { text: "x" },
      { sentAt: new Date().toISOString() },
    );
    expect(unattended).toMatchObject({ outcome: "succeeded" });
  });

  test("no grant covers a sensitive tool, alone or in a plan", async () => {
    expect((await grant(["send"])).body).toMatchObject({ code: "not_permitted" });
    await grant(["notify"]);
    const steps = [{ tool: "notify", args: { text: "x" } }, { tool: "send" }];
    const sentAt = new Date().toISOString();
    const id = await ada.send({ type: "tool.request", body: { steps }, sentAt });
    await gateway.api(`/approvals/${await ada.approvalOf(id)}/deny`, {});
    expect(await ada.final(id)).toMatchObject({ outcome: "refused", code: "denied" });
    expect(calls).toEqual([]);
  });

  test("a critical tool needs two different operators, who see its defaults", async () => {
    const { id, approval } = await ask(ada, "pay", { amount: 20 });
    const [card] = (await gateway.api("/approvals")).body;
    expect(card).toMatchObject({
      needed: 2,
      steps: [{ summary: 'Do it (unit: "EUR", amount: 20)' }],
    });
    expect((await gateway.approve(approval)).body).toMatchObject({ approved: false });
    expect((await gateway.approve(approval)).body).toMatchObject({ code: "not_permitted" });
    expect(calls).toEqual([]);
    await gateway.approve(approval, tokens.ann);
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
    expect(calls).toMatchObject([{ body: '{"unit":"EUR","amount":20}' }]);
  });

  test("its device is busy while it runs, and stop ends it", async () => {
    const { id, approval } = await ask(ada, "lift");
    await Promise.all([once(service, "call"), gateway.approve(approval)]);
    expect(await ada.call("lift")).toMatchObject({ code: "device_busy" });
    await ada.call("stop");
    expect(await ada.final(id)).toMatchObject({
      outcome: expect.not.stringMatching("succeeded"),
      reason: expect.stringContaining("stopped by ada"),
    });
    expect(await ada.call("lift")).toMatchObject({ code: "stopped" });
    await gateway.api("/release", {});
  });
});

describe("the owner of what a tool touches", () => {
  test.each([
    ["open", { locker: "2" }],
    ["leave", { who: "ben" }],
    ["open_locker", { id: 2 }],
  ])("alone may approve %s, grant or no grant", async (tool, args) => {
    await grant([tool]);
    const { id, approval } = await ask(ada, tool, args);
    for (const token of [gateway.token, tokens.ann]) {
      expect((await gateway.approve(approval, token)).body).toMatchObject({
        code: "not_permitted",
      });
    }
    expect(calls).toEqual([]);
    await gateway.approve(approval, tokens.ben);
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
    expect(calls).toHaveLength(1);
  });

  test("limits an agent that may touch only its owner's things, through the planner too", async () => {
    const refused = { outcome: "refused", code: "not_permitted" };
    expect(await bob.call("open", { locker: "1" })).toMatchObject(refused);
    expect(await bob.call("leave", { who: "ann" })).toMatchObject(refused);
    const goal = await bob.goal({ steps: [{ tool: "open", args: { locker: "1" } }] });
    expect(await bob.final(goal)).toMatchObject(refused);
    expect(calls).toEqual([]);
    const { id, approval } = await ask(bob, "open", { locker: "2" });
    await gateway.approve(approval, tokens.ben);
    expect(await bob.final(id)).toMatchObject({ outcome: "succeeded" });
  });

  test("must be known, and an operator", async () => {
    expect(await ada.call("open", { locker: "9" })).toMatchObject({ code: "not_found" });
    expect(await ada.call("open", { locker: "3" })).toMatchObject({ code: "not_permitted" });
  });

  test("is looked up again before the effect", async () => {
    lockerOwners[4] = "ann";
    const { id, approval } = await ask(ada, "open", { locker: "4" });
    lockerOwners[4] = "ben";
    await gateway.approve(approval, tokens.ann);
    expect(await ada.final(id)).toMatchObject({ code: "conflict" });
    expect(calls).toEqual([]);
  });
});

describe("an HTTP binding", () => {
  test("keeps arguments as data in the path, the query, a header and the body", async () => {
    const item = 'a/b?c=d#e "{note}" $& 货架';
    const note = "x&fixed=2";
    await ada.call("echo", { item, note, tag: "a: b" });
    const url = new URL(calls[0].url, "http://localhost");
    expect(url.pathname.split("/").map(decodeURIComponent)).toEqual(["", "echo", item]);
    expect([...url.searchParams]).toEqual([
      ["fixed", "1"],
      ["note", note],
    ]);
    expect(calls[0].headers["x-tag"]).toBe("a: b");
    expect(JSON.parse(calls[0].body)).toEqual({ item, words: `about ${item}`, note });
  });

  test("leaves out what is not given", async () => {
    await ada.call("echo", { item: "a" });
    expect(calls).toMatchObject([
      { url: "/echo/a?fixed=1", body: '{"item":"a","words":"about a"}' },
    ]);
    expect(calls[0].headers).not.toHaveProperty("x-tag");
  });

  test.each([
    { item: ".." },
    { item: "" },
    { item: "../pay" },
    { item: "x".repeat(9000) },
    { item: "a", tag: "x\r\nx-admin: 1" },
  ])("refuses an argument that could not stay data (%#)", async (args) => {
    expect(await ada.call("echo", args)).toMatchObject({
      outcome: "refused",
      code: "invalid_args",
    });
    expect(calls).toEqual([]);
  });

  test.each([
    ["hangs", { outcome: "failed", code: "interrupted" }],
    ["drops", { outcome: "failed", code: "interrupted" }],
    ["proxied", { outcome: "failed", code: "interrupted" }],
    ["redirects", { outcome: "failed", code: "tool_failed" }],
    ["fails", { code: "tool_failed", reason: "the service answered 500: bad token [secret]" }],
    ["floods", { outcome: "succeeded", result: { omitted: expect.any(String) } }],
    ["nests", { outcome: "succeeded", result: { body: expect.any(String) } }],
  ])("calls a service that %s once, and says what is known", async (how, final) => {
    const tool = how === "hangs" ? "impatient" : "flaky";
    expect(await ada.call(tool, { how })).toMatchObject(final);
    expect(calls).toHaveLength(1);
    expect(gateway.logs).not.toContain(SECRET);
  });

  test("says that nothing was sent to a service that is down", async () => {
    await once(closed.close(), "close");
    expect(await ada.call("down")).toMatchObject({ outcome: "failed", code: "unavailable" });
  });
});

// The MCP endpoint, through the official SDK's client.
import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { revokeAgent } from "../dist/identity/records.js";
import { LocalRobot } from "./support/fleet.js";
import { OLGA } from "./support/in-process.js";
import { assistantOf } from "./support/mcp.js";

let robot;
beforeAll(async () => {
  robot = await LocalRobot.start();
});
afterAll(() => robot.dispose());

const assistant = (...how) => assistantOf(robot, ...how);
const cards = () => robot.gateway.approvals.list();
async function card() {
  await expect.poll(() => cards().length).toBe(1);
  return cards()[0];
}

test("an assistant sees only its own tools, and gets no other", async () => {
  const ada = await assistant("ada", { tools: ["turn", "observe"] });
  const { tools } = await ada.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual(
    [
      ...["cancel", "describe", "mission_check", "mission_list", "mission_report", "mission_run"],
      ...["observe", "stop", "turn", "wait", "wait_for_request", "request_list", "goal"],
      ...["mail_read", "mail_send", "booking_cancel", "booking_list", "booking_request"],
      ...["document_history", "document_read", "document_write"],
    ].sort(),
  );
  expect(tools.find(({ name }) => name === "turn").inputSchema.required).toEqual(["angle"]);
  expect(await ada.callTool({ name: "drive", arguments: { distance: 1 } })).toMatchObject({
    isError: true,
    structuredContent: { outcome: "refused", code: "not_permitted" },
  });
  expect(await ada.call("turn", { angle: "left" })).toMatchObject({ code: "invalid_args" });
  expect(await ada.call("turn", { angle: 1, speed: 99 })).toMatchObject({ code: "out_of_range" });
  expect((await ada.call("observe")).result.pose.x).toBeCloseTo(0);
  expect(robot.audited("login", "ada")).toEqual([{ via: "mcp" }]);
  expect(robot.audited("tool.refused", "ada")).toHaveLength(3);
  expect(robot.router.mailboxes.waitingFor("ada")).toBe(0);
});

test("a motion waits for its approval, reports progress, and returns when it has ended", async () => {
  const bob = await assistant("bob");
  const said = [];
  const done = bob.call("drive", { distance: 0.1 }, { onprogress: (p) => said.push(p.message) });
  expect(await card()).toMatchObject({ requesters: [{ id: "bob" }] });
  await robot.gateway.approvals.approve(cards()[0].id, OLGA);
  expect(await done).toMatchObject({ outcome: "succeeded" });
  expect([said[0], said.at(-1)]).toEqual([
    expect.stringContaining("approval"),
    "Running step 1 of 1",
  ]);
  expect(robot.gateway.robot.state.pose.x).toBeCloseTo(0.1, 1);
});

test("under a grant it needs no person, and its own stop ends the motion", async () => {
  const cyd = await assistant("cyd");
  const until = new Date(Date.now() + 600_000).toISOString();
  await robot.gateway.grants.add({ agent: "cyd", tools: ["drive"], until }, OLGA);
  const done = cyd.call("drive", { distance: 1.5, speed: 0.1 });
  await expect.poll(() => robot.stateFeed.current.moving).toBe(true);
  expect(await cyd.call("stop")).toMatchObject({ outcome: "succeeded" });
  expect(await done).toMatchObject({ outcome: "cancelled", code: "stopped" });
  await robot.gateway.stopSwitch.release(OLGA);
  await expect.poll(() => robot.stateFeed.current.moving).toBe(false);
});

test.for([
  ["cancels", ({ controller }) => controller.abort()],
  ["goes away", ({ client }) => client.close()],
  ["is revoked", ({ agent }) => revokeAgent(robot.records, agent, "test")],
  ["gets a new password", ({ agent }) => robot.records.roles.rotate(agent, "test")],
])("the card is withdrawn and the call ends when its caller %s", async ([what, leave]) => {
  const agent = what.replaceAll(" ", "-");
  const [client, controller] = [await assistant(agent), new AbortController()];
  const done = client.call("turn", { angle: 1 }, { signal: controller.signal }).catch(() => ({}));
  await card();
  await leave({ agent, client, controller });
  expect((await done).outcome).not.toBe("succeeded");
  await expect.poll(cards).toEqual([]);
});

test("outside its session it can only stop", async () => {
  const eve = await assistant("eve", { session: "elsewhere" }, "?session=ops");
  expect(await eve.call("observe")).toMatchObject({ code: "not_a_member" });
  expect(await eve.call("stop")).toMatchObject({ outcome: "succeeded" });
  expect(robot.gateway.stopSwitch.stopped).toBe(true);
  await robot.gateway.stopSwitch.release(OLGA);
});

test("a client goes on across a restart", async () => {
  const fay = await assistant("fay");
  await robot.restart();
  await expect.poll(() => fay.call("observe")).toMatchObject({ outcome: "succeeded" });
});

test("a long call returns a handle that says what it waits for, and the request goes on", async () => {
  const [hal, other] = [await assistant("hal", {}, "?wait=0.3"), await assistant("other")];
  const first = await hal.callTool({ name: "turn", arguments: { angle: 0.1, queue: null } });
  expect(first).toMatchObject({ isError: false, structuredContent: { outcome: "pending" } });
  const { request } = first.structuredContent;
  const again = () => hal.call("wait_for_request", { request });
  await expect
    .poll(again)
    .toMatchObject({ request, waitingFor: expect.stringMatching(/approval/) });
  expect(await other.call("wait_for_request", { request })).toMatchObject({ code: "not_found" });
  await robot.gateway.approvals.approve((await card()).id, OLGA);
  await expect.poll(again).toEqual({ outcome: "succeeded" });
  expect(await again()).toEqual({ outcome: "succeeded" });
  expect(robot.router.mailboxes.waitingFor("hal")).toBe(0);
  robot.records.sessions.leave("ops", "hal", "test");
  expect(await again()).toMatchObject({ code: "not_a_member" });
});

test("an assistant checks, runs and reads a mission, and its queued call outlasts a restart", async () => {
  const ivy = await assistant("ivy", {}, "?wait=0.3");
  const wait = ({ request }) => ivy.call("wait_for_request", { request });
  const mission = "turn({ angle: 0.1 }); tell({ text: inputs.note }); wait({ seconds: 600 });";
  const inputs = { note: "halfway" };
  await expect
    .poll(() => ivy.call("mission_check", { mission, inputs }))
    .toMatchObject({ result: { limits: { tools: { turn: 1 } } } });
  expect(await ivy.call("mission_run", { mission: "fly()", queue: null })).toMatchObject({
    line: 1,
  });
  const running = await ivy.call("mission_run", { mission, inputs });
  await robot.gateway.approvals.approve((await card()).id, OLGA);
  await expect.poll(() => wait(running)).toMatchObject({ told: ["halfway"] });
  const queued = await ivy.call("turn", { angle: 0.1, queue: true });
  expect(robot.gateway.queue.list()).toMatchObject([{ requesters: ["ivy"] }]);

  await robot.restart();
  await expect.poll(() => wait(running)).toMatchObject({ code: "interrupted" });
  const { result } = await ivy.call("mission_report", { id: (await wait(running)).mission });
  expect(result.calls.map(({ tool }) => tool)).toEqual(["turn", "tell", "wait"]);
  expect(await wait(queued)).toMatchObject({ outcome: "pending" });
  await ivy.call("cancel", { request: queued.request });
  await expect.poll(() => wait(queued)).toMatchObject({ outcome: "cancelled" });
});

test("bad requests are refused, and the endpoint goes on", async () => {
  const { direct } = robot.invite("gus");
  const post = (body, headers) =>
    fetch(direct.mcp, {
      method: "POST",
      body: typeof body === "string" ? body : JSON.stringify(body),
      headers: {
        authorization: `Bearer ${direct.password}`,
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        ...headers,
      },
    });
  const calling = (args) =>
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"turn","arguments":${args}}}`;
  const list = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  expect((await post(list, { authorization: `Bearer ${robot.token}` })).status).toBe(401);
  expect((await post(list, { origin: "https://elsewhere.example" })).status).toBe(403);
  // As a browser sends it from a site whose name has been pointed at this box.
  const rebound = { host: "elsewhere.example", origin: "http://elsewhere.example" };
  const headers = { ...rebound, authorization: `Bearer ${direct.password}` };
  const [response] = await once(request(direct.mcp, { method: "POST", headers }).end(), "response");
  expect(response.resume().statusCode).toBe(403);
  expect((await post("{")).status).toBe(400);
  expect((await post(calling(`{"angle":"${"x".repeat(300_000)}"}`))).status).toBe(413);
  const deep = `{"angle":${"[".repeat(50_000)}${"]".repeat(50_000)}}`;
  expect(await (await post(calling(deep))).text()).toContain("invalid_envelope");
  expect(await (await post(calling('{"angle":1e999}'))).text()).toMatch(/out_of_range/);
  expect(await (await post(list)).text()).toContain('"observe"');
});

test("a granted go_to says what it waits for, until its patience is spent", async () => {
  const zed = await assistant("zed");
  const { gateway } = robot;
  const until = new Date(Date.now() + 600_000).toISOString();
  await gateway.stopSwitch.release(OLGA);
  await gateway.grants.add({ agent: "zed", tools: ["go_to"], until }, OLGA);
  expect(await zed.call("go_to", { place: "dock", avoid: ["dock"] })).toMatchObject({
    outcome: "refused",
    reason: expect.stringContaining('the 1 m around "dock"'),
  });
  const said = [];
  const onprogress = ({ message }) => said.push(message);
  const done = zed.call("go_to", { x: 1.2, y: 0, patience: 2 }, { onprogress });
  await expect.poll(() => said).toContain("Running step 1 of 1");
  await gateway.robot.dropObstacle([1.2, 0], 0.2);
  expect(await done).toMatchObject({ outcome: "failed", code: "blocked" });
  expect(said.at(-1)).toMatch(/^Waiting in step 1 of 1: \w/);
});

// An assistant as a member of a team, and as a client in strict mode.
import { once } from "node:events";
import { createServer } from "node:http";
import { Ajv } from "ajv";
import { PNG } from "pngjs";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { packagePath } from "../dist/config/paths.js";
import { mapPicture } from "../dist/http/mcp/map-picture.js";
import { FREE, OCCUPIED, UNKNOWN } from "../dist/protocol/sensors.js";
import { LocalRobot } from "./support/fleet.js";
import { OLGA } from "./support/in-process.js";
import { assistantOf, connectMcp } from "./support/mcp.js";

const LABEL = {
  description: "Print a label",
  schema: {
    properties: {
      text: { type: "string" },
      shelf: { type: ["string", "null"] },
      size: { type: "string", enum: ["small", "large"] },
    },
  },
};

let robot, printer;
beforeAll(async () => {
  printer = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  await once(printer, "listening");
  const http = { method: "POST", url: `http://127.0.0.1:${printer.address().port}/labels` };
  robot = await LocalRobot.start({ tools: { label: { ...LABEL, http } } });
  robot.writer = robot.invite("writer", { session: "desk" });
  const definitionFile = packagePath("firmware-config/workflows/human-in-the-loop.yaml");
  robot.config.workflows = { note: { definitionFile, cast: { worker: "writer" } } };
  await robot.restart();
  await vi.waitUntil(() => robot.gateway.robot.state?.localized, { timeout: 30_000 });
});
afterAll(() => robot.dispose().finally(() => printer.close()));

const assistant = (...how) => assistantOf(robot, ...how);
const cards = () => robot.gateway.approvals.list();
const resource = async (client, name) =>
  (await client.readResource({ uri: `interlock://${name}` })).contents[0];

/** What the approver is shown for a call, or its refusal. */
async function shown(client, tool, args) {
  const controller = new AbortController();
  let answer;
  client.call(tool, args, { signal: controller.signal }).then(
    (final) => {
      answer = final;
    },
    () => {},
  );
  await expect.poll(() => answer ?? cards()[0]).toBeDefined();
  const outcome = answer ?? JSON.stringify(cards()[0]);
  controller.abort();
  await expect.poll(cards).toEqual([]);
  return outcome;
}

test("every optional argument may be null, and none is without a type", async () => {
  const { tools } = await (await assistant("all", { tools: ["*"] })).listTools();
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const check = ({ properties = {}, required = [], anyOf = [], items, type }, path) => {
    expect(type ?? anyOf[0], path).toBeDefined();
    for (const [key, property] of Object.entries(properties)) {
      expect(required.includes(key) || ajv.validate(property, null), `${path}.${key}`).toBe(true);
      check(property, `${path}.${key}`);
    }
    for (const inner of [...anyOf, ...(items ? [items] : [])]) check(inner, path);
  };
  for (const { name, inputSchema } of tools) check(inputSchema, name);

  const hinted = (hint) => tools.filter((tool) => tool.annotations[hint]).map(({ name }) => name);
  expect(hinted("destructiveHint").sort()).toEqual([
    ...["arm_move", "booking_cancel", "booking_request", "document_write", "drive", "go_to"],
    ...["goal", "label", "mail_send", "mission_run", "turn", "workflow_cancel", "workflow_start"],
  ]);
  const others = tools.filter(({ annotations: is }) => !is.readOnlyHint && !is.destructiveHint);
  expect(others.map(({ name }) => name).sort()).toEqual(["cancel", "mail_read", "stop"]);
});

test("a blank is left out only where it can mean nothing else", async () => {
  const ada = await assistant("strict", { tools: ["*"] });
  const unused = { avoid: [], patience: null, queue: null, priority: "", task: "" };
  const goTo = (args) => shown(ada, "go_to", { ...unused, ...args });
  expect(await goTo({ place: "dock", x: null, y: null, yaw: null })).toContain("Go to dock");
  expect(await goTo({ place: "", x: 0.3, y: 0, yaw: null })).toContain("(0.3 m, 0 m) at up to");
  expect(await goTo({ place: null, x: 0.3, y: 0, yaw: 0, patience: 0 })).toMatch(
    /facing 0°.*waiting up to 0 s/,
  );
  const hint = expect.stringContaining("null");
  expect(await goTo({ place: "dock", x: 0, y: 0 })).toMatchObject({ code: "invalid_args", hint });
  expect(await shown(ada, "drive", { distance: 1, speed: 0 })).toMatchObject({
    code: "out_of_range",
    hint,
  });
  expect(await shown(ada, "drive", { distance: null })).toMatchObject({ code: "invalid_args" });
  const joints = { waist: 0, shoulder: null };
  expect(await shown(ada, "arm_move", { pose: "", joints })).toContain("to waist 0° at");
  expect(await shown(ada, "arm_move", { pose: "raised", joints: { waist: null } })).toContain(
    "to raised",
  );
  expect(await shown(ada, "label", { text: "", shelf: null, size: "" })).toContain(
    JSON.stringify('(text: "", shelf: null)').slice(1, -1),
  );
  expect(await ada.call("workflow_status", { id: 0 })).toMatchObject({ result: [] });
  const run = { mission: "return inputs.n", inputs: '{"n": 0}', words: "" };
  expect(await ada.call("mission_run", run)).toMatchObject({ outcome: "succeeded", result: 0 });
});

test("mail goes both ways, once, and work done for its sender has only their common rights", async () => {
  const ada = await assistant("ada", { session: "post" });
  const bob = await robot.connect(robot.invite("bob", { session: "post", tools: [] }));
  const waiting = ada.call("mail_read", { wait: 40 });
  await expect.poll(() => robot.router.isOnline("ada")).toBe(true);
  const id = await bob.send({ to: "ada", body: "Where are you?" });
  const [message] = (await waiting).result.messages;
  expect(message).toMatchObject({ id, from: "bob", body: "Where are you?" });
  expect(await ada.call("observe", { task: message.task })).toMatchObject({
    code: "not_permitted",
    reason: expect.stringContaining("bob"),
  });
  await ada.call("mail_send", { to: "bob", replyTo: id, text: "", body: '["here"]', type: null });
  await expect.poll(() => bob.heard).toMatchObject([{ from: "ada", replyTo: id, body: ["here"] }]);

  for (let n = 0; n < 25; n++) await bob.send({ to: "ada", body: n });
  expect(await ada.call("describe")).toMatchObject({ unreadMail: 25 });
  const read = async () => (await ada.call("mail_read")).result;
  const first = await read();
  expect([first.messages.length, first.more]).toEqual([20, 5]);
  await expect.poll(() => robot.router.mailboxes.waitingFor("ada")).toBe(5);
  expect((await read()).messages.map(({ body }) => body)).toEqual([20, 21, 22, 23, 24]);

  robot.invite("far", { session: "far" });
  const outside = [{ to: "far" }, { to: "far", session: "far" }];
  for (const to of outside) {
    expect(await ada.call("mail_send", { ...to, text: "hi" })).toMatchObject({
      code: "not_a_member",
    });
  }
  const note = { to: "context", type: "note.put", body: { key: "k", value: 1 } };
  expect(await ada.call("mail_send", note)).toMatchObject({ result: { key: "k" } });
});

test("the answer to a request that is sent as mail comes at once or as mail, and is never lost", async () => {
  const kit = await assistant("kit", { session: "alone" });
  const requests = [
    { to: "planning", type: "goal", body: { text: "go home" } },
    { to: "gateway", type: "tool.request", body: { tool: "places" } },
    { to: "gateway", type: "tool.request", body: { tool: "wait", args: { seconds: 0.01 } } },
  ];
  const finals = [];
  for (const request of requests) {
    const sent = await kit.call("mail_send", request);
    let final = sent.result?.id ? undefined : sent;
    while (!final) {
      const { messages } = (await kit.call("mail_read", { wait: 30 })).result;
      expect(messages).not.toEqual([]);
      final = messages.find(
        (one) => one.status === "final" && one.replyTo === sent.result.id,
      )?.body;
    }
    finals.push(final.code ?? final.outcome);
  }
  expect(finals).toEqual(["model_unavailable", "succeeded", "succeeded"]);
});

test("mail stays when its reader has lost its password", async () => {
  const cy = await assistant("cy", { session: "lost" });
  const dee = await assistant("dee", { session: "lost" });
  const waiting = cy.call("mail_read", { wait: 40 });
  await expect.poll(() => robot.router.isOnline("cy")).toBe(true);
  robot.records.roles.rotate("cy", "test");
  await dee.call("mail_send", { to: "cy", text: "secret" });
  const answer = await waiting;
  expect([answer.code, answer.result]).toEqual(["not_permitted", undefined]);
  expect(robot.router.mailboxes.waitingFor("cy")).toBe(1);
});

test("it shares documents and books the robot, which then holds against others", async () => {
  const [eve, fay] = [await assistant("eve"), await assistant("fay")];
  const write = (args) => eve.call("document_write", { document: "plan", ...args });
  const { result } = await write({ base: null, fields: { a: 0, b: "" } });
  await write({ base: JSON.stringify(result.version), fields: { a: null } });
  expect((await fay.call("document_read", { document: "plan" })).result.value).toEqual({ b: "" });
  const history = await fay.call("document_history", { document: "plan", before: 0 });
  expect(history.result.writes).toHaveLength(2);

  const [start, end] = [0, 600_000].map((ms) => new Date(Date.now() + ms).toISOString());
  const preferences = { within: null, prefer: [] };
  const booked = await eve.call("booking_request", { start, end, resource: "", preferences });
  expect((await fay.call("booking_list")).result).toMatchObject([{ agent: "eve" }]);
  expect(await fay.call("turn", { angle: 1 })).toMatchObject({ code: "device_busy" });
  const { id } = booked.result.booking;
  expect(await fay.call("booking_cancel", { id })).toMatchObject({ code: "not_found" });
  expect(await eve.call("booking_cancel", { id })).toMatchObject({ outcome: "succeeded" });
});

test("a goal goes to the planner, and its stop latches whatever comes with it", async () => {
  const gus = await assistant("gus");
  expect(await gus.call("goal", { text: "go to the dock", queue: null })).toMatchObject({
    code: "model_unavailable",
  });
  expect(await gus.call("goal", { text: "Stop!", priority: 7 })).toEqual({ outcome: "succeeded" });
  expect(robot.gateway.stopSwitch.stopped).toBe(true);
  await robot.gateway.stopSwitch.release(OLGA);
});

test("it lists its own waiting calls, which queue by priority", async () => {
  const [hal, ivy] = [await assistant("hal", {}, "?wait=0.1"), await assistant("ivy")];
  const requests = [];
  for (const priority of ["low", "high"]) {
    requests.push((await hal.call("turn", { angle: 1, queue: true, priority })).request);
  }
  await expect
    .poll(() => robot.gateway.queue.list().map(({ priority }) => priority))
    .toEqual(["high", "low"]);
  expect((await hal.call("request_list")).result.map(({ request }) => request)).toEqual(requests);
  expect((await ivy.call("request_list")).result).toEqual([]);
  for (const request of requests) await hal.call("cancel", { request });
  await expect.poll(async () => (await hal.call("request_list")).result).toEqual([]);
});

test("the state is for every agent, and the map for members that may observe", async () => {
  const [jo, blind] = [await assistant("jo"), await assistant("blind", { tools: ["turn"] })];
  const outside = await assistant("outside", { session: "elsewhere" }, "?session=ops");
  for (const client of [blind, outside]) {
    expect((await client.listResources()).resources.map(({ name }) => name)).toEqual(["state"]);
    await expect(resource(client, "map.png")).rejects.toMatchObject({ code: -32_002 });
  }
  expect(JSON.parse((await resource(blind, "state")).text)).toMatchObject({ robot: "sim" });
  await expect.poll(() => robot.gateway.robot.map).toBeDefined();
  const { places, picture } = JSON.parse((await resource(jo, "map")).text);
  const png = PNG.sync.read(Buffer.from((await resource(jo, "map.png")).blob, "base64"));
  expect([png.width, png.height]).toEqual([picture.width, picture.height]);
  const pixels = (axis) =>
    Math.floor((places.shelves[axis] - picture.bottomLeft[axis]) / picture.metresPerPixel);
  expect(png.data[4 * ((png.height - 1 - pixels("y")) * png.width + pixels("x"))]).toBe(255);
});

test("a large map's picture is upright, and keeps a wall of one cell", async () => {
  const [width, height] = [2050, 6];
  const cells = new Uint8Array(width * height).fill(FREE);
  [cells[1], cells[width * height - 1]] = [OCCUPIED, UNKNOWN];
  const png = PNG.sync.read(await mapPicture({ width, height, cells }));
  expect([png.width, png.height]).toEqual([684, 2]);
  const grey = (x, y) => png.data[4 * (y * png.width + x)];
  expect([grey(0, 1), grey(0, 0), grey(683, 0), grey(683, 1)]).toEqual([0, 255, 160, 255]);
});

test("it starts a workflow, does a stage of it, and has the result after a restart", async () => {
  const { direct } = robot.writer;
  const writer = await connectMcp(direct.mcp, direct.password);
  robot.clients.push(writer);
  const call = async (name, args) =>
    (await writer.callTool({ name, arguments: args })).structuredContent;
  const { request, ...first } = await call("workflow_start", { workflow: "note", input: null });
  expect(first).toMatchObject({ outcome: "pending", unreadMail: 1 });
  await robot.restart();
  const wait = () => call("wait_for_request", { request });
  await expect.poll(wait).toMatchObject({ outcome: "pending" });
  const [ask] = (await call("mail_read")).result.messages;
  expect(ask.type).toBe("workflow.ask");
  await call("mail_send", { to: "workflows", replyTo: ask.id, text: "Done." });
  expect(await wait()).toMatchObject({ outcome: "succeeded", result: "Done." });
});

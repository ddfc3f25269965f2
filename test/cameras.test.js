// The simulated camera, through each interface.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { LocalRobot, MOSQUITTO } from "./support/fleet.js";
import { interlock } from "./support/gateway.js";
import { connectMcp } from "./support/mcp.js";
import {
  LLAMA_SERVER,
  scriptedServer,
  serve,
  startLlamaServer,
  temporaryFolder,
  VISION_MODEL,
} from "./support/model.js";
import { Mosquitto } from "./support/mosquitto.js";
import { describeWith } from "./support/needs.js";
import { cameraProcessOf, colourOf } from "./support/pictures.js";
import { PYTHON, PythonClient } from "./support/python.js";

const EYES = { tools: ["snapshot", "look"] };
const decoded = (url) => Buffer.from(url.split(",")[1], "base64");

async function robotForTest(settings) {
  const robot = await LocalRobot.start(settings);
  onTestFinished(() => robot.dispose());
  return robot;
}

describe("the sim profile's camera", () => {
  let robot, ada;
  const get = (path, token = robot.token) =>
    fetch(`${robot.urls.web}/api${path}`, { headers: { authorization: `Bearer ${token}` } });

  beforeAll(async () => {
    robot = await LocalRobot.start({ "cameras.small": { maxSide: 64 } });
    ada = await robot.connect(robot.invite("ada", EYES));
  });
  afterAll(() => robot.dispose());

  test("needs its own permission, and has no process until a picture is wanted", async () => {
    const blind = await robot.connect(robot.invite("blind", { tools: ["observe"] }));
    expect(await blind.call("snapshot")).toMatchObject({ code: "not_permitted" });
    expect(await ada.call("snapshot", { camera: "rear" })).toMatchObject({
      code: "invalid_args",
      reason: expect.stringContaining("front, small"),
    });
    expect((await blind.call("observe")).result).not.toHaveProperty("detections");
    expect(cameraProcessOf(process.pid)).toBeUndefined();
  });

  test("shows what is there now, with the time and the pose", async () => {
    const asked = Date.now();
    const { result: before } = await ada.call("snapshot");
    expect(before).toMatchObject({ camera: "front", type: "image/jpeg", width: 640, height: 480 });
    expect(before).toMatchObject({ pose: { x: 0, y: 0, yaw: 0 }, localized: true });
    expect(Date.parse(before.at)).toBeGreaterThan(asked - 1000);
    await robot.gateway.robot.dropObstacle([2, 0.8], 0.2);
    const { result: after } = await ada.call("snapshot", { camera: "small" });
    expect(after.width).toBe(64);
    const pictures = [await ada.attachment(before), await ada.attachment(after)];
    expect(pictures[0]).toHaveLength(before.bytes);
    // The obstacle is ahead and to the left.
    expect(await colourOf(pictures[0], 0.25)).not.toBe("red");
    expect(await colourOf(pictures[1], 0.25)).toBe("red");
    expect(await colourOf(pictures[1], 0.75)).not.toBe("red");
  });

  test("snapshots that wait together do not use up the agent's room for missions and waits", async () => {
    const burst = Array.from({ length: 40 }, () => ada.call("snapshot", { camera: "small" }));
    const outcomes = (await Promise.all(burst)).map(({ outcome }) => outcome);
    expect(outcomes).toEqual(Array(40).fill("succeeded"));
  });

  test("its pictures are for the session's members, in that session, and for operators", async () => {
    const { result: picture } = await ada.call("snapshot");
    const peer = await robot.connect(robot.invite("peer", { tools: [] }));
    const stranger = await robot.connect(robot.invite("stranger", { ...EYES, session: "other" }));
    const jpeg = await peer.attachment(picture);
    const refusal = (client, session) => expect(client.attachment(picture, { session })).rejects;
    await refusal(stranger).toMatchObject({ code: "not_found" });
    await refusal(stranger, "ops").toMatchObject({ code: "not_a_member" });
    robot.records.sessions.join("other", "peer", "test");
    await refusal(peer, "other").toMatchObject({ code: "not_found" });
    robot.records.sessions.leave("ops", "peer", "test");
    await refusal(peer, "ops").toMatchObject({ code: "not_a_member" });

    const response = await get(`/attachments/${picture.attachment}`);
    expect(response.headers.get("content-type")).toBe("image/jpeg");
    expect(Buffer.from(await response.arrayBuffer())).toEqual(jpeg);
    expect((await get(`/attachments/${picture.attachment}`, "wrong")).status).toBe(401);
    expect((await get("/attachments/att_0")).status).toBe(404);
  });

  test("an assistant gets image content, of its own session only, and at most eight", async () => {
    const assistant = async (...who) => {
      const { direct } = robot.invite(...who);
      const client = await connectMcp(direct.mcp, direct.password);
      robot.clients.push(client);
      return (name, args = {}) => client.callTool({ name, arguments: args });
    };
    const imagesOf = ({ content }) => content.filter(({ type }) => type === "image");
    const [inside, outside] = [
      await assistant("inside", EYES),
      await assistant("outside", { ...EYES, session: "elsewhere" }),
    ];
    const taken = await inside("snapshot");
    const { attachment } = taken.structuredContent.result;
    const data = (await ada.attachment(attachment)).toString("base64");
    expect(imagesOf(taken)).toEqual([{ type: "image", mimeType: "image/jpeg", data }]);
    expect(imagesOf(await inside("attachment_read", { id: attachment }))).toEqual(imagesOf(taken));
    const named = await outside("mission_run", {
      mission: `return { attachment: "${attachment}" }`,
    });
    expect([named.isError, imagesOf(named)]).toEqual([false, []]);
    const mission = 'for (let i = 0; i < 9; i++) snapshot({ camera: "small" });';
    const many = await inside("mission_run", { mission });
    expect(imagesOf(many)).toHaveLength(8);
    expect(many.content.at(-1).text).toMatch(/^1 more/);
  });

  test("a mission's report has its pictures, in each export, and says which have gone", async () => {
    const source = 'snapshot({ camera: "small" }); return { hall: { picture: snapshot() } };';
    expect((await ada.checkMission(source)).outline[0].text).toMatch(
      /^Take a picture with the camera/,
    );
    const { mission, result, calls } = await ada.mission(source);
    const [gone, id] = calls.map((call) => call.result.attachment);
    robot.records.store.write((tx) => tx.sql("DELETE FROM attachments WHERE id = ?").run(gone));
    const jpeg = await ada.attachment(result.hall.picture);

    const { attachments, ...report } = await (await get(`/missions/${mission}`)).json();
    expect([attachments[gone], decoded(attachments[id])]).toEqual([null, jpeg]);
    expect(await (await get(`/missions/${mission}?pictures=none`)).json()).toEqual(report);
    const markdown = await (await get(`/missions/${mission}?format=markdown`)).text();
    expect(markdown).toMatch(
      /## Pictures\n\ncall 1, .*\n\nIt is no longer kept.\n\n`hall.picture`: call 2/,
    );
    expect(markdown).toContain(`![${id}](${attachments[id]})`);

    const show = async (...flags) =>
      (await interlock(["mission", "show", mission, "--dir", robot.folder.root, ...flags])).stdout;
    const folder = join(temporaryFolder(), "round (2)");
    const [plain, linked] = await Promise.all([show(), show("--pictures", folder)]);
    expect(plain).toBe(markdown);
    expect(readFileSync(decodeURI(/\]\(([^ ()]*)\)/.exec(linked)[1]))).toEqual(jpeg);
  });

  test("a camera process that dies costs one picture, and nothing else", async () => {
    const pid = cameraProcessOf(process.pid);
    process.kill(pid, "SIGSTOP");
    // The hub finds it silent, and kills it.
    expect(await ada.call("snapshot")).toMatchObject({
      code: "sensor_fault",
      reason: 'the camera "front": the camera process ended (SIGKILL)',
    });
    const crowd = await Promise.all([1, 2, 3, 4].map(() => ada.call("snapshot")));
    expect(new Set(crowd.map(({ result }) => result.attachment)).size).toBe(4);
  });
});

describeWith({ ...MOSQUITTO, ...PYTHON }, "an attachment of several envelopes", () => {
  test("reaches both clients, directly and through the site's broker", async () => {
    const broker = await Mosquitto.start();
    onTestFinished(() => broker.dispose());
    const robot = await robotForTest({ "upstream.url": broker.url });
    const data = randomBytes(2 * 128 * 1024 + 1);
    for (const via of ["direct", "upstream"]) {
      const typed = await robot.connect(robot.invite(`typed-${via}`), { via });
      const python = new PythonClient();
      robot.clients.push(python);
      const path = robot.save(robot.invite(`python-${via}`));
      await python.invoke("connect", { path, via, timeout: 60 });
      const file = robot.records.store.write((tx) =>
        robot.gateway.attachments.add(tx, "ada", { session: "ops", type: "image/jpeg", data }),
      );
      for (const client of [typed, python]) {
        expect((await client.attachment(file)).equals(data)).toBe(true);
      }
    }
  });
});

test("an integrator's own snapshot and look keep their names", async () => {
  const url = await serve((_, response) => response.end('"mine"'));
  const own = { description: "Mine", risk: "none", http: { method: "GET", url } };
  const robot = await robotForTest({
    tools: { snapshot: own, look: own },
    "model.agents.perception.openai": { url },
  });
  const ada = await robot.connect(robot.invite("ada", EYES));
  for (const tool of EYES.tools) expect((await ada.call(tool)).result.body).toBe("mine");
});

test("look holds a model to the form that was asked for, and gives no more rights", async () => {
  let says;
  const { openai, requests } = await scriptedServer(() => says);
  const robot = await robotForTest({
    "model.agents": { perception: { openai }, poor: { tokensPerDay: 0 } },
  });
  const ada = await robot.connect(robot.invite("ada", EYES));
  const look = (text, args, client = ada) => {
    says = text;
    return client.call("look", { question: "What?", ...args });
  };
  const { result } = await look('{"answer":"no"}', { expect: "yes_no", choices: [] });
  expect(result.answer).toBe(false);
  const [picture, question] = requests[0].messages.at(-1).content;
  expect(decoded(picture.image_url.url)).toEqual(await ada.attachment(result.picture));
  expect(question.text).toContain("What?");
  expect(requests[0].response_format.json_schema.schema.properties.answer.enum).toEqual([
    "yes",
    "no",
  ]);
  expect((await look('{"answer":2.5}', { expect: "number" })).result.answer).toBe(2.5);
  expect((await look('{"answer":"b"}', { choices: ["a", "b"] })).result.answer).toBe("b");
  for (const [text, args] of [
    ["Yes, it is.", { expect: "yes_no" }],
    ['{"answer":1e999}', { expect: "number" }],
    ['{"answer":"c"}', { choices: ["a", "b"] }],
  ]) {
    expect(await look(text, args)).toMatchObject({ code: "model_unavailable" });
  }
  expect(await look("", { expect: "number", choices: ["1"] })).toMatchObject({
    code: "invalid_args",
  });

  const asker = await robot.connect(robot.invite("asker", { tools: ["look"] }));
  const sign = 'drive({"distance": 1})';
  expect((await look(sign, {}, asker)).result).toEqual({ answer: sign });
  const poor = await robot.connect(robot.invite("poor", EYES));
  expect(await look("", {}, poor)).toMatchObject({ code: "rate_limited" });
});

const NEEDS = { "llama-server": LLAMA_SERVER, INTERLOCK_TEST_VISION_MODEL: VISION_MODEL };
describeWith(NEEDS, "a real vision model", () => {
  test("lets a mission branch on what is in front of the robot", { timeout: 600_000 }, async () => {
    const file = (name) => join(VISION_MODEL, `${name}.gguf`);
    const server = await startLlamaServer(["--model", file("model"), "--mmproj", file("mmproj")]);
    onTestFinished(server.stop);
    const robot = await robotForTest({
      "model.timeout": 300,
      "model.agents.perception.openai": { url: server.url, dialect: "llama.cpp" },
    });
    const ada = await robot.connect(robot.invite("ada", EYES));
    await robot.gateway.robot.dropObstacle([1.5, 0], 0.3);
    // The scene stands still, so the server reads the picture only once.
    const final = await ada.mission(`
      if (!look({ question: "Is there a cylinder in the picture?", expect: "yes_no" }).answer) return;
      const choices = ["green", "blue", "red"];
      return [
        look({ question: "What color is the center of the picture?", choices }).answer,
        look({ question: "How many cylinders are there?", expect: "number" }).answer,
      ];`);
    expect(final).toMatchObject({ result: ["red", 1] });
  });
});

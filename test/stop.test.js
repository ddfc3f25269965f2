// Every way in takes a stop. What counts as one is tested beside src/router/entrance.ts.
import Database from "better-sqlite3";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { LocalRobot } from "./support/fleet.js";
import { OLGA } from "./support/in-process.js";

const VERA = { name: "vera", role: "viewer" };
const SUCCEEDED = { outcome: "succeeded" };

let robot, ada, file, viewerToken;

beforeAll(async () => {
  robot = await LocalRobot.start();
  viewerToken = robot.records.operators.add(VERA, "test");
  file = robot.invite("ada");
  ada = await robot.plain(file);
});
afterAll(() => robot.dispose());
beforeEach(async () => {
  await robot.gateway.stopSwitch.release(OLGA);
  ada.heard.length = 0;
});

async function post(path, token, body) {
  const response = await fetch(new URL(path, robot.urls.web), {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  return response.text();
}

const callStop = (args) =>
  post(
    "/mcp",
    file.direct.password,
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"stop","arguments":${args}}}`,
  );

const WAYS = {
  "MQTT, under a fixed id": async () => {
    expect(await ada.call("stop", {}, { id: "button" })).toEqual(SUCCEEDED);
    return "ada";
  },
  "MQTT, in a broken envelope": async () => {
    expect(await ada.call("stop", {}, { priority: null, session: undefined })).toEqual(SUCCEEDED);
    return "ada";
  },
  "a goal in words, with no model": async () => {
    expect(await ada.final(await ada.goal({ text: "停下！" }))).toEqual(SUCCEEDED);
    return "ada";
  },
  "MCP, with arguments that are no JSON number": async () => {
    expect(await callStop('{"speed":1e999}')).toContain('"outcome":"succeeded"');
    return "ada";
  },
  "the API's goal, from a viewer": async () => {
    expect(JSON.parse(await post("/api/goals", viewerToken, { text: "Stop!" }))).toEqual(SUCCEEDED);
    return "vera";
  },
  "the page's text box": async () => {
    expect(JSON.parse(await post("/api/requests", robot.token, { text: "stop" }))).toHaveProperty(
      "id",
    );
    return "olga";
  },
};

describe.each(Object.entries(WAYS))("Promise 6: by %s", (_, stop) => {
  const latches = async () => {
    const by = await stop();
    expect(robot.gateway.stopSwitch.stoppers).toEqual([by]);
  };

  test("a stop latches", latches);
  test("the same stop latches again after a release", latches);

  test("it latches when the database can neither be read nor written", async () => {
    const { store } = robot.records;
    await store.committed();
    // The fault strikes with a batch open, which then has to be rolled back.
    store.write(() => {});
    const broken = vi.spyOn(store, "prepare").mockImplementation(() => {
      throw new Database.SqliteError("disk I/O error", "SQLITE_IOERR");
    });
    await latches().finally(() => broken.mockRestore());
  });
});

test("Promise 6: each who stops has a row, and whoever releases is told of all, across a restart", async () => {
  const bob = await robot.plain(robot.invite("bob"));
  await post("/api/stop", viewerToken, {});
  for (const _ of [1, 2]) await bob.call("stop");
  await robot.restart();
  expect(robot.audited("stop", "bob")).toHaveLength(1);
  expect(robot.gateway.stopSwitch.refusal.message).toContain("vera and bob");
  const stoppedBy = ["vera", "bob"];
  expect(JSON.parse(await post("/api/release", robot.token, {}))).toEqual({
    stopped: false,
    stoppedBy,
  });
  expect(robot.audited("release", "olga").at(-1)).toEqual({ stoppedBy });
});

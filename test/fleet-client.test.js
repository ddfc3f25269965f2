// Both fleet clients, the commands and the examples of docs/guides/fleet.md, on a real Mosquitto.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { connectFleet } from "../dist/client/index.js";
import { packagePath } from "../dist/config/paths.js";
import { LocalRobot, MOSQUITTO } from "./support/fleet.js";
import { interlock, MAIN } from "./support/gateway.js";
import { OLGA } from "./support/in-process.js";
import { example } from "./support/manual.js";
import { Mosquitto, Wire } from "./support/mosquitto.js";
import { describeWith } from "./support/needs.js";
import { PYTHON, PYTHON_ENV, PythonClient } from "./support/python.js";

/** It waits for an operator's answer, so it runs for just as long as the test wants. */
const QUESTION = 'return ask({ question: "Go on?" });';
/** No grant covers it, so it waits for an approval. */
const TURN = "turn({ angle: 0.05 });";
/** Only a busy machine could make a test wait this long, in seconds. */
const timeout = 60;

/** Each has the typed client's methods, and keeps progress and confirmations in `heard`. */
const CLIENTS = {
  async TypeScript(source) {
    const [fleet, heard] = [await connectFleet(source, { timeout }), []];
    const onProgress = (progress) => heard.push(progress);
    return {
      heard,
      status: async () => fleet.status(),
      mission: (mission, options) => fleet.mission(mission, { ...options, onProgress }),
      stop: (options) =>
        fleet.stop({ ...options, onConfirmed: (confirmed) => heard.push({ confirmed }) }),
      close: () => fleet.close(),
    };
  },
  async Python(source) {
    const python = new PythonClient();
    await python.invoke("connect_fleet", { source, timeout });
    let closing;
    return {
      heard: python.heard,
      status: () => python.invoke("status"),
      mission: (mission, options) => python.invoke("fleet_mission", { mission, ...options }),
      stop: (options) => python.invoke("fleet_stop", options),
      close: () => (closing ??= python.invoke("close").then(() => python.close())),
    };
  },
};

describeWith({ ...MOSQUITTO, ...PYTHON }, "a fleet of two", () => {
  /** `full` has the better battery. Only `low` has `drive`, and knows the attic. */
  let broker, root, folder, full, low;
  const opened = [];

  async function startRobot(id, tools, settings) {
    const wire = await Wire.to(broker.port);
    const robot = await LocalRobot.start({ "robot.id": id, "upstream.url": wire.url, ...settings });
    const file = robot.invite("ada", { tools });
    file.upstream.url = broker.url;
    writeFileSync(join(folder, `${id}.json`), `\uFEFF${JSON.stringify(file)}\r\n`);
    return Object.assign(robot, { wire });
  }

  beforeAll(async () => {
    broker = await Mosquitto.start();
    root = mkdtempSync(join(tmpdir(), "fleet-"));
    folder = join(root, "fleet");
    mkdirSync(folder);
    low = await startRobot("a-low", ["turn", "go_to", "observe", "drive"], {
      "sim.battery.start": 0.6,
      "places.attic": { x: 1, y: 0 },
    });
    full = await startRobot("b-full", ["turn", "go_to", "observe"]);
  });
  afterEach(async () => {
    for (const fleet of opened.splice(0)) await fleet.close();
    for (const robot of [full, low]) {
      // No stop of this test may arrive in the next.
      await expect.poll(() => robot.router.isOnline("ada")).toBe(false);
      robot.wire.mend();
      robot.gateway.stopSwitch.latch("test");
      await expect.poll(() => robot.gateway.jobCount).toBe(0);
      await robot.gateway.stopSwitch.release(OLGA);
      await robot.online();
    }
  });
  afterAll(async () => {
    for (const robot of [full, low]) {
      await robot.dispose();
      robot.wire.dispose();
    }
    await broker.dispose();
    rmSync(root, { recursive: true });
  });

  const first = async (list) => {
    await expect.poll(list).not.toEqual([]);
    return list()[0];
  };
  const cardOn = (robot) => first(() => robot.gateway.approvals.list());
  const questionOn = (robot) => first(() => robot.router.inbox.list());
  const answerOn = async (robot) =>
    robot.router.inbox.answer((await questionOn(robot)).id, { text: "yes" }, OLGA);
  const starts = () =>
    [full, low].map(
      (robot) =>
        robot.audited("tool.started", "ada").filter(({ mission, tool }) => mission && !tool).length,
    );
  const startsSince = (before) => starts().map((count, i) => count - before[i]);

  async function open(language, source = folder) {
    const fleet = await CLIENTS[language](source);
    opened.push(fleet);
    const hears = (news) =>
      expect.poll(() => fleet.heard).toContainEqual(expect.objectContaining(news));
    const sees = (read, value) =>
      expect.poll(async () => (await fleet.status()).map(read)).toEqual(value);
    return { ...fleet, hears, sees };
  }

  describe.for(Object.keys(CLIENTS))("%s", (language) => {
    test("it chooses by battery, queue, tools and places, and says why none will do", async () => {
      const fleet = await open(language);
      const held = fleet.mission(QUESTION);
      await questionOn(full);
      expect(await fleet.mission("return inputs.n;", { inputs: { n: 7 } })).toMatchObject({
        robot: "a-low",
        result: 7,
      });
      await answerOn(full);
      expect(await held).toMatchObject({ robot: "b-full", result: "yes" });

      for (const call of ["drive({ distance: 0.1 })", 'go_to({ place: "attic" })']) {
        await fleet.sees(({ state }) => state.jobs, [0, 0]);
        const final = fleet.mission(`if (observe().battery > 2) ${call};`);
        await low.gateway.approvals.approve((await cardOn(low)).id, OLGA);
        expect(await final).toMatchObject({ robot: "a-low", outcome: "succeeded" });
      }
      expect(await fleet.mission('go_to({ place: "moon" });')).toMatchObject({
        code: "invalid_args",
        reason: expect.stringMatching(/a-low: .*"moon".*b-full: .*"moon"/),
        started: false,
      });
      await expect(fleet.mission("", { robots: ["c"] })).rejects.toMatchObject({
        code: "not_found",
      });
      await expect(fleet.mission("", { id: "" })).rejects.toMatchObject({ code: "invalid_args" });
    });

    test("a robot that is lost before the start loses the mission, and its card goes", async () => {
      const [fleet, before] = [await open(language), starts()];
      const final = fleet.mission(TURN);
      await cardOn(full);
      full.wire.cut();
      await low.gateway.approvals.approve((await cardOn(low)).id, OLGA);
      expect(await final).toMatchObject({ robot: "a-low", outcome: "succeeded" });
      full.wire.mend();
      await expect.poll(() => full.gateway.jobCount).toBe(0);
      expect(startsSince(before)).toEqual([0, 1]);
    });

    test("an operator's no is not taken to another robot", async () => {
      const final = (await open(language)).mission(TURN);
      await full.gateway.approvals.deny((await cardOn(full)).id, OLGA);
      expect(await final).toMatchObject({ robot: "b-full", code: "denied", started: false });
    });

    test("one that is lost after the start keeps it, and the other client gets its final", async () => {
      const [fleet, before, id] = [await open(language), starts(), `订单/${language}`];
      const abandoned = fleet.mission(QUESTION, { id }).catch(({ code }) => code);
      await questionOn(full);
      full.wire.cut();
      await fleet.hears({ robot: "b-full", outcome: "lost" });
      await fleet.close();
      if (language === "TypeScript") expect(await abandoned).toBe("unavailable");
      await answerOn(full);
      full.wire.mend();
      const other = await open(Object.keys(CLIENTS).find((name) => name !== language));
      expect(await other.mission(QUESTION, { id })).toMatchObject({
        robot: "b-full",
        result: "yes",
      });
      expect(await other.mission("return 1;", { id })).toMatchObject({ code: "invalid_envelope" });
      expect(startsSince(before)).toEqual([1, 0]);
    });

    test("a stop passes a bad file, ends what waits, and keeps trying a robot that is cut off", async () => {
      writeFileSync(join(root, "bad.json"), "{");
      const files = ["bad.json", "fleet/a-low.json", "fleet/b-full.json"];
      const fleet = await open(
        language,
        files.map((file) => join(root, file)),
      );
      low.wire.cut();
      await fleet.sees(({ online }) => online, [false, false, true]);
      const waiting = fleet.mission(TURN, { robots: ["a-low"], patience: timeout });
      const running = fleet.mission(QUESTION);
      await questionOn(full);
      const report = await fleet.stop({ timeout: 0 });
      expect(report.unconfirmed.slice(0, 2)).toEqual([
        { robot: "bad.json", reason: expect.stringContaining("bad.json") },
        { robot: "a-low", reason: expect.any(String) },
      ]);
      await fleet.hears({ confirmed: "b-full" });
      expect(await waiting).toMatchObject({ code: "stopped", started: false });
      expect(await running).toMatchObject({ code: "stopped", robot: "b-full" });
      expect([full, low].map(({ gateway }) => gateway.stopSwitch.stopped)).toEqual([true, false]);
      low.wire.mend();
      await fleet.hears({ confirmed: "a-low" });
      expect(low.gateway.stopSwitch.stopped).toBe(true);
      expect((await fleet.stop({ timeout })).confirmed).toEqual(["a-low", "b-full"]);
    });
  });

  test("the examples of docs/guides/fleet.md", async () => {
    const run = async (program, ...args) =>
      (await promisify(execFile)(program, args, { cwd: root, env: PYTHON_ENV })).stdout;
    mkdirSync(join(root, "node_modules"));
    symlinkSync(packagePath("."), join(root, "node_modules/interlock-gateway"));
    writeFileSync(join(root, "agent.mjs"), example("fleet-typescript"));
    writeFileSync(join(root, "look.js"), "return inputs.place;");
    expect(await run(process.execPath, "agent.mjs")).toMatch(/^(a-low|b-full) succeeded/);
    expect(await run("python3", "-c", example("fleet-python"))).toMatch(
      /^(a-low|b-full) succeeded/,
    );
    const shell = `interlock() { "${process.execPath}" "${MAIN}" "$@"; }\n${example("fleet-commands")}`;
    // A busy machine may need longer than the default to show both robots.
    const printed = await run(
      "sh",
      "-ec",
      shell.replace("fleet status", "fleet status --timeout 60"),
    );
    expect(printed).toMatch(/^a-low {2}at rest {2}0 jobs {2}battery \d+%.*\nb-full /);
    expect(printed).toMatch(/Done\.\n"packing"\nIts report, on .*\nStopped: a-low, b-full\n$/);
  });

  test("the commands fail, and name the robot, when one cannot be reached", async () => {
    low.wire.cut();
    const fleet = (...args) => interlock(["fleet", ...args, "--fleet", folder, "--timeout", "0.1"]);
    const [status, stop] = [await fleet("status"), await fleet("stop")];
    expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining("a-low  offline") });
    expect(stop).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("NOT CONFIRMED: a-low"),
    });
    const none = await interlock(["fleet", "stop", "--fleet", join(root, "absent")]);
    expect(none).toMatchObject({ code: 1, stderr: expect.stringContaining("absent is no folder") });
  });
});

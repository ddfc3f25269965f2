// The tutorial's steps on ROS 2, with the simulator's node as the robot.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../dist/client/index.js";
import { approvingAll, lenientTimeouts, TEST_SETTINGS, TestGateway } from "../support/gateway.js";
import { example } from "../support/manual.js";
import { temporaryFolder } from "../support/model.js";
import { describeWith } from "../support/needs.js";
import { ROS, rosEnvironment } from "../support/ros/environment.js";
import { shell, terminal } from "../support/shell.js";

const DOMAIN = 97;
const ON_LOOPBACK = { ...TEST_SETTINGS, "mqtt.host": "127.0.0.1", "web.host": "127.0.0.1" };
/** All of the round's places are here, so that it is short. */
const NEARBY = { x: 0.3, y: 0 };
/** A busy machine can delay the readings of any one look at the robot. */
const PATIENTLY = { timeout: 120_000, interval: 200 };

describeWith(ROS, "the tutorial", () => {
  test("goes from a running robot to a round under a grant", { timeout: 300_000 }, async () => {
    const cwd = temporaryFolder();
    const config = join(cwd, "rover/interlock.yaml");
    const reader = { cwd, env: rosEnvironment(DOMAIN), settings: ON_LOOPBACK };
    const run = (script) => shell(script, reader);
    const gateway = new TestGateway();

    async function start(script, ready, settings) {
      const started = terminal(script, { ...reader, settings: { ...ON_LOOPBACK, ...settings } });
      onTestFinished(() => started.end("SIGKILL"));
      await expect.poll(() => started.printed, PATIENTLY).toMatch(ready);
      return started;
    }

    async function startGateway() {
      const places = { home: NEARBY, shelves: NEARBY, packing: NEARBY };
      // The 02:00 run must not fall into a test that happens to run at that time.
      const never = { "missions.night-round.trigger.schedule": "0 2 29 2 *" };
      const started = await start(example("tutorial-run"), /Page: \S+\n/, {
        places,
        ...never,
        ...lenientTimeouts("scan", "camera"),
      });
      [, gateway.mqtt, gateway.web] = /Agents: (\S+) +Page: (\S+)/.exec(started.printed);
      const status = async () => (await gateway.api("/status")).body;
      await expect.poll(status, PATIENTLY).toMatchObject({ localized: true, fault: null });
      return started;
    }
    const round = () => approvingAll(gateway, run(example("tutorial-round")));

    await start(example("tutorial-stand-in"), "is running");
    writeFileSync(join(cwd, "round.js"), example("round"));
    expect(await run(example("tutorial-propose"))).toContain("watch-only");
    const doctor = () => run(example("tutorial-doctor")).catch(({ message }) => message);
    await expect
      .poll(doctor, PATIENTLY)
      .toMatch(/^(?!.*FAIL).*ok +ros record.*ok +velocity topic/s);
    // A connection file needs a port before there is one. The real address is filled in below.
    const withPorts = { ...reader, settings: { "mqtt.port": 8883, "web.port": 8443 } };
    [gateway.token] = /^\w{32,}$/m.exec(await shell(example("tutorial-people"), withPorts));
    reader.env.INTERLOCK_TOKEN = gateway.token;
    appendFileSync(config, example("tutorial-config"));

    const watching = await startGateway();
    await expect(round()).rejects.toThrow("the gateway is watch-only");
    await watching.end();
    writeFileSync(config, readFileSync(config, "utf8").replace(/^ *watchOnly:.*\n/m, ""));
    await startGateway();
    expect(await round()).toMatch(/^Done.*"shelves".*"attachment".*"skipped": \[\]/s);
    expect((await gateway.api("/status")).body.pose.x).toBeGreaterThan(0.15);

    // Nobody approves this one. It is the request that the trigger makes.
    await run(example("tutorial-grant"));
    const file = JSON.parse(readFileSync(join(cwd, "night-watch.interlock.json")));
    const agent = await connect({ ...file, direct: { ...file.direct, url: gateway.mqtt } });
    onTestFinished(() => agent.close());
    const final = await agent.mission({ name: "night-round" }, { queue: true });
    expect(final, final.reason).toMatchObject({ outcome: "succeeded" });
    expect(await run(example("tutorial-morning"))).toMatch(/night-round.*night-watch.*grant/s);
  });
});

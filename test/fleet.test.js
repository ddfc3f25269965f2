import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { LocalRobot, MOSQUITTO } from "./support/fleet.js";
import { Mosquitto, Wire } from "./support/mosquitto.js";
import { describeWith } from "./support/needs.js";

const [ROBOTS, AGENTS_EACH] = [10, 10];
/** The pace of one agent's traffic, which leaves the machine time for ten robots. */
const PAUSE_MS = 150;
const upTo = (count) => [...Array(count).keys()];

describeWith(MOSQUITTO, "a fleet on one Mosquitto", () => {
  test("10 gateways and 100 agents lose nothing and do nothing twice", {
    timeout: 400_000,
  }, async () => {
    const broker = await Mosquitto.start();
    const wire = await Wire.to(broker.port);
    const robots = [];
    onTestFinished(async () => {
      await Promise.all(robots.map((robot) => robot.dispose()));
      wire.dispose();
      await broker.dispose();
    });
    const agents = [];
    for (const r of upTo(ROBOTS)) {
      const robot = await LocalRobot.start({ "robot.id": `robot-${r}`, "upstream.url": wire.url });
      robots.push(robot);
      const clients = await Promise.all(
        upTo(AGENTS_EACH).map((a) => {
          const file = robot.invite(`agent-${a}`);
          // Only the robots are behind the wire.
          return robot.connect({ ...file, upstream: { ...file.upstream, url: broker.url } });
        }),
      );
      for (const [a, client] of clients.entries()) {
        agents.push({ robot, client, next: clients[(a + 1) % AGENTS_EACH], sent: [], asked: [] });
      }
    }
    expect(await agents[0].client.robots()).toEqual(
      upTo(ROBOTS).map((r) => ({ id: `robot-${r}`, online: true })),
    );

    let talking = true;
    /** Each fault strikes from inside a round, so that it has messages in flight. */
    let strike;
    const traffic = agents.map(async ({ client, next, sent, asked }) => {
      while (talking) {
        const id = `ask-${asked.length}`;
        const round = Promise.all([
          ...upTo(3).map((n) => client.send({ to: next.id, body: sent.length + n })),
          client.call("describe", {}, { id }),
        ]);
        setImmediate(() => strike?.());
        const answers = await round;
        expect(answers.pop().outcome).toBe("succeeded");
        sent.push(...answers);
        asked.push(id);
        await delay(PAUSE_MS);
      }
    });
    const patiently = (read) => expect.poll(read, { timeout: 120_000 });
    const allGoOn = () => {
      const before = agents.map(({ asked }) => asked.length);
      return patiently(() => agents.every(({ asked }, i) => asked.length > before[i] + 1)).toBe(
        true,
      );
    };
    const midTraffic = async (fault) => {
      await new Promise((resolve) => {
        strike = () => {
          strike = undefined;
          resolve(fault());
        };
      });
      await patiently(() => robots.some(({ bridge }) => bridge.health.ok)).toBe(false);
    };

    await allGoOn();
    await midTraffic(() => broker.kill());
    await broker.run();
    await allGoOn();
    await midTraffic(() => wire.cut());
    await patiently(async () => (await agents[0].client.robots()).some((r) => r.online)).toBe(
      false,
    );
    wire.mend();
    await allGoOn();
    talking = false;
    await Promise.all(traffic);

    for (const { robot, client, next, sent, asked } of agents) {
      await patiently(() => next.heard.length).toBeGreaterThanOrEqual(sent.length);
      expect(next.heard.map(({ id }) => id)).toEqual(sent);
      const stored = robot.audited("message", client.id).map(({ id }) => id);
      expect(stored.sort()).toEqual([...sent, ...asked].sort());
      expect(robot.audited("tool.succeeded", client.id).map(({ request }) => request)).toEqual(
        asked,
      );
      expect(robot.audited("login", client.id).length).toBeGreaterThanOrEqual(3);
      expect(client.errors).toEqual([]);
    }
  });
});

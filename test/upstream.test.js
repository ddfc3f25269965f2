import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { upstreamTopics } from "../dist/protocol/upstream/topics.js";
import { BrokerSpy } from "./support/broker-spy.js";
import { LocalRobot, MOSQUITTO } from "./support/fleet.js";
import { OLGA } from "./support/in-process.js";
import { Mosquitto, Wire } from "./support/mosquitto.js";
import { describeWith } from "./support/needs.js";

describeWith(MOSQUITTO, "through a broker that is not trusted", () => {
  let broker, wire, robot, spy;

  beforeAll(async () => {
    broker = await Mosquitto.start();
    wire = await Wire.to(broker.port, { record: true });
    robot = await LocalRobot.start({ "robot.id": "rover", "upstream.url": wire.url });
    spy = await BrokerSpy.at(broker.url);
    await robot.online();
  });
  afterEach(() => robot.gateway.stopSwitch.stopped && release());
  afterAll(async () => {
    await spy.close();
    await robot.dispose();
    wire.dispose();
    await broker.dispose();
  });

  const stopped = () => robot.gateway.stopSwitch.stopped;
  const release = () => robot.gateway.stopSwitch.release(OLGA);
  const refused = (agent, cause) =>
    expect.poll(() => robot.audited("upstream.refused", agent)).toContainEqual({ cause });

  const openLink = (agent) => spy.openLink(robot.invite(agent));

  test("a tampered command is refused, and the link goes on", async () => {
    const { up, stop } = await openLink("tampered");
    const altered = stop();
    altered[altered.length - 1] ^= 1;
    spy.publish(up, altered);
    await refused("tampered", "bad signature");
    expect(stopped()).toBe(false);
    spy.publish(up, stop());
    await expect.poll(stopped).toBe(true);
  });

  test("a command on another agent's link is refused", async () => {
    const { stop } = await openLink("lender");
    const { up } = await openLink("borrower");
    spy.publish(up, stop(up));
    await refused("borrower", "closed link");
    expect(stopped()).toBe(false);
  });

  test("a retained command is refused", async () => {
    const { up, stop } = await openLink("retainer");
    onTestFinished(() => spy.publish(up, "", { retain: true }));
    spy.publish(up, stop(), { retain: true });
    await refused("retainer", "retained");
    expect(stopped()).toBe(false);
  });

  test("a command that the broker held back is refused", async () => {
    const { up, stop } = await openLink("late");
    robot.skipped += 21_000;
    spy.publish(up, stop());
    // The hub's once-a-second review may have closed the link before the frame came.
    await expect
      .poll(() => robot.audited("upstream.refused", "late")[0]?.cause)
      .toMatch(/^(stale|closed link)$/);
    expect(stopped()).toBe(false);
    robot.skipped = 0;
  });

  test("a replayed stop does not undo a release, before or after a restart", async () => {
    const { up, hello, stop, welcomes } = await openLink("echo");
    const recording = stop();
    spy.publish(up, recording);
    await expect.poll(stopped).toBe(true);
    await release();
    spy.publish(up, recording);
    await refused("echo", "replayed");
    expect(stopped()).toBe(false);

    await robot.restart();
    await robot.online();
    spy.publish(up, hello);
    await expect.poll(() => welcomes().length).toBe(2);
    spy.publish(up, recording);
    await refused("echo", "closed link");
    expect(stopped()).toBe(false);
    expect(robot.router.isOnline("echo")).toBe(false);
  });

  test("a command after a lost frame is not acted on out of order", async () => {
    const { up, stop } = await openLink("gappy");
    spy.publish(up, stop(up, { seq: 2 }));
    await refused("gappy", "gap");
    expect(stopped()).toBe(false);
  });

  test("rotating a password ends the client, and its file", async () => {
    const file = robot.invite("rotated");
    const client = await robot.connect(file);
    robot.records.roles.rotate("rotated", "test");
    await expect(client.call("observe")).rejects.toMatchObject({ code: "not_permitted" });
    await expect(robot.connect(file)).rejects.toThrow("revoked or replaced");
    await refused("rotated", "unknown or revoked key");
    expect(robot.router.isOnline("rotated")).toBe(false);
  });

  test("a removed member cannot read on, and the others learn the new key", async () => {
    const leaver = await openLink("leaver");
    const ann = await robot.connect(robot.invite("ann"));
    const bob = await robot.connect(robot.invite("bob"));
    const keyBefore = robot.records.vault.currentKey("ops").id;
    robot.records.sessions.leave("ops", "leaver", "test");
    const since = spy.relayed.length;
    await ann.send({ to: "*", body: "after" });
    await expect.poll(() => bob.heard.map(({ body }) => body)).toEqual(["after"]);
    const parts = () => spy.relayed.slice(since).flatMap((frame) => frame.parts ?? []);
    await expect.poll(() => parts().some((part) => part.readUInt32BE() > keyBefore)).toBe(true);
    expect(parts().filter((part) => leaver.keyring.open(part))).toEqual([]);
  });

  test("a removed member's own message is refused", async () => {
    const client = await robot.connect(robot.invite("outsider"));
    robot.records.sessions.leave("ops", "outsider", "test");
    await expect(client.send({ to: "*", body: 1 })).rejects.toMatchObject({
      code: "not_a_member",
    });
    expect(robot.audited("message.refused", "outsider")[0]).toMatchObject({ code: "not_a_member" });
  });

  test("what is not a frame is refused, and a stranger's name stays off the record", async () => {
    spy.publish(upstreamTopics("rover", "stranger").up, '{"tool":"stop"}');
    await refused("unknown", "malformed");
  });

  test("the broker sees no body, session, tool or pose", async () => {
    const sender = await robot.connect(robot.invite("sender", { session: "hidden-session" }));
    const reader = await robot.connect(robot.invite("reader", { session: "hidden-session" }));
    await sender.send({ to: "reader", body: { text: "the door code" } });
    await sender.describe();
    await expect.poll(() => reader.heard.length).toBe(1);
    expect(reader.state).toMatchObject({ robot: "rover", pose: { x: 0 } });
    const seen = Buffer.concat(wire.chunks).toString("latin1");
    expect(seen).toContain("agents/reader/down");
    for (const secret of ["door code", "hidden-session", "describe", '"pose"', '"body"']) {
      expect(seen).not.toContain(secret);
    }
  });

  test("after a lost link, mail has waited and only the newest state comes", async () => {
    const states = [];
    const near = await robot.connect(robot.invite("near"), { via: "direct" });
    const far = await robot.connect(robot.invite("far"), {
      onState: (state) => states.push(state),
    });
    await expect.poll(() => near.state.presence).toContain("far");
    wire.cut();
    await expect.poll(() => near.state.presence).not.toContain("far");
    states.length = 0;
    await near.stop();
    await near.send({ to: "far", body: "waited" });
    await release();
    wire.mend();
    await expect.poll(() => far.heard.map(({ body }) => body)).toEqual(["waited"]);
    await expect.poll(() => states.length).toBeGreaterThan(0);
    expect(states.filter((state) => state.stopped)).toEqual([]);
    await far.close();
    await expect.poll(() => robot.router.isOnline("far"), { timeout: 10_000 }).toBe(false);
  });
});

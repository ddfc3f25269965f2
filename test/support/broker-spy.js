import { randomUUID } from "node:crypto";
import { connectAsync } from "mqtt";
import { expect } from "vitest";
import { decodeFrame, encodeFrame } from "../../dist/protocol/upstream/frame.js";
import { Keyring } from "../../dist/protocol/upstream/keyring.js";
import { publicKeyText, signingKeyOf } from "../../dist/protocol/upstream/signing.js";
import { upstreamTopics } from "../../dist/protocol/upstream/topics.js";

/** Has the powers of the test's own upstream broker: it sees every frame, and can publish any. */
export class BrokerSpy {
  relayed = [];

  static async at(url) {
    const spy = new BrokerSpy();
    spy.client = await connectAsync(url);
    spy.client.on("message", (topic, bytes) =>
      spy.relayed.push({ topic, bytes, ...decodeFrame(topic, bytes) }),
    );
    await spy.client.subscribeAsync("#");
    return spy;
  }

  publish(topic, bytes, options) {
    return this.client.publishAsync(topic, bytes, options);
  }

  /** An agent's end of a link, worked by hand, so that a test chooses what becomes of each frame. */
  async openLink({ robot, agent, upstream }) {
    const { up, down } = upstreamTopics(robot, agent);
    const key = signingKeyOf(Buffer.from(upstream.signingKey, "hex"));
    const own = Buffer.from(upstream.sealingKey, "hex");
    const nonce = randomUUID();
    const greeting = { kind: "hello", nonce, client: nonce, key: publicKeyText(key) };
    const hello = encodeFrame(up, key, greeting);
    const welcomes = () =>
      this.relayed.filter(({ topic, header }) => topic === down && header.kind === "welcome");
    await this.publish(up, hello);
    await expect.poll(() => welcomes().length).toBe(1);
    const [{ header, parts }] = welcomes();
    const keyring = new Keyring(own, JSON.parse(new Keyring(own).open(parts[0])));
    const fields = { kind: "data", link: header.link, seq: 1, ack: 0, tick: 0, echo: 0 };
    /** A frame with a stop in it, signed for `topic`. */
    const stop = (topic = up, more = {}) => {
      const envelope = { id: randomUUID(), from: agent, to: "gateway", session: "ops" };
      Object.assign(envelope, { status: "final", type: "tool.request", body: { tool: "stop" } });
      const part = keyring.seal("ops", Buffer.from(JSON.stringify(envelope)));
      return encodeFrame(topic, key, { ...fields, ...more }, [part]);
    };
    return { up, hello, keyring, stop, welcomes };
  }

  close() {
    return this.client.endAsync();
  }
}

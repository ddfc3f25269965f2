import fc from "fast-check";
import { generate } from "mqtt-packet";
import { expect, test } from "vitest";
import { acknowledgement, publishHeader, readDataPackets, topicField } from "./data-packets.js";

const TOPIC = "agents/ada/out";
const messageId = fc.integer({ min: 1, max: 65_535 });

test("packets are written as mqtt-packet writes them", () => {
  for (const length of [20, 127, 128, 16_383, 16_384, 2 ** 21]) {
    for (const messageId of [undefined, 258]) {
      const payload = Buffer.alloc(length - TOPIC.length - (messageId ? 4 : 2));
      const header = publishHeader(topicField(TOPIC), payload.length, messageId);
      const qos = messageId ? 1 : 0;
      const expected = generate({ cmd: "publish", topic: TOPIC, payload, qos, messageId });
      expect(Buffer.concat([header, payload]).equals(expected)).toBe(true);
    }
  }
  expect(acknowledgement(1, 258)).toEqual(generate({ cmd: "puback", messageId: 258 }));
  expect(acknowledgement(2, 258)).toEqual(generate({ cmd: "pubrec", messageId: 258 }));
});

test("a chunk is read up to its first packet that is of another kind, large or cut", () => {
  const packet = fc.oneof(
    fc.record({ cmd: fc.constantFrom("puback", "puback", "pubrel", "pingreq"), messageId }),
    fc.record({
      cmd: fc.constant("publish"),
      topic: fc.constantFrom(TOPIC, TOPIC, TOPIC, TOPIC, `${TOPIC}/`, "agents/bob/out", "a"),
      payload: fc.constantFrom(0, 109, 110, 16_365, 16_368).map((size) => "x".repeat(size)),
      qos: fc.constantFrom(0, 1, 1, 2),
      dup: fc.boolean(),
      retain: fc.boolean(),
      messageId,
    }),
  );
  const property = fc.property(fc.array(packet), fc.nat(8), (packets, cut) => {
    const whole = Buffer.concat(packets.map((one) => generate(one)));
    const chunk = whole.subarray(0, Math.max(0, whole.length - cut));
    const [read, expected] = [[], []];
    let used = 0;
    for (const one of packets) {
      const { length } = generate(one);
      const isPlain = one.topic === TOPIC && one.qos < 2 && one.payload.length < 16_368;
      if (!(isPlain || one.cmd === "puback") || used + length > chunk.length) break;
      used += length;
      expected.push(isPlain ? [one.payload, one.qos, one.qos && one.messageId] : one.messageId);
    }
    const taken = readDataPackets(chunk, topicField(TOPIC), {
      published: (payload, ...rest) => read.push([payload.toString(), ...rest]),
      acknowledged: (id) => read.push(id),
    });
    expect([taken, read]).toEqual([used, expected]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

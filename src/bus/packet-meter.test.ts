import fc from "fast-check";
import { generate } from "mqtt-packet";
import { expect, test } from "vitest";
import { PacketMeter } from "./packet-meter.js";

const LIMIT = 20_000;
/** A topic of one letter takes 3 bytes of the packet's length. */
const packet = (length) =>
  generate({ cmd: "publish", topic: "t", payload: Buffer.alloc(length - 3, 0xff) });

test("a stream passes exactly if no packet is over the limit, however it is cut", () => {
  const length = fc.oneof(
    fc.constantFrom(127, 128, 16_383, 16_384, LIMIT, LIMIT + 1),
    fc.integer({ min: 3, max: 300 }),
  );
  fc.assert(
    fc.property(
      fc.array(length, { maxLength: 5 }),
      fc.integer({ min: 1, max: 400 }),
      (lengths, size) => {
        const stream = Buffer.concat([generate({ cmd: "pingreq" }), ...lengths.map(packet)]);
        const meter = new PacketMeter(LIMIT);
        let passed = true;
        for (let at = 0; passed && at < stream.length; at += size)
          passed = meter.accepts(stream.subarray(at, at + size));
        expect(passed).toBe(lengths.every((each) => each <= LIMIT));
      },
    ),
    { seed: 1 },
  );
});

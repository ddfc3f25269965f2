import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type DataHeader, decodeFrame, encodeFrame } from "./frame.js";
import { Link, STALE_MS } from "./link.js";
import { publicKeyText, signingKeyOf, verifyingKeyOf } from "./signing.js";

const SEEDED = { seed: 5, numRuns: 300 };
const ID = "link-of-sixteen-letters";

/** Two ends whose frames are collected, for the test to deliver as it likes. */
function pair() {
  const clock = { now: 0, wall: () => 0, monotonic: () => clock.now };
  const end = () => {
    const frames: [DataHeader, Buffer[]][] = [];
    const publish = (fields: object, parts: Buffer[]) => frames.push([fields as DataHeader, parts]);
    return { frames, link: new Link({ id: ID, clock, defer: (flush) => flush(), publish }) };
  };
  return { clock, near: end(), far: end() };
}

test("whatever a broker drops, repeats or reorders, parts come in order, once, and only those are acknowledged", () => {
  const deliveries = fc.array(fc.nat(7), { maxLength: 60 });
  fc.assert(
    fc.property(deliveries, deliveries, (there, back) => {
      const { near, far } = pair();
      const [taken, acknowledged]: [number[], number[]] = [[], []];
      for (let n = 0; n < 8; n++) near.link.send(Buffer.of(n), () => acknowledged.push(n));
      for (const frame of there.flatMap((n) => near.frames.slice(n, n + 1))) {
        far.link.receive(...frame, (part, settled) => {
          taken.push(part.readUInt8());
          settled();
        });
      }
      for (const frame of back.flatMap((n) => far.frames.slice(n, n + 1))) {
        near.link.receive(...frame, () => {});
      }
      expect(taken).toEqual([...taken.keys()]);
      expect(acknowledged).toEqual(taken.slice(0, acknowledged.length));
    }),
    SEEDED,
  );
});

test.for([
  [STALE_MS, "accepted"],
  [STALE_MS + 1, "stale"],
] as const)("a frame that was held for %i ms is %s", ([held, verdict]) => {
  const { clock, near, far } = pair();
  near.link.send(Buffer.of(1), () => {});
  clock.now += held;
  expect(near.frames.map((frame) => far.link.receive(...frame, () => {}))).toEqual([verdict]);
});

test("no damaged frame passes for signed, or throws", () => {
  const key = signingKeyOf(randomBytes(32));
  const verifying = verifyingKeyOf(publicKeyText(key));
  const fields = { kind: "data", link: ID, seq: 1, ack: 0, tick: 0, echo: 0 } as const;
  const frame = encodeFrame("up", key, fields, [Buffer.from("one"), Buffer.from("two")]);
  expect(decodeFrame("up", frame)?.isSignedBy(verifying)).toBe(true);
  fc.assert(
    fc.property(
      fc.nat(frame.length),
      fc.nat(4),
      fc.uint8Array({ maxLength: 4 }),
      (at, cut, put) => {
        const damaged = Buffer.concat([frame.subarray(0, at), put, frame.subarray(at + cut)]);
        const passes = decodeFrame("up", damaged)?.isSignedBy(verifying) ?? false;
        expect(passes).toBe(damaged.equals(frame));
      },
    ),
    SEEDED,
  );
});

// test/ros-robot.test.js reads each of these types from rclpy, over DDS.
import fc from "fast-check";
import { expect, test } from "vitest";
import { CdrReader } from "./cdr.js";
import * as types from "./wire-types.js";

const read = (type, hex) => type.read(new CdrReader(Buffer.from(hex.replaceAll(" ", ""), "hex")));

const LITTLE =
  "00010000 05000000 06000000 01000000 00000000 01000000 02000000 61000000 01000000 000000000000f83f";
const BIG =
  "00000000 00000005 00000006 00000001 00000000 00000001 00000002 61000000 00000001 3ff8000000000000";

test.for([LITTLE, BIG])("either byte order is read, with its padding", (hex) => {
  expect(read(types.JOINT_POSITIONS, hex)).toEqual({
    header: { stamp: { sec: 5, nanosec: 6 }, frame_id: "" },
    name: ["a"],
    position: [1.5],
  });
});

test("a message that is cut short, claims a huge list or has another encoding is refused", () => {
  const whole = LITTLE.replaceAll(" ", "");
  for (let end = 0; end < whole.length; end += 2)
    expect(() => read(types.JOINT_POSITIONS, whole.slice(0, end))).toThrow(RangeError);
  expect(() => read(types.TRANSFORMS, "00010000 ffffffff")).toThrow("cut short");
  expect(() => read(types.CLOCK, "00070000 05000000 06000000")).toThrow("not plain CDR");
});

test("any bytes give a message or a RangeError", () => {
  const word = fc.oneof(fc.nat(3), fc.nat(3), fc.nat(2 ** 32 - 1));
  const outcome = (type, words) => {
    const bytes = Buffer.from(Uint32Array.of(0x100, ...words).buffer);
    try {
      return type.read(new CdrReader(bytes)) !== undefined;
    } catch (error) {
      return error instanceof RangeError;
    }
  };
  const words = fc.array(word, { maxLength: 150, size: "max" });
  const wireTypes = Object.values(types).filter(({ read }) => read);
  fc.assert(fc.property(fc.constantFrom(...wireTypes), words, outcome), {
    seed: 1,
    numRuns: 1000,
  });
});

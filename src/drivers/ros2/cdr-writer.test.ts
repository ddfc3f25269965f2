import fc from "fast-check";
import { expect, test } from "vitest";
import { CdrReader } from "./cdr.js";
import { CdrWriter } from "./cdr-writer.js";

test("it aligns numbers, and ends a string with its only NUL", () => {
  const wire = new CdrWriter();
  wire.uint8(2);
  wire.string("a\0");
  wire.int32(-2);
  expect(wire.bytes.toString("hex")).toBe(
    ["00010000", "02000000", "05000000", "61efbfbd00000000", "feffffff"].join(""),
  );
});

test("what it writes is read back, in any script and at any length", () => {
  const text = fc.string({ unit: "grapheme", maxLength: 600, size: "max" });
  const rows = fc.array(fc.tuple(fc.nat(255), text, fc.integer()), { maxLength: 8 });
  fc.assert(
    fc.property(rows, (written) => {
      const writer = new CdrWriter();
      writer.list(written, ([byte, string, integer]) => {
        writer.uint8(byte);
        writer.string(string);
        writer.int32(integer);
      });
      const reader = new CdrReader(writer.bytes);
      expect(reader.list(() => [reader.uint8(), reader.string(), reader.int32()])).toEqual(written);
    }),
    { seed: 1, numRuns: 25 },
  );
});

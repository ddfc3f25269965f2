import fc from "fast-check";
import { expect, test } from "vitest";
import { read } from "./reading.js";

const PLACES = {
  dock: { x: 0, y: 0, aliases: ["充电桩"] },
  "dock 2": { x: 0, y: 0 },
  Left_Wing: { x: 0, y: 0, aliases: ["三号门"] },
};
const DEGREE = Math.PI / 180;

const amounts = (text) => read(text, PLACES).mentions.map(({ kind, value }) => [kind, value]);

test.each([
  ["30cm", "length", 0.3],
  ["1,5 m", "length", 1.5],
  ["1,500 mm", "length", 1.5],
  ["0,250 m", "length", 0.25],
  [".5 m", "length", 0.5],
  ["-0.5 m", "length", -0.5],
  ["1½ metres", "length", 1.5],
  ["３ｍ", "length", 3],
  ["3 ft", "length", 0.9144],
  ["half a meter", "length", 0.5],
  ["a metre and a half", "length", 1.5],
  ["two and a half meters", "length", 2.5],
  ["three quarters of a meter", "length", 0.75],
  ["one point twenty five m", "length", 1.25],
  ["zero point zero five m", "length", 0.05],
  ["seventy-five centimetres", "length", 0.75],
  ["a hundred and thirty five degrees", "angle", 135 * DEGREE],
  ["eighteen degrees", "angle", 18 * DEGREE],
  ["a quarter turn", "angle", 90 * DEGREE],
  ["a full circle", "angle", 360 * DEGREE],
  ["1.2 rad", "angle", 1.2],
  ["pi/2 radians", "angle", 90 * DEGREE],
  ["-3π/4", "angle", -135 * DEGREE],
  ["one-eighty degrees", "angle", 180 * DEGREE],
  ["36 km/h", "speed", 10],
  ["20 cm per second", "speed", 0.2],
  ["30 deg/s", "turnRate", 30 * DEGREE],
  ["三十厘米", "length", 0.3],
  ["两米半", "length", 2.5],
  ["一米二", "length", 1.2],
  ["一米五十", "length", 1.5],
  ["1米25", "length", 1.25],
  ["零点八米", "length", 0.8],
  ["一百二度", "angle", 120 * DEGREE],
  ["一百零五度", "angle", 105 * DEGREE],
  ["半圈", "angle", Math.PI],
  ["每秒0.2米", "speed", 0.2],
  ["三次", "times", 3],
  ["10 seconds", "other", 10],
  ["两三米", "other", 0],
  ["two three meters", "other", 0],
])("%s is the %s %d", (text, kind, value) => {
  expect(amounts(text)).toEqual([[kind, expect.closeTo(value, 9)]]);
});

test("a place is found by its longest name, and nothing is found inside it", () => {
  const names = (text) =>
    read(text, PLACES).mentions.flatMap((m) => (m.kind === "wording" ? [] : m.text));
  expect(names("DOCK 2, the left wing, 三号门, 充电桩")).toEqual([
    "dock 2",
    "Left_Wing",
    "Left_Wing",
    "dock",
  ]);
  expect(names("paddock docking")).toEqual([]);
});

test("the model sees amounts and places as the grammar spells them", () => {
  expect(read("先去充电桩，再前进三十公分", PLACES).prompt).toBe("先去 @dock, 再前进 30 cm");
});

test("any text is read, with finite amounts", () => {
  const piece = fc.constantFrom(
    ..."1|0|/|.|,|-| |m|half |a |hundred |点|十|半|米|度|(|)|x=|dock|then |/s".split("|"),
  );
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: piece, maxLength: 30 }));
  const isSound = (instruction) =>
    amounts(instruction).every(([, value]) => Number.isFinite(value));
  fc.assert(fc.property(text, isSound), { seed: 1, numRuns: 1000 });
});

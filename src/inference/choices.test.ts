import { expect, test } from "vitest";
import { continuationOf } from "./choices.js";

const choices = {
  phrases: ["forward 30 cm", "left", "left 45 degrees", "go to dock", "go to door"],
  least: 1,
  most: 2,
};

test.each([
  ["", ""],
  ["for", "ward 30 cm"],
  ["left", ""],
  ["left 4", "5 degrees"],
  ["left\ngo", " to"],
])("after %j, %j is forced", (text, forced) => {
  expect(continuationOf(choices, text).forced).toBe(forced);
});

test("a line that must follow is begun, and a whole answer needs no further step", () => {
  const two = { ...choices, least: 2 };
  expect(continuationOf(two, "for").forced).toBe("ward 30 cm\n");
  expect(continuationOf(two, "left\nfor")).toEqual({ forced: "ward 30 cm" });
});

test("the last line allows no further one", () => {
  expect(continuationOf(choices, "left").grammar).toBe('root ::= ("" | " 45 degrees") "\\n"?');
  expect(continuationOf(choices, "left\nleft").grammar).toBe('root ::= ("" | " 45 degrees")');
});

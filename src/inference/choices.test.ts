import { expect, test } from "vitest";
import { continuationOf } from "./choices.js";

const choices = {
  phrases: ["forward 30 cm", "left", "left 45 degrees", "go to dock", "go to door"],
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

test("the last line allows no further one", () => {
  expect(continuationOf(choices, "left").grammar).toBe('root ::= ("" | " 45 degrees") "\\n"?');
  expect(continuationOf(choices, "left\nleft").grammar).toBe('root ::= ("" | " 45 degrees")');
});

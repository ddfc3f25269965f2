import { expect, test } from "vitest";
import { ageOf, timeSchema } from "./sent-at.js";

const clock = { wall: () => Date.UTC(2027, 0, 31, 8, 0, 5), monotonic: () => 0 };

test.for([
  "2027-01-31T08:00:00Z",
  "2027-01-31t08:00:00z",
  "2027-01-31T08:00:00.000z",
  "2027-01-31t16:00:00+08:00",
])("%s is five seconds old", (time) => {
  expect(ageOf(timeSchema.parse(time), clock)).toBe(5000);
});

test.for(["2027-01-31t08:00:00", "2027-01-31 08:00:00Z", "2027-02-30t08:00:00z"])(
  "%s is refused",
  (time) => {
    expect(timeSchema.safeParse(time).error?.message).toContain("expected a time with its zone");
  },
);

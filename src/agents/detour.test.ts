import { expect, test } from "vitest";
import type { Observation } from "../protocol/robot.js";
import { detour } from "./detour.js";

const seen = { pose: { x: 0, y: 0, yaw: 0 }, localized: true, stopped: false, faults: [] };
const now = seen as unknown as Observation;

test("a go_to that has waited is not tried again", () => {
  const rest = [{ tool: "go_to", args: { place: "dock" } }];
  expect(detour(rest, { before: now, now, hasWaited: true })).toBeUndefined();
  expect(detour(rest, { before: now, now, hasWaited: false })).toEqual(rest);
});

test("a drive that waited in vain goes round to its end point", () => {
  const rest = [{ tool: "drive", args: { distance: 2 } }];
  expect(detour(rest, { before: now, now, hasWaited: true })).toEqual([
    { tool: "go_to", args: { x: 2, y: 0, yaw: 0 } },
  ]);
});

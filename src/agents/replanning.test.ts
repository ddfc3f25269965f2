import { expect, test } from "vitest";
import type { Step } from "../protocol/plan.js";
import type { Observation } from "../protocol/robot.js";
import { type Plan, STOP } from "./planner/planner.js";
import { sourceOf } from "./planner/steps.js";
import { replan, type Setback } from "./replanning.js";

const now = {
  ...{ pose: { x: 0, y: 0, yaw: 0 }, localized: true, stopped: false, faults: [] },
  ...{ distanceAhead: 0.3, battery: null },
} as unknown as Observation;
const goTo = (place: string, more = {}) => ({ tool: "go_to", args: { place, ...more } });
const drive = (distance: number, more = {}) => ({ tool: "drive", args: { distance, ...more } });
const planOf = (...steps: Step[]): Plan => ({ kind: "plan", steps, mission: sourceOf(steps) });

/** The first of `steps` has waited, and is blocked. The model would answer with `rest`. */
function after(steps: Step[], rest: Plan, more: Partial<Setback> = {}) {
  const error = { code: "blocked", reason: "no way" } as const;
  const calls = [{ ...(steps[0] as Step), line: 1, at: "", error }];
  const setback = { text: "", plan: planOf(...steps), calls, done: [], before: now, now };
  return replan({ ...setback, hasWaited: true, ...more }, async () => rest);
}

test("a trip that has waited is not tried again", async () => {
  const steps = [goTo("dock")];
  expect(await after(steps, planOf(...steps))).toBeUndefined();
  expect(await after(steps, STOP, { hasWaited: false })).toMatchObject({ steps });
});

test("a blocked drive goes round to its end point, unless it had a speed", async () => {
  const wayRound = { tool: "go_to", args: { x: 2, y: 0, yaw: 0 } };
  expect((await after([drive(2), goTo("lab")], STOP))?.steps).toEqual([wayRound, goTo("lab")]);
  expect(await after([drive(2, { speed: 0.1 })], planOf(wayRound))).toBeUndefined();
});

test("the rest of the old plan is not in doubt, and says that it skips the failed call", async () => {
  const rest = planOf(goTo("lab"));
  expect(await after([goTo("dock"), goTo("lab")], rest)).toEqual({ ...rest, skips: true });
});

test.each([
  ["a new place", [goTo("lab")], goTo("gate")],
  ["a move from where the robot did not get to", [drive(1)], drive(1)],
  ["a trip that forgets what to avoid", [goTo("lab", { avoid: ["gate"] })], goTo("lab")],
])("%s is in doubt", async (_, later, proposed) => {
  expect(await after([goTo("dock"), ...later], planOf(proposed))).toHaveProperty("doubt");
});

test("nothing follows a stop, and the model cannot latch one", async () => {
  const steps = [goTo("dock"), goTo("lab")];
  expect(
    await after(steps, planOf(goTo("lab")), { now: { ...now, stopped: true } }),
  ).toBeUndefined();
  expect(await after(steps, STOP)).toBeUndefined();
});

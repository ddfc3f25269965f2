import { describe, expect, test } from "vitest";
import { box, SIM, unitGateway } from "../../test/support/unit-gateway.js";
import { reachOf, signedDistance } from "../geometry/polygon.js";
import type { Description } from "../protocol/plan.js";
import type { GoTo } from "../protocol/robot.js";

describe("go_to", () => {
  test("avoids zones of any kind, keeps 1 m from places, and shows that on its card", async () => {
    const { request, save, approve, gateway, robot } = unitGateway();
    await save("zones", "hall", { kind: "area", polygon: box(2, 3) });
    const avoid = ["hall", "shelves", "hall"];
    const trip = await request("go_to", { place: "dock", avoid, patience: 5 });
    expect(gateway.approvals.list()[0]?.steps[0]?.summary).toBe(
      'Go to dock (5.5 m, 0 m) at up to 0.5 m/s, avoiding the zone "hall" and the 1 m around "shelves", waiting up to 5 s for a way to clear',
    );
    await approve(trip);
    const step = robot.running?.step as GoTo;
    expect(step).toMatchObject({ patience: 5, avoid: [{ polygon: box(2, 3) }, {}] });
    expect(signedDistance(step.avoid?.[1]?.polygon ?? [], 4, 3)).toBeCloseTo(-1, 6);
  });

  test.each([
    [{}, 60],
    [{ patience: 0 }, 0],
    [{ patience: 600 }, 600],
  ])("with %j waits for %d s", async (args, patience) => {
    const { request, approve, robot } = unitGateway();
    await approve(await request("go_to", { x: 1, y: 0, ...args }));
    expect(robot.running?.step).toMatchObject({ patience });
  });

  test.each([
    [{ avoid: ["moon"] }, "invalid_args", /no zone or place "moon".*dock/],
    [{ avoid: ["constructor"] }, "invalid_args", /no zone or place/],
    [{ avoid: "shelves" }, "invalid_args", /avoid must be array/],
    [{ patience: -1 }, "out_of_range", /patience/],
    [{ patience: 601 }, "out_of_range", /patience/],
  ])("refuses %j", async (args, code, reason) => {
    const trip = await unitGateway().request("go_to", { place: "dock", ...args });
    expect(trip.last()).toMatchObject({ code, reason: expect.stringMatching(reason) });
  });
});

describe("a speed limit bounds every point of the footprint", () => {
  const fastest = 0.1 / reachOf(SIM.base.footprint);

  test("a role's limit sets the default, the schema, the card and the guard's bound", async () => {
    const { request, approve, gateway, robot } = unitGateway({ ada: { scope: { maxSpeed: 0.1 } } });
    const { tools } = ((await request("describe")).last() as { result: Description }).result;
    expect(tools.find(({ name }) => name === "turn")?.schema).toMatchObject({
      properties: { speed: { maximum: fastest } },
    });
    const tooFast = await request("turn", { angle: 1, speed: fastest * 1.001 });
    expect(tooFast.last()).toMatchObject({ outcome: "refused", code: "not_permitted" });
    const turn = await request("turn", { angle: 1 });
    expect(gateway.approvals.list()[0]?.steps[0]?.summary).toBe("Turn 57.3° left at 21.5°/s");
    await approve(turn);
    expect(robot.running).toMatchObject({ step: { speed: fastest }, bounds: { maxSpeed: 0.1 } });
  });

  test.each([{}, { speed: fastest }])("a grant's limit holds a turn with %j", async (args) => {
    const { request, grant, robot } = unitGateway();
    await grant({ maxSpeed: 0.1 });
    await request("turn", { angle: 1, ...args });
    expect(robot.running).toMatchObject({ step: { speed: fastest }, bounds: { maxSpeed: 0.1 } });
  });
});

import { describe, expect, test } from "vitest";
import { box, OLGA, SIM, unitGateway } from "../../test/support/unit-gateway.js";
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

describe("a base that steers like a car", () => {
  const CAR = { ...SIM, base: { ...SIM.base, kind: "ackermann" as const, turningRadius: 0.5 } };
  const REFUSED = {
    outcome: "refused",
    reason: expect.stringContaining("cannot turn on the spot"),
  };

  test("is not offered a turn, as a tool or as a function", async () => {
    const offered = async (config) => {
      const { last } = await unitGateway(undefined, config).request("describe");
      const { tools, missions } = (last() as { result: Description }).result;
      const names = [...tools, ...missions.functions].map(({ name }) => name);
      return names.filter((name) => ["drive", "turn", "face", "go_to"].includes(name));
    };
    expect(await offered(SIM)).toEqual(["drive", "turn", "go_to", "face"]);
    expect(await offered(CAR)).toEqual(["drive", "go_to"]);
  });

  test("says in its description why not", async () => {
    const { last } = await unitGateway(undefined, CAR).request("describe");
    expect(last()?.result).toMatchObject({
      impossible: { turn: REFUSED.reason, face: REFUSED.reason },
    });
  });

  test("refuses one with the reason, before anybody is asked or anything moves", async () => {
    const { request, mission, gateway, robot } = unitGateway(undefined, CAR);
    expect((await request("turn", { angle: 1 })).last()).toMatchObject(REFUSED);
    for (const call of ["turn({ angle: 1 })", "face({ heading: 1 })"]) {
      expect((await mission(`drive({ distance: 1 }); ${call}`)).last()).toMatchObject(REFUSED);
    }
    expect([gateway.approvals.list(), robot.running]).toEqual([[], undefined]);
  });

  test("takes a grant that was written for any base, and drives under it", async () => {
    const { grant, request, robot } = unitGateway(undefined, CAR);
    await grant({ tools: ["drive", "turn"] });
    await request("drive", { distance: 1 });
    expect(robot.running?.step).toMatchObject({ kind: "drive" });
  });

  test.each([
    ["left", 0.2],
    ["right", -0.2],
  ] as const)("is jogged %s by rolling forwards at full lock", async (direction, yaw) => {
    const { gateway, robot, settle } = unitGateway(undefined, CAR);
    gateway.jog.hold(OLGA, "press", direction);
    await settle();
    expect(robot.running?.step).toEqual({ kind: "jog", velocity: { x: 0.1, y: 0, yaw } });
    gateway.jog.letGo(OLGA, "press");
  });
});

import { expect, test } from "vitest";
import { box, OLGA, type UnitGateway, unitGateway } from "../../../test/support/unit-gateway.js";
import { Refusal } from "../../protocol/problem.js";

const SHORT = { distance: 0.2 };
const AISLE = { kind: "area", polygon: box(-1, 1) };

function refuseWithinZones({ robot }: UnitGateway, why: Refusal): void {
  robot.onPreview = ({ within }) => (within.length > 0 ? Promise.reject(why) : {});
}

test("a warning that the guard takes care of leaves a request in its grant", async () => {
  const { grant, request, robot } = unitGateway();
  await grant();
  robot.onPreview = () => ({ warnings: ["An obstacle is in the way now"] });
  expect((await request("drive", SHORT)).answers()).toEqual([
    { outcome: "running", step: 1, steps: 1 },
  ]);
});

test("an older grant covers what the newest does not", async () => {
  const { grant, request } = unitGateway();
  await grant();
  await grant({ maxSpeed: 0.1 });
  expect((await request("drive", { ...SHORT, speed: 0.3 })).last()?.outcome).toBe("running");
});

type Case = (hub: UnitGateway) => ReturnType<UnitGateway["request"]>;
const withGrant =
  (terms: object, then: Case): Case =>
  async (hub) => {
    await hub.grant(terms);
    return then(hub);
  };
const drive: Case = ({ request }) => request("drive", SHORT);

test.each<[string, RegExp, Case]>([
  ["tool", /does not name the tool drive/, withGrant({ tools: ["turn"] }, drive)],
  [
    "speed",
    /at most 0.1 m\/s/,
    withGrant({ maxSpeed: 0.1 }, ({ request }) => request("drive", { ...SHORT, speed: 0.2 })),
  ],
  [
    "speed",
    /at most 0.374 rad\/s/,
    withGrant({ maxSpeed: 0.1 }, ({ request }) => request("turn", { angle: 1, speed: 0.4 })),
  ],
  [
    "zone",
    /"aisle": it would leave/,
    withGrant({ zone: "aisle" }, (hub) => {
      refuseWithinZones(hub, new Refusal("not_permitted", "it would leave it"));
      return drive(hub);
    }),
  ],
  [
    "zone",
    /"aisle": there is no way/,
    withGrant({ zone: "aisle" }, (hub) => {
      refuseWithinZones(hub, new Refusal("blocked", "there is no way"));
      return drive(hub);
    }),
  ],
  [
    "zone",
    /does not exist/,
    withGrant({ zone: "aisle" }, (hub) => hub.save("zones", "aisle", null).then(() => drive(hub))),
  ],
  [
    "expiry",
    /expired at 2027-01-01T01:00/,
    withGrant({}, (hub) => {
      hub.time.elapsed += 3_600_000;
      return drive(hub);
    }),
  ],
  [
    "expiry",
    /revoked/,
    async (hub) => {
      await hub.gateway.grants.revoke((await hub.grant()).id, OLGA);
      return drive(hub);
    },
  ],
  [
    "sentAt",
    /has none/,
    withGrant({}, ({ request }) => request("drive", SHORT, { sentAt: undefined })),
  ],
  [
    "sentAt",
    /45 s ahead/,
    withGrant({}, ({ request, timeIn }) => request("drive", SHORT, { sentAt: timeIn(45) })),
  ],
  [
    "sentAt",
    /clock is not set/,
    withGrant({}, ({ request }) => request("drive", SHORT, { sentAt: "1970-01-01T00:00:13Z" })),
  ],
  [
    "chain",
    /bob has none/,
    withGrant({}, async ({ send, request }) => {
      const goal = await send({ from: "bob", to: "ada", type: "goal", body: { text: "go" } });
      return request("drive", SHORT, {}, goal.message);
    }),
  ],
  [
    "unguarded",
    /blind/,
    withGrant({}, (hub) => {
      hub.robot.onPreview = () => ({ needsPerson: "It may move blind" });
      return drive(hub);
    }),
  ],
])("the draft and the card name the term %s: %s", async (term, reason, ask) => {
  const hub = unitGateway({ ada: {}, bob: {} });
  await hub.save("zones", "aisle", AISLE);
  const notGranted = { term, reason: expect.stringMatching(reason) };
  expect((await ask(hub)).answers()).toMatchObject([{ outcome: "awaiting_approval", notGranted }]);
  expect(hub.gateway.approvals.list()).toMatchObject([{ notGranted }]);
});

test("a card says nothing of another's grant, or of one that ended long ago", async () => {
  const { grant, request, time } = unitGateway({ ada: {}, bob: {} });
  await grant();
  const anothers = await request("drive", SHORT, { from: "bob" });
  time.elapsed += 26 * 3_600_000;
  for (const { answers } of [anothers, await request("drive", SHORT)]) {
    expect(answers()[0]).toMatchObject({ outcome: "awaiting_approval", notGranted: undefined });
  }
});

test.each([
  [{}, "blocked"],
  [{}, "sensor_fault"],
  [{ zone: "aisle" }, "sensor_fault"],
  [{ zone: "aisle" }, "timeout"],
] as const)("under the grant %j, a momentary %s is told and makes no card", async (terms, code) => {
  const { grant, request, save, robot, gateway } = unitGateway();
  await save("zones", "aisle", AISLE);
  await grant(terms);
  robot.onPreview = () => {
    robot.onPreview = () => ({});
    throw new Refusal(code, "just now");
  };
  expect((await request("drive", SHORT)).answers()).toMatchObject([{ outcome: "refused", code }]);
  expect(gateway.approvals.list()).toEqual([]);
});

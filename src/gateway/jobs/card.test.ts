import { expect, test } from "vitest";
import { missionSite } from "../../../test/support/mission-site.js";

test.each([
  ["another way, for good", [4, 4], "obstacles have changed the route"],
  ["another way, for a moment", [4, 0, 4, 0], undefined],
  ["a swerve", [0.5, 0.5], undefined],
])("Promise 3: a waiting card whose route takes %s", async (_, detours, previewedAgain) => {
  const { request, robot, gateway, time, settle } = missionSite();
  const goBy = (y: number) => {
    robot.onPreview = () => ({
      path: [
        [0, 0],
        [1, y],
        [2, 0],
      ],
    });
  };
  goBy(0);
  const trip = await request("go_to", { place: "lab" });
  for (const y of detours) {
    goBy(y);
    time.elapsed += 1000;
    gateway.review();
    await settle();
  }
  expect(trip.last()?.previewedAgain).toBe(previewedAgain);
  expect(gateway.approvals.list()[0]?.path[1]).toEqual([1, previewedAgain ? 4 : 0]);
});

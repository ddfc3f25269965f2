import { describe, expect, test } from "vitest";
import { Allowance } from "../dist/missions/allowance.js";
import { dryRun } from "../dist/missions/dry-run.js";
import { analyse } from "../dist/missions/limits.js";
import { parseMission } from "../dist/missions/parse.js";
import { CONDITIONS } from "./support/mission-programs.js";
import { faultsOf, standInWorld, TASKS, TOOL_NAMES } from "./support/roboeval.js";

test("RoboEval has 16 tasks", () => {
  expect(new Set(TASKS.map(({ name }) => name)).size).toBe(16);
});

describe.each(TASKS)("$name", (task) => {
  const mission = parseMission(task.mission, TOOL_NAMES);

  test("its mission does the job in every world, within limits that name its places", async () => {
    expect(task.cases.length).toBeGreaterThan(1);
    for (const oneCase of task.cases) {
      expect(await faultsOf(task, oneCase, mission)).toEqual([]);

      const world = standInWorld(task.rooms(oneCase));
      const places = Object.fromEntries(world.places.map((name, x) => [name, { x, y: 0 }]));
      const resolvePlace = (name) => (name in places ? name : undefined);
      const { limits } = analyse(mission, {}, { ...CONDITIONS, places, resolvePlace });
      expect(limits.places).not.toBe("any");
      expect(limits.places).not.toContain("hallway");
      const allowance = new Allowance(limits, resolvePlace);
      for (const call of (await dryRun(mission, {}, world.call)).calls) allowance.admit(call);
    }
  });

  test("its checks fail a mission that only replays what was right in the first world", async () => {
    const { calls, result } = await dryRun(
      mission,
      {},
      standInWorld(task.rooms(task.cases[0])).call,
    );
    const source = calls.map(({ tool, args }) => `${tool}(${JSON.stringify(args)});`).join("\n");
    const replay = parseMission(`${source}\nreturn ${JSON.stringify(result)};`, TOOL_NAMES);
    const faults = await Promise.all(task.cases.map((each) => faultsOf(task, each, replay)));
    expect(faults[0]).toEqual([]);
    expect(faults.flat()).not.toEqual([]);
    expect(await faultsOf(task, task.cases[0], parseMission("return 0", []))).not.toEqual([]);
  });
});

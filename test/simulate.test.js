import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { interlock } from "./support/gateway.js";
import { example } from "./support/manual.js";

const BARN = "../shared/data/barn";

async function simulate(...args) {
  const { code, stdout, stderr } = await interlock(["simulate", "--json", ...args]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

describe("interlock simulate", () => {
  test("the manual's example gets there, with ten or more poses a second, the same each time", async () => {
    const words = example("simulate").trim().split(" ").slice(2);
    const outcome = await simulate(...words);
    expect(outcome).toMatchObject({ reached: true, collisions: 0 });
    const { trace, seconds } = outcome;
    expect(trace[0]).toEqual([0, 0, 0, 0]);
    const [time, x, y] = trace.at(-1);
    expect(time).toBe(seconds);
    expect(Math.hypot(x - 5.5, y)).toBeLessThan(0.1);
    for (const [i, [t, x, y]] of trace.slice(1).entries()) {
      const [before, lastX, lastY] = trace[i];
      expect(t - before).toBeLessThanOrEqual(0.1);
      expect(Math.hypot(x - lastX, y - lastY) / (t - before)).toBeLessThan(0.5001);
    }
    expect(await simulate(...words)).toEqual(outcome);
  });

  test.each([
    [["--goal=5.5,0", "--timeout=2"], { collisions: 0, code: "timeout", seconds: 2 }],
    [["--goal=-5,0", "--start=-2,0,0"], { collisions: 0, code: "blocked" }],
    [["--goal=0,0", "--start=-2.9,0,0"], { collisions: 1, seconds: 0 }],
  ])("with %j it exits 0 and says why it did not arrive", async (args, expected) => {
    expect(await simulate(...args)).toMatchObject({ reached: false, ...expected });
  });

  test("it ends at the first collision, such as that of a lidar which sees nothing near", async () => {
    const outcome = await simulate("--goal=5.5,0", "--set=sim.lidar.rangeMin=11");
    expect(outcome).toMatchObject({ reached: false, collisions: 1 });
    expect(outcome.seconds).toBeLessThan(20);
  });

  test.each([
    ["--goal=1;2", "Expected x,y"],
    ["--timeout=-1", "Expected seconds"],
    ["--map=nowhere.yaml", "nowhere.yaml is not a file"],
  ])("%s is refused", async (argument, message) => {
    const { code, stderr } = await interlock(["simulate", "--goal=1,0", argument]);
    expect(code).not.toBe(0);
    expect(stderr).toContain(message);
  });

  test.skipIf(!existsSync(BARN))("it crosses a world of the BARN challenge", async () => {
    const trip = ["--start=-2.25,3,1.57", "--goal=-2.25,13", `--map=${BARN}/world_294.yaml`];
    const outcome = await simulate("--profile=bench/barn.yaml", ...trip);
    expect(outcome).toMatchObject({ reached: true, collisions: 0 });
  });
});

// Laser logs of the Radish collection, in CARMEN's format, replayed through the guard.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sensedState } from "../dist/motion/report.js";
import { StepMonitor } from "../dist/safety/step-monitor.js";
import { StepRules } from "../dist/safety/step-rules.js";
import { Surroundings } from "../dist/safety/surroundings.js";
import { findProgram } from "./support/needs.js";
import { configWith, jog, UNBOUNDED } from "./support/virtual.js";

const DATA = "../shared/data/scans";
const [FRONT, SIDE, RANGE_MAX] = [0.21, 0.165, 80];
const AHEAD = jog(0.5);
const NO_DEAD_BAND = { speed: 0, turnSpeed: 0 };
const { base } = configWith();

function scansOf(name) {
  const text = execFileSync("bzcat", [`${DATA}/${name}.clf.bz2`], { maxBuffer: 2 ** 28 });
  return Array.from(text.toString().matchAll(/^FLASER (\d+) (.*)/gm), ([, count, rest]) =>
    Float32Array.from(rest.split(" ", Number(count)), Number),
  );
}

/** By plain trigonometry, on every beam. */
function measure(ranges) {
  let [ahead, nearest] = [Infinity, Infinity];
  for (const [i, range] of ranges.entries()) {
    const angle = Math.PI * (i / ranges.length - 0.5);
    const [x, aside] = [range * Math.cos(angle), Math.abs(range * Math.sin(angle))];
    if (range > RANGE_MAX || (x < FRONT && aside < SIDE)) continue;
    if (aside <= SIDE) ahead = Math.min(ahead, x - FRONT);
    nearest = Math.min(nearest, range);
  }
  return { ahead, nearest };
}

describe.skipIf(!existsSync(DATA) || !findProgram("bzcat"))("recorded scans", () => {
  test.each([
    ["intel", 13_631],
    ["fr079", 4934],
  ])("each one of %s gives the right distances, and a speed that stops in them", (name, count) => {
    const scans = scansOf(name);
    expect(scans).toHaveLength(count);
    const wrong = scans.flatMap((ranges, index) => {
      const surroundings = new Surroundings(base);
      const rules = new StepRules(base, surroundings, {});
      surroundings.takeOdometry({ at: 0, pose: { x: 3, y: -2, yaw: 1 } });
      surroundings.takeScan({
        ...{ lidar: "front", at: 0, mount: { x: 0, y: 0, yaw: 0, upsideDown: false } },
        ...{ angleMin: -Math.PI / 2, angleIncrement: Math.PI / ranges.length },
        ...{ rangeMin: 0.02, rangeMax: RANGE_MAX, ranges, unfiltered: true },
      });
      const input = new StepMonitor(rules, AHEAD, UNBOUNDED, 0).guardInput(0, false, NO_DEAD_BAND);
      const speed = rules.guard.check(AHEAD.velocity, input).velocity.x;
      const { distanceAhead, sectors } = sensedState(rules, [], 0);
      const reported = Math.min(...Object.values(sectors).map((metres) => metres ?? Infinity));
      const { ahead, nearest } = measure(ranges);
      const agrees = (ours, theirs) => ours === theirs || Math.abs(ours - theirs) < 0.001;
      const isRight =
        agrees(distanceAhead ?? Infinity, ahead) &&
        agrees(reported, nearest) &&
        0.3 * speed + speed ** 2 / 3 <= ahead &&
        (nearest < 0.7 || speed === 0.5);
      return isRight ? [] : [{ index, distanceAhead, ahead, reported, nearest, speed }];
    });
    expect(wrong.slice(0, 5), `${wrong.length} are wrong`).toEqual([]);
  });
});

// `npm run fuzz` runs the same checks on far more seeds.
import { expect, test } from "vitest";
import { parseMission } from "../dist/missions/parse.js";
import {
  checkAgainstNode,
  checkAnyText,
  checkLimits,
  mangledProgram,
} from "./support/mission-checks.js";
import { PLACES, randomProgram, TOOLS } from "./support/mission-programs.js";

const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);

/** Names the seed and the source if a check fails. */
async function outcomesOf(count, programOf, check) {
  const outcomes = [];
  for (const seed of seeds(count)) {
    const source = programOf(seed);
    try {
      outcomes.push(await check(source, seed));
    } catch (error) {
      throw new Error(`seed ${seed}:\n${source}`, { cause: error });
    }
  }
  return outcomes;
}

test("generated programs make the same calls and give the same value as in Node", async () => {
  const outcomes = await outcomesOf(600, randomProgram, checkAgainstNode);
  const share = (outcome) => outcomes.filter((each) => each === outcome).length / outcomes.length;
  expect(share("succeeded")).toBeGreaterThan(0.25);
  expect(share("mission_failed")).toBeGreaterThan(0.05);
  expect(share("limit_reached")).toBeLessThan(0.01);
});

test("no run makes a call outside the limits that were worked out for it", async () => {
  const all = await outcomesOf(400, randomProgram, (source, seed) =>
    checkLimits(parseMission(source, TOOLS), seed),
  );
  // Limits that allowed everything would pass too. Odd seeds are full of open-ended loops by design.
  const [even, odd] = [0, 1].map((rest) => all.filter((_, seed) => seed % 2 === rest));
  const isNarrow = ({ places }) =>
    places !== "any" && Object.keys(PLACES).some((place) => !places.includes(place));
  const isExact = (limits) => isNarrow(limits) && !limits.defaulted.includes("calls");
  expect(even.filter(isExact).length).toBeGreaterThan(even.length / 2);
  expect(odd.filter(isNarrow).length).toBeGreaterThan(odd.length / 2);
});

test("mangled programs are refused with their place, or run within their limits", async () => {
  const parsed = await outcomesOf(400, mangledProgram, checkAnyText);
  expect(parsed.filter(Boolean).length).toBeGreaterThan(50);
  expect(parsed.filter((each) => !each).length).toBeGreaterThan(50);
});

import type { MissionLimits } from "../protocol/mission.js";
import type { Step } from "../protocol/plan.js";
import { OutOfFuel } from "./analysis/flow.js";
import { just } from "./analysis/possible.js";
import { ProgramAnalysis } from "./analysis/statements.js";
import { type Conditions, Tally } from "./analysis/tally.js";
import type { Mission } from "./parse.js";
import { isPrimitive } from "./runtime/values.js";
import { durationInWords, listed, nameInWords, quoted, rounded } from "./text.js";

export type { Conditions };

export interface Analysis {
  /** `limits.speed` covers `drive` and `go_to`, so it is 0 for a mission that only turns. */
  limits: MissionLimits;
  /**
   * The calls that the mission is certain to begin with, with exact arguments, if each succeeds.
   */
  certain: Step[];
  /** Its first move of the base may be a `drive`, a `turn` or a `face`, rather than a `go_to`. */
  mayStartRelative: boolean;
  /** It cannot succeed in less time than this, from `pose`. */
  leastSeconds: number;
  /**
   * The highest speeds written in the source, in m/s and rad/s, even if the robot cannot reach
   * them.
   */
  fastestAsked: { drive: number; turn: number };
}

/** Works out what a mission may do, without running it. It takes a few milliseconds at most. */
export function analyse(
  mission: Mission,
  inputs: Record<string, unknown>,
  conditions: Conditions,
): Analysis {
  const tally = new Tally(conditions);
  const resultOf = (certain: Step[], leastSeconds: number) => ({
    limits: tally.limits(),
    certain,
    mayStartRelative: tally.mayStartRelative,
    leastSeconds,
    fastestAsked: tally.fastestAsked,
  });
  if (!mission.program) return resultOf(mission.steps, followSteps(mission.steps, tally));
  const analysis = new ProgramAnalysis(mission.program, tally, conditions);
  try {
    return resultOf(analysis.certain, analysis.run(inputs));
  } catch (error) {
    if (!(error instanceof OutOfFuel)) throw error;
    tally.assumeAnything(mission.tools);
    return resultOf(analysis.certain, 0);
  }
}

function followSteps(steps: Step[], tally: Tally): number {
  let progress = tally.start;
  for (const { tool, args } of steps) {
    const field = (name: string) => just(isPrimitive(args[name]) ? args[name] : null);
    progress = tally.call(progress, tool, field, false).succeeded;
  }
  return progress.leastSeconds;
}

/** One line for each limit, for a card or the command line. */
export function limitsInWords(limits: MissionLimits): string[] {
  const { tools, places, points, speed, distance, seconds, defaulted } = limits;
  const line = (name: (typeof defaulted)[number], text: string) =>
    defaulted.includes(name) ? `${text} (a default, since the source does not tell)` : text;
  const calls = Object.entries(tools).map(
    ([tool, count]) => `${nameInWords(tool)} ${count === 1 ? "once" : `${count} times`}`,
  );
  const lines = [
    calls.length > 0 ? line("calls", `Calls at most: ${listed(calls)}`) : "Calls no tool",
  ];
  if (places === "any") lines.push(line("places", "May go to any named place"));
  else if (places.length > 0)
    lines.push(`May go to ${listed(places.map((place) => quoted(place, 64)))}`);
  if (points === "any") lines.push(line("points", "May go to any point on the map"));
  else if (points.length > 0) {
    lines.push(
      `May go to ${listed(points.map(({ x, y }) => `(${rounded(x)} m, ${rounded(y)} m)`))}`,
    );
  }
  if (speed === 0) lines.push("Does not drive");
  else {
    lines.push(line("speed", `Drives at up to ${rounded(speed)} m/s`));
    lines.push(line("distance", `Travels at most ${rounded(distance)} m`));
  }
  return [...lines, line("seconds", `Takes at most ${durationInWords(seconds)}`)];
}

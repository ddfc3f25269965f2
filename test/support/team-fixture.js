import { expect, onTestFinished } from "vitest";
import { Team } from "./team.js";

/** A Team for one test, which fails if any hosted agent faulted. */
export async function teamOf(members, options = {}) {
  const team = await Team.start({ members, ...options });
  onTestFinished(() => {
    team.dispose();
    expect(team.faults).toEqual([]);
  });
  return { team, ...team.agents };
}

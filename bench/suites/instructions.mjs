// The planner on instructions that it was not written beside.
//
// Rooms: 150 that people wrote for the Cleanup World (Gopalan, Arumugam, Wong and Tellex, 2018), as
// labelled by the authors of Lang2LTL, from ../shared/data/instructions. A plan is right if it only
// makes trips, ends at the goal, passes a wanted room first, and keeps every trip out of a banned one.
//
// RoboEval: this project's own wording of its 16 tasks. A mission must pass in every world of a task.
import { existsSync, readFileSync } from "node:fs";
import { sampleRobot } from "../../dist/agents/planner/evaluation.js";
import { isReading } from "../../dist/agents/planner/steps.js";
import { parseMission } from "../../dist/missions/parse.js";
import { faultsOf, STAND_IN_TOOLS, standInWorld, TASKS } from "../../test/support/roboeval.js";
import { Missing } from "../measure.mjs";
import { startPlanner } from "../planning.mjs";

const ROOMS = new URL("../../../shared/data/instructions/rooms.jsonl", import.meta.url);
const COLOURS = ["red", "blue", "green", "yellow"];

/** The sample robot at a site with these places, of which it stands on the first. */
function robotAmong(names, aliasesOf = () => []) {
  const robot = sampleRobot();
  const { x, y } = robot.observation.pose;
  const places = names.map((name, n) => [name, { x: x + 4 * n, y, aliases: aliasesOf(n) }]);
  return { ...robot, places: Object.fromEntries(places) };
}

export function roomsTrials(file = ROOMS) {
  if (!existsSync(file)) throw new Missing("../shared/data/instructions/rooms.jsonl");
  const robot = robotAmong(
    COLOURS.map((colour) => `${colour} room`),
    (n) => [COLOURS[n]],
  );
  return readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => {
      const { text, goal, viaOneOf, avoid } = JSON.parse(line);
      const isRight = ({ steps }) => {
        const trips = steps.filter((step) => !isReading(step));
        const route = trips.map(({ args }) => args.place);
        return (
          trips.every(({ tool }) => tool === "go_to") &&
          route.at(-1) === goal &&
          (!viaOneOf || route.slice(0, -1).some((room) => viaOneOf.includes(room))) &&
          (!avoid || trips.every(({ args }) => args.place !== avoid && args.avoid?.includes(avoid)))
        );
      };
      return { text, robot, isRight };
    });
}

export function roboEvalTrials() {
  return TASKS.map((task) => {
    const names = task.cases.flatMap((one) => standInWorld(task.rooms(one)).places);
    const robot = robotAmong([...new Set(names)]);
    robot.tools.push(...STAND_IN_TOOLS);
    const isRight = async ({ mission }) => {
      const parsed = parseMission(
        mission,
        robot.tools.map(({ name }) => name),
      );
      const faults = await Promise.all(task.cases.map((one) => faultsOf(task, one, parsed)));
      return faults.flat().length === 0;
    };
    return { text: task.instruction, robot, isRight };
  });
}

async function score(trials, plan) {
  let [right, wrong] = [0, 0];
  for (const { text, robot, isRight } of trials) {
    const answer = await plan(text, robot);
    const passes = answer.kind === "plan" && (await isRight(answer));
    if (passes) right++;
    else if (answer.kind === "plan") wrong++;
    if (!passes) console.error(JSON.stringify({ instruction: text, ...answer }));
  }
  return { right: (100 * right) / trials.length, wrong: (100 * wrong) / trials.length };
}

export default async function run() {
  const trials = roomsTrials();
  const { label, plan, stop } = startPlanner();
  try {
    const [rooms, tasks] = [await score(trials, plan), await score(roboEvalTrials(), plan)];
    const row = (name, value, target) => ({ name: `${name}; ${label}`, unit: "%", value, target });
    return [
      row("rooms, right", rooms.right, { atLeast: 92 }),
      row("rooms, wrong plans", rooms.wrong, { atMost: 2 }),
      row("RoboEval, tasks passed", tasks.right, { atLeast: 45.7 }),
    ];
  } finally {
    await stop();
  }
}

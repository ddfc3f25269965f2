import type { Observation } from "../../protocol/robot.js";
import type { Topic } from "./cues.js";

export type Say = (english: string, chinese: string) => string;

/** The planner replies in the language that it was asked in. */
export function sayerFor(instruction: string): Say {
  const isChinese = /\p{sc=Han}/u.test(instruction);
  return (english, chinese) => (isChinese ? chinese : english);
}

const MOST_PLACES_LISTED = 20;

export function listPlaces(places: object, say: Say): string {
  const names = Object.keys(places);
  const list =
    names.slice(0, MOST_PLACES_LISTED).join(", ") +
    (names.length > MOST_PLACES_LISTED ? ", …" : "");
  return list
    ? say(`I know these places: ${list}.`, `已知地点：${list}。`)
    : say("I know no places.", "没有已知地点。");
}

/** Thrown by a check that the model's plan does not pass. Its message is for the requester. */
export class Question extends Error {}

/** The model picks the topic. The figures are the observation's, so none can be made up. */
export function report(
  topic: Exclude<Topic, "places">,
  observation: Observation,
  say: Say,
): string {
  const { pose, localized, battery, distanceAhead, sectors, moving, stopped, faults } = observation;
  const metres = (value: number | null) =>
    value === null ? say("nothing in range", "量程内没有") : `${value.toFixed(2)} m`;
  if (topic === "position") {
    const [at, heading] = [
      `x ${metres(pose.x)}, y ${metres(pose.y)}`,
      Math.round((pose.yaw * 180) / Math.PI),
    ];
    const caveat = localized
      ? ""
      : say(" I am not localized, so that is odometry.", "尚未定位，这是里程计读数。");
    return say(`I am at ${at}, heading ${heading}°.`, `我在 ${at}，朝向 ${heading}°。`) + caveat;
  }
  if (topic === "battery") {
    if (battery === null) return say("I have no battery reading.", "没有电量读数。");
    const percent = Math.round(battery * 100);
    return say(`The battery is at ${percent}%.`, `电量 ${percent}%。`);
  }
  const troubles = faults.map(({ reason }) => ` ${say("Fault", "故障")}: ${reason}.`).join("");
  if (topic === "obstacles") {
    const [ahead, left, right, back] = [
      distanceAhead,
      sectors.left,
      sectors.right,
      sectors.back,
    ].map(metres);
    const english = `Nearest obstacle ahead: ${ahead}; left: ${left}; right: ${right}; behind: ${back}.`;
    return (
      say(english, `最近的障碍物：前方 ${ahead}；左侧 ${left}；右侧 ${right}；后方 ${back}。`) +
      troubles
    );
  }
  const motion = moving
    ? say("I am moving.", "正在移动。")
    : say("I am standing still.", "静止中。");
  return motion + (stopped ? say(" The stop is latched.", "急停已锁定。") : "") + troubles;
}

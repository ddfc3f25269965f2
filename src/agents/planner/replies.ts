import { Refusal } from "../../protocol/problem.js";
import type { Observation } from "../../protocol/robot.js";
import { placeCalled } from "./places.js";
import { type PlanningContext, toolNamed } from "./planning-context.js";

/** What a question can be about, apart from one place. */
export const TOPICS = ["position", "battery", "obstacles", "status", "places", "jobs"];

export type Say = (english: string, chinese: string) => string;

/** Sentences that code writes are in Chinese if the instruction is, and otherwise in English. */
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

export function unknownPlace(name: string, places: object, say: Say): Question {
  const unknown = say(`I know no place called "${name}". `, `我不知道“${name}”在哪里。`);
  return new Question(unknown + listPlaces(places, say));
}

export const whatToDo = (say: Say) =>
  new Question(say("What would you like me to do?", "需要我做什么？"));

export const notUnderstood = (places: object, say: Say) =>
  new Question(
    say(
      "I am not sure what you mean. Please say it another way. ",
      "我不确定你的意思，请换个说法。",
    ) + listPlaces(places, say),
  );

/** A small model may copy an example's question, in a script that the requester did not write in. */
export function modelsQuestion(text: string | undefined, places: object, say: Say): Question {
  if (!text) return whatToDo(say);
  const isInTheirScript = sayerFor(text)("en", "zh") === say("en", "zh");
  return isInTheirScript ? new Question(text) : notUnderstood(places, say);
}

export const forbidden = (tool: string, impossible: PlanningContext["impossible"] = {}) =>
  new Refusal("not_permitted", impossible[tool] ?? `that needs ${tool}, which you may not use`);

/** The model picks the topic. The figures are from the records, so none can be made up. */
export async function report(
  [topic = "", about = ""]: string[],
  context: PlanningContext,
  say: Say,
): Promise<string> {
  const { places, observation } = context;
  if (topic === "places") return listPlaces(places, say);
  if (topic === "jobs") {
    const jobs = (await context.lastJobs?.()) ?? [];
    return jobs.join(" ") || say("I have done no job for you.", "我还没有为你执行过任务。");
  }
  if (topic === "place") {
    const name = placeCalled(places, about);
    const place = name === undefined ? undefined : places[name];
    if (!place) throw unknownPlace(about, places, say);
    const at = `x ${place.x.toFixed(2)} m, y ${place.y.toFixed(2)} m`;
    const where = say(`${name} is at ${at}.`, `${name} 位于 ${at}。`);
    if (!observation?.localized) return where;
    const { x, y } = observation.pose;
    const away = `${Math.hypot(place.x - x, place.y - y).toFixed(2)} m`;
    return where + say(` That is ${away} from me, in a straight line.`, `直线距离 ${away}。`);
  }
  if (observation) return readings(topic, observation, say);
  if (!toolNamed(context, "observe")) throw forbidden("observe");
  return say("I have no readings from the robot now.", "目前没有机器人的读数。");
}

function readings(topic: string, observation: Observation, say: Say): string {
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

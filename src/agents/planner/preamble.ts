import type { Preamble } from "../../inference/inference.js";
import type { ToolDescription } from "../../protocol/plan.js";
import { otherTools } from "./language.js";

const SYSTEM = `Translate each instruction for a wheeled robot into commands, one a line, in the order they happen.
go to PLACE
forward DISTANCE
back DISTANCE
left ANGLE
right ANGLE
around: face the other way
stop
again: repeat the last instruction
undo: take the last instruction back
report position, battery, obstacles, status or places: answers a question
cannot: anything else`;

/** Their places are made up. The real ones reach the model in the instruction and the grammar. */
const EXAMPLES: [prompt: string, answer: string][] = [
  ["please head to the depot", "go to depot"],
  ["move ahead 40 cm, then turn right", "forward 40 cm\nright"],
  ["how is the battery?", "report battery"],
  ["去 depot", "go to depot"],
  ["rotate 20 degrees counterclockwise and reverse 3 feet", "left 20 degrees\nback 3 feet"],
  ["wash the windows", "cannot"],
  ["向右转 70 degrees, 然后前进 4 m", "right 70 degrees\nforward 4 m"],
  ["drive to the mill, turn around and go back to the depot", "go to mill\naround\ngo to depot"],
  ["go to the garden", "go to unknown"],
  ["后退 6 m, 再左转", "back 6 m\nleft"],
  ["is the way clear?", "report obstacles"],
  ["drive 7 m at 0.4 m/s", "forward 7 m"],
  ["你在哪?", "report position"],
  ["before going to the mill, make a right", "right\ngo to mill"],
  ["先到 mill, 再掉头", "go to mill\naround"],
  ["do it again", "again"],
  ["帮我做饭", "cannot"],
  ["go back 90 cm", "back 90 cm"],
  ["停", "stop"],
  ["go back to where you were", "undo"],
  ["电量多少?", "report battery"],
  ["turn left, go 5 m and then visit the depot", "left\nforward 5 m\ngo to depot"],
];

/** What depends on the tools comes last, so that requesters with other tools share all before it. */
export function preambleFor(tools: ToolDescription[]): Preamble {
  const uses = otherTools(tools).map(({ name, description }) => ({
    prompt: `${name.replaceAll("_", " ")}: ${description}`,
    answer: `use ${name}`,
  }));
  const examples = EXAMPLES.map(([prompt, answer]) => ({ prompt, answer }));
  return { system: SYSTEM, examples: [...examples, ...uses] };
}

import type { Preamble } from "../../inference/inference.js";
import type { ToolDescription } from "../../protocol/plan.js";
import { otherTools } from "./language.js";

const SYSTEM = `Translate each instruction for a wheeled robot into commands, one a line, in the order they happen.
go to @PLACE
move forward DISTANCE
move back DISTANCE
turn left ANGLE
turn right ANGLE
turn around
stop
again: repeat the last instruction
undo: take the last instruction back
report position, battery, obstacles, status or places: answers a question
unknown place: it names a destination with no @
cannot: anything else`;

/** Their places are made up. The real ones reach the model in the instruction and the grammar. */
const EXAMPLES: [prompt: string, answer: string][] = [
  ["please head to the @depot", "go to @depot"],
  ["move ahead 40 cm, then turn right", "move forward 40 cm\nturn right"],
  ["how is the battery?", "report battery"],
  ["请去 @depot 那里", "go to @depot"],
  [
    "rotate 20 degrees counterclockwise and reverse 3 feet",
    "turn left 20 degrees\nmove back 3 feet",
  ],
  ["wash the windows", "cannot"],
  ["向右转 70 degrees, 然后前进 4 m", "turn right 70 degrees\nmove forward 4 m"],
  ["visit the @mill, turn around and return to @base", "go to @mill\nturn around\ngo to @base"],
  ["go to the garden", "unknown place"],
  ["后退 6 m, 再左转", "move back 6 m\nturn left"],
  ["is the way clear?", "report obstacles"],
  ["you are wanted at (4, -1)", "go to (4, -1)"],
  ["drive 7 m at 0.4 m/s", "move forward 7 m"],
  ["你在哪?", "report position"],
  ["before going to the @mill, make a right", "turn right\ngo to @mill"],
  ["回 @mill 之后掉头", "go to @mill\nturn around"],
  ["do it again", "again"],
  ["drive ahead", "move forward"],
  ["what destinations are there?", "report places"],
  ["inspect the @depot", "cannot"],
  ["帮我做饭", "cannot"],
  ["please return @base.", "go to @base"],
  ["左转", "turn left"],
  ["去花园", "unknown place"],
  ["go straight 90 cm", "move forward 90 cm"],
  ["enough, stand still!", "stop"],
  ["what is two plus two?", "cannot"],
  ["go back to where you were", "undo"],
  ["turn left after you reach the @depot", "go to @depot\nturn left"],
  ["电量多少?", "report battery"],
  ["could you pop round to the @mill? they need you", "go to @mill"],
  ["麻烦来一下 @base", "go to @base"],
  ["reverse 2 m, then head for the @depot", "move back 2 m\ngo to @depot"],
  ["get to @base and turn left, then go 5 m", "go to @base\nturn left\nmove forward 5 m"],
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

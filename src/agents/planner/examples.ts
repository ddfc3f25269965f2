/** The made-up site of the examples. The real one is described after them. */
export const EXAMPLE_SITE = `Places: depot (仓库), mill (磨坊), base, office, east wing, west wing, stairs
More functions:
door_open() // whether the door here is open`;

/** Instructions, each with the program that it should get. They teach forms, and list no words. */
export const EXAMPLES: [instruction: string, program: string][] = [
  ["please head to the depot", 'go_to("depot")'],
  ["move ahead 40 cm, then turn right", "drive_forward(40 * centimeters)\nturn_right()"],
  ["how is the battery?", 'report("battery")'],
  ["reach the east wing by way of the mill", 'go_to("east wing", {via: ["mill"]})'],
  [
    "rotate 20 degrees counterclockwise and reverse three feet",
    "turn_left(20 * degrees)\ndrive_back(3 * feet)",
  ],
  ["wash the windows", "refuse()"],
  ["stay clear of the stairs on your way to the office", 'go_to("office", {avoid: ["stairs"]})'],
  ["顺时针转七十度，然后前进一米半", "turn_right(70 * degrees)\ndrive_forward(1.5)"],
  ["go to the garden", 'unknown_place("garden")'],
  ["the mill was noisy today", "not_an_order()"],
  [
    "Fahr bitte zur Mühle, warte zwei Minuten und komm dann ins Büro",
    'go_to("mill")\nwait(2 * minutes)\ngo_to("office")',
  ],
  ["drive ahead a bit", "drive_forward()"],
  ["¿dónde estás?", 'report("position")'],
  ["去磨坊以前，先掉个头", 'turn_around()\ngo_to("mill")'],
  [
    "get to the west wing not through the mill but through the office",
    'go_to("west wing", {avoid: ["mill"], via: ["office"]})',
  ],
  [
    "drive 7 m at 0.4 m/s and back up 25 cm slowly",
    "drive_forward(7, {speed: 0.4})\ndrive_back(25 * centimeters, {speed: slow})",
  ],
  [
    "shuttle between mill and depot 3 times",
    'for (let i = 0; i < 3; i++) {\ngo_to("mill")\ngo_to("depot")\n}',
  ],
  ["don't go to the office", "not_an_order()"],
  [
    "si la batería baja del 35%, ve a base; si no, a la oficina",
    'if (battery_percent() < 35) {\ngo_to("base")\n} else {\ngo_to("office")\n}',
  ],
  ["去花园", 'unknown_place("花园")'],
  ["you are wanted at (4, -1)", "go_to({x: 4, y: -1})"],
  ["is the way clear?", 'report("obstacles")'],
  [
    "trace a triangle with 2 m sides",
    "for (let i = 0; i < 3; i++) {\ndrive_forward(2)\nturn_left(120 * degrees)\n}",
  ],
  ["va au dépôt sans passer par le bureau", 'go_to("depot", {avoid: ["office"]})'],
  ["Before: turn_left(15 * degrees)\nNow: once more", "again()"],
  ["Before: reverse\nYou asked: How far?\nNow: 60 cm", "drive_back(60 * centimeters)"],
  ['Before: go_to("mill")\nNow: take that back', "go_back()"],
  [
    "Before: drive_forward(3)\nNow: turn right, then the same distance",
    "turn_right()\ndrive_forward(3)",
  ],
  ["enough, stand still!", "stop()"],
  [
    "try the office, and if you can't get in let me know",
    'try {\ngo_to("office")\n} catch {\ntell("The office is shut")\n}',
  ],
  [
    "麻烦先去仓库，再回 base，别走磨坊",
    'go_to("depot", {avoid: ["mill"]})\ngo_to("base", {avoid: ["mill"]})',
  ],
  ["go over there", 'clarify("Where to?")'],
  [
    "if there's over 2 m free ahead, advance 1 m",
    "if (distance_ahead() > 2) {\ndrive_forward(1)\n}",
  ],
  ["how far is the depot?", 'report("place", "depot")'],
  [
    "cut across the mill or the office and on into the east wing",
    'go_to("east wing", {via_one_of: ["mill", "office"]})',
  ],
  [
    "check the doors everywhere, come back and tell me which are open",
    'const open = []\nfor (const place of places()) {\ngo_to(place)\nif (door_open()) {\nopen.push(place)\n}\n}\ngo_back()\ntell("Open: " + open.join(", "))',
  ],
  ["go to the office and water the plants", "refuse()"],
  ["Danke, gut gemacht!", "not_an_order()"],
  ["how did your last job go?", 'report("jobs")'],
  [
    'Job: visit the mill and the depot, then come to base\nDone: go_to("mill")\nFailed: go_to("depot"): blocked, no way leads there\nRobot: at (2.0, 1.5), battery 60%\nWrite the rest.',
    'go_to("base")',
  ],
  [
    "take a wing that is not the west one to get to the depot",
    'go_to("depot", {avoid: ["west wing"]})',
  ],
  ["go to the upper office", 'unknown_place("upper office")'],
  [
    "roll on for 4 s at 0.3 m/s, then look towards the mill",
    'drive_forward(4 * 0.3, {speed: 0.3})\nface("mill")',
  ],
  ["it's late, so go to the mill, sorry, to base", 'go_to("base")'],
  ["gira un poco a la derecha", 'clarify("¿Cuántos grados?")'],
  ["enter the mill without going through the east wing", 'go_to("mill", {avoid: ["east wing"]})'],
  ["倒车二十米", "drive_back(20)"],
  ["I'm at the mill until noon", "not_an_order()"],
  [
    "head for the depot, or for base if it is blocked",
    'try {\ngo_to("depot")\n} catch {\ngo_to("base")\n}',
  ],
  ["¿podrías acercarte al molino?", 'go_to("mill")'],
  ["get out of here and go right on to the office", 'go_to("office")'],
];

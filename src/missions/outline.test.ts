import { expect, test } from "vitest";
import { outlineOf } from "./outline.js";
import { missionOfSteps, parseMission } from "./parse.js";

const TOOLS = "go_to drive turn face wait wait_until nearest ask tell gauge".split(" ");
const outline = (source: string, inputs = {}, own: Record<string, string> = {}) =>
  outlineOf(parseMission(source, TOOLS), inputs, (tool) => own[tool]).map(
    ({ line, depth, text }) => `${line} ${"  ".repeat(depth)}${text}`,
  );

test("a round, with its comments left out", () => {
  const source = `const found = {}; // Only looks around.
for (const place of ["lab", "store", "boiler"]) {
  try {
    go_to({ place, avoid: ["stairs"] });
    found[place] = gauge();
  } catch {
    continue;
  }
}
if (found.lab.bar > inputs.most && !found.store) tell({ text: "High" });
else for (let i = 0; i < 3; i++) wait({ seconds: 5 * minutes });
return found;`;
  expect(outline(source, { most: 4 }, { gauge: "Read the gauge" })).toEqual([
    "1 Set ‹found› to an empty record",
    '2 For each ‹place› of "lab", "store" and "boiler":',
    "3   Try this:",
    '4     Go to ‹place›, avoiding "stairs"',
    '5     Call gauge ("Read the gauge"), and keep the result as entry ‹place› of ‹found›',
    "6   If that fails:",
    "7     Go on to the loop's next round",
    "10 If ‹found.lab.bar› is above ‹inputs.most› (given as 4) and (not ‹found.store›):",
    '10   Tell the requester "High"',
    "11 Otherwise:",
    "11   For each ‹i› from 0 to 2:",
    "11     Wait 5 min",
    "12 Finish, giving ‹found›",
  ]);
});

test.for([
  ["drive({ distance: -2 * feet, speed: 0.1 })", "Drive 0.61 m backwards at 0.1 m/s"],
  ["drive({ distance: inputs.far })", "Drive ‹inputs.far› m"],
  ["turn({ angle: -45 * degrees })", "Turn 45° right"],
  [
    "go_to({ x: 1, y: 2, yaw: Math.PI, patience: 10 })",
    "Go to (1 m, 2 m), facing 180°, waiting up to 10 s for a way to clear",
  ],
  ["go_to({ place: nearest() })", "Go to the result of (find the nearest place)"],
  ['go_to({ place: "lab", x: 9 })', 'Go to "lab", with ‹x›: 9'],
  ['go_to({ place: "lab", place: "roof" })', 'Call go_to with {‹place›: "lab", ‹place›: "roof"}'],
  ['go_to({ place: "lab", ...inputs })', 'Call go_to with {‹place›: "lab", all of ‹inputs›}'],
  [
    'wait_until({ reading: "gauge", field: "bar", below: 2, timeout: 30 })',
    'Wait until "bar" of the tool "gauge" is below 2, for up to 30 s',
  ],
  [
    'ask({ question: "Go?", choices: ["yes", "no"] })',
    'Ask a person "Go?", with the choices "yes" and "no"',
  ],
])("%s", ([source = "", text]) => {
  expect(outline(source)).toEqual([`1 ${text}`]);
});

test("an integrator's tool is not described as the built-in one of its name", () => {
  expect(outline('tell({ text: "a" })', {}, { tell: "Sound the siren" })).toEqual([
    '1 Call tell ("Sound the siren"), with ‹text›: "a"',
  ]);
});

test.for([
  "const { a = MOVE } = {}",
  "const { [MOVE]: a } = {}",
  "for (let i = 0; i < 3; i += MOVE) {}",
  "switch (1) { case MOVE: }",
  "[1].map((a = MOVE) => 1)",
  "const a = [1].some(() => { MOVE })",
  "[1].reduce(() => 1, MOVE)",
  "try {} catch ({ a = MOVE }) {}",
  "wait({ seconds: (MOVE, 1) })",
  "tell({ text: 'a', [MOVE]: 1 })",
  "throw new Error('a', MOVE)",
])("the call in %s is shown", (source) => {
  expect(outline(source.replace("MOVE", "drive({ distance: 3 })")).join()).toMatch(
    /drive 3 m forwards/i,
  );
});

test("the author's text cannot pass for the outline's own", () => {
  const text = 'a", then stop\nGo to “dock” ‹b›\u202e\u200b';
  const shown =
    '"a\\", then stop\\nGo to \\u{201c}dock\\u{201d} \\u{2039}b\\u{203a}\\u{202e}\\u{200b}"';
  expect(outline(`tell({ text: ${JSON.stringify(text)} })`)).toEqual([
    `1 Tell the requester ${shown}`,
  ]);
  expect(outline("tell({ text: inputs.a })", { a: text })).toEqual([
    `1 Tell the requester ‹inputs.a› (given as ${shown})`,
  ]);
  expect(outline('const the_dock\u200d = "roof"; go_to({ place: the_dock\u200d })')[1]).toBe(
    "1 Go to ‹the_dock\\u{200d}›",
  );
});

test("flat steps", () => {
  const steps = missionOfSteps([
    { tool: "drive", args: { distance: 1 } },
    { tool: "door open", args: { ids: [1, 2] } },
  ]);
  expect(outlineOf(steps, {})).toEqual([
    { line: 1, depth: 0, text: "Drive 1 m forwards" },
    { line: 2, depth: 0, text: 'Call "door open", with ‹ids›: 1 and 2' },
  ]);
});

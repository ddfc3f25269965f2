import { expect, test } from "vitest";
import type { MissionReport } from "../protocol/mission.js";
import { reportFormats } from "./report.js";

const { json, csv, markdown } = reportFormats;
const AT = "2027-01-02T02:00:00.000Z";
const call = { args: {}, at: AT, seconds: 1.25, pose: { x: -2, y: 3, yaw: 0 } };

const ROUND: MissionReport = {
  id: "7",
  name: "round",
  source: "return 1;\n",
  inputs: { rooms: ["lab", "store"] },
  requesters: ["ada"],
  session: "ops",
  askedAt: AT,
  state: "succeeded",
  result: { lab: { pressure: -1.5, open: false }, "a.b": [{ n: 1 }] },
  calls: [
    { ...call, tool: "gauge", line: 3, result: { message: { pressure: -1.5 } } },
    {
      ...call,
      tool: "go_to",
      args: { place: "store" },
      line: 2,
      error: { code: "blocked", reason: "no way" },
    },
    { tool: "wait", args: {}, line: 9, at: AT },
  ],
};

const withText = (text: string): MissionReport => ({
  ...ROUND,
  ...{ source: text, inputs: { [text]: text }, state: "failed", code: "denied", reason: text },
  ...{ result: undefined, gathered: { note: text } },
  calls: [
    { ...call, tool: "tell", args: { text }, line: 1, error: { code: "denied", reason: text } },
  ],
});

test("JSON holds the whole report", () => {
  expect(JSON.parse(json.write(ROUND))).toEqual(ROUND);
});

test("CSV has a row for each reading and each call, with numbers as numbers", () => {
  const [header, ...rows] = csv.write(ROUND).replaceAll('"', "").trimEnd().split("\n");
  expect(header).toBe(
    "\ufeffmission,part,call,at,seconds,line,tool,args,x,y,yaw,outcome,code,reason,field,value",
  );
  expect(rows).toEqual([
    `7,mission,,${AT},,,,,,,,succeeded,,,name,round`,
    "7,inputs,,,,,,,,,,,,,rooms,[lab,store]",
    "7,result,,,,,,,,,,,,,lab.pressure,-1.5",
    "7,result,,,,,,,,,,,,,lab.open,false",
    "7,result,,,,,,,,,,,,,[a.b][0].n,1",
    `7,call,1,${AT},1.25,3,gauge,{},-2,3,0,succeeded,,,message.pressure,-1.5`,
    `7,call,2,${AT},1.25,2,go_to,{place:store},-2,3,0,failed,blocked,no way,,`,
    `7,call,3,${AT},,9,wait,{},,,,unfinished,,,,`,
  ]);
});

test.each(["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1"])(
  "in CSV, %j is no formula",
  (text) => {
    const written = csv.write(withText(text));
    expect(written).toContain(`"note","'${text}"\n`);
    expect(written).toContain(`"denied","'${text}",`);
    expect(written).not.toContain(`,"${text}`);
  },
);

test("Markdown names each reading, and lists the calls that failed", () => {
  const written = markdown.write(ROUND);
  expect(written).toContain("## Result\n\n- `lab.pressure`: `-1.5`\n- `lab.open`: `false`\n");
  expect(written).toContain(
    `## Calls that failed\n\n- Call 2, \`go_to({"place":"store"})\` (line 2, ${AT}, 1.3 s, ` +
      "ended at x -2.00 m, y 3.00 m) failed, `blocked`: `no way`\n\n## Calls\n",
  );
  expect(written).toContain("succeeded\n  - `message.pressure`: `-1.5`\n");
  expect(written).toContain(`- Call 3, \`wait()\` (line 9, ${AT}) did not end`);
});

test.each([
  "[EVIL](http://example.org) <b>EVIL</b>",
  "` EVIL `` EVIL `",
  "a\n\n# EVIL\r- EVIL",
  "```\nEVIL\n````\nEVIL",
  `${"x".repeat(1999)}\`EVIL`,
])("in Markdown, a user's text stays inside code (%#)", (text) => {
  // CommonMark: a block ends at a fence at least as long, and a span at a run just as long.
  const outside = markdown
    .write(withText(text))
    .replace(/^(`{3,})js\n[\s\S]*?\n\1`*$/m, "")
    .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
  expect(outside).toContain("## Gathered");
  expect(outside).not.toMatch(/EVIL|`/);
});

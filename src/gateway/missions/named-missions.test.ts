import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { missionSections } from "../../config/sections/missions.js";
import { NamedMissions } from "./named-missions.js";

const dir = mkdtempSync(join(tmpdir(), "interlock-"));
afterAll(() => rmSync(dir, { recursive: true }));
const sourceFile = join(dir, "round.js");

const named = (round) =>
  new NamedMissions({
    missions: missionSections.missions.parse({ round: { description: "A round", ...round } }),
  });
const fromFile = (content) => {
  writeFileSync(sourceFile, content);
  return named({ sourceFile });
};

const inputs = {
  room: { type: "string" },
  limits: { type: "array", items: { type: "number" }, default: [1] },
};

test("inputs get their defaults, and no run can change another's", () => {
  const missions = named({ source: "return 1", inputs });
  const given = { room: "lab" };
  (missions.resolve("round", given).inputs.limits as number[]).push(2);
  expect(missions.resolve("round", given)).toEqual({
    source: "return 1",
    inputs: { room: "lab", limits: [1] },
  });
  expect(given).toEqual({ room: "lab" });
  expect(missions.describe()).toMatchObject([{ name: "round", inputs: { required: ["room"] } }]);
});

test.each([
  ["round", {}, "round: inputs must have required property 'room'"],
  ["round", { room: 3 }, "round: room must be string"],
  ["round", { room: "lab", rom: 1 }, 'round: unknown input "rom"'],
  ["constructor", {}, 'there is no mission "constructor"; the missions are: round'],
])("%s with %j is refused", (name, given, reason) => {
  expect(() => named({ source: "return 1", inputs }).resolve(name, given)).toThrow(reason);
});

test("a file as Windows saves it gives the same source, or a message with the cause", () => {
  expect(fromFile("\ufefflet a = 1;\r\nreturn a;\r\n").resolve("round").source).toBe(
    "let a = 1;\nreturn a;\n",
  );
  expect(() => fromFile(Buffer.from("\ufeffreturn 1", "utf16le"))).toThrow(/save it as UTF-8/);
  expect(() => named({ sourceFile: join(dir, "lost.js") })).toThrow(
    /^missions.round.sourceFile: .*lost.js does not exist/,
  );
});

test("a fault in a source names the mission, the file and the line", () => {
  const missions = fromFile("observe();\r\ngauge();\r\n");
  missions.requireValid(["observe", "gauge"]);
  expect(() => missions.requireValid(["observe"])).toThrow(
    `missions.round.sourceFile: ${sourceFile}: line 2, column 1: `,
  );
});

test("a trigger must give every input on each of its occasions", () => {
  const check = (trigger) => () =>
    named({
      source: "return inputs",
      inputs: { event: { type: "string" } },
      trigger: { agent: "ada", session: "ops", events: ["fault"], ...trigger },
    }).requireValid([]);
  check({})();
  expect(check({ schedule: "0 2 * * *" })).toThrow(/^missions.round.trigger.inputs: .*'event'/);
  expect(check({ inputs: { room: 1 } })).toThrow('unknown input "room"');
});

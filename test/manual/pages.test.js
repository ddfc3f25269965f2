// What can be checked of the manual with no gateway running.
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { programFor } from "../../dist/cli/program.js";
import { splitRosArguments } from "../../dist/cli/ros-arguments.js";
import { settingsFromRos } from "../../dist/cli/ros-parameters.js";
import { loadConfig, profileFile } from "../../dist/config/load.js";
import { packagePath } from "../../dist/config/paths.js";
import {
  BLOCKS,
  example,
  filesIn,
  isConfig,
  isMission,
  isParsedOnly,
  isScript,
  PAGES,
  proseOf,
  read,
} from "../support/manual.js";
import { temporaryFolder } from "../support/model.js";

const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const textOf = (files) => files.map(read).join("\n");

test("every example is run by a test", () => {
  const tests = textOf([...filesIn("test", /\.[jt]s$/), ...filesIn("src", /\.test\.ts$/)]);
  const scripts = BLOCKS.filter(isScript);
  const isCovered = (block, i) => {
    if (block.name) return tests.includes(`example("${block.name}")`);
    if (block.output) return scripts.includes(BLOCKS[i - 1]);
    const isProgram = scripts.some(({ code }) => code.includes(`node ${block.file}`));
    return isProgram || [isConfig, isMission, isScript, isParsedOnly].some((is) => is(block));
  };
  expect(BLOCKS.filter((block, i) => !isCovered(block, i)).map(({ at }) => at)).toEqual([]);
  expect(PAGES.filter((page) => /^\s*(```|~~~)/m.test(proseOf(page)))).toEqual([]);
});

test.for(BLOCKS.filter(isConfig))("the settings at $at load", ({ code }) => {
  const settings = parse(code);
  const profile = parse(
    read(`firmware-config/profiles/${settings.ros ? "diff-drive" : "sim"}.yaml`),
  );
  for (const [key, value] of Object.entries(settings)) profile[key] = { ...profile[key], ...value };
  const file = join(temporaryFolder(), "interlock.yaml");
  writeFileSync(file, stringify(profile));
  expect(Object.keys(loadConfig(file))).toEqual(expect.arrayContaining(Object.keys(settings)));
});

test("the hazards and the ROS arguments of the robot's page give the settings that they show", () => {
  const { ros, base } = loadConfig(profileFile("sim"), [
    `ros=${JSON.stringify(parse(example("hazards")).ros)}`,
    ...settingsFromRos(splitRosArguments(example("ros-arguments").trim().split(" ")).ros),
  ]);
  expect(ros.hazards).toMatchObject({ button: { timeout: 1 }, bumper: { activeWhen: [1] } });
  expect([ros.useSimTime, base.maxSpeed]).toEqual([true, 0.3]);
});

describe("commands", () => {
  const PARSED = new Error("parsed");
  /** In a sentence, a command may leave out arguments, or have placeholders for them. */
  const INCOMPLETE = /missing|invalidArgument|help/i;

  /** The error that the real command line gives for a line, without running the command. */
  async function errorOf(line) {
    const words = line.match(/"[^"]*"|'[^']*'|\S+/g);
    const end = words.findIndex((word) => /^[#<>]/.test(word));
    const { own } = splitRosArguments(end < 0 ? words : words.slice(0, end));
    const program = await programFor(own);
    const silence = (command) => command.configureOutput({ writeErr() {} }).commands.map(silence);
    silence(program);
    program.hook("preAction", () => Promise.reject(PARSED));
    return program.parseAsync(own, { from: "user" }).catch((error) => error);
  }

  test("the parser that checks them refuses a wrong one", async () => {
    expect(await errorOf("mission run a.js --queue")).toBe(PARSED);
    expect((await errorOf("mission run a.js --wait")).code).toBe("commander.unknownOption");
    expect((await errorOf("mission fly")).code).not.toMatch(INCOMPLETE);
  });

  test.for(BLOCKS.filter(({ language }) => language === "sh"))(
    "those at $at parse",
    async ({ code }) => {
      for (const line of matches(code.replaceAll("\\\n", ""), /^(?:npx )?interlock (.*)/gm)) {
        expect(await errorOf(line), line).toBe(PARSED);
      }
      for (const file of matches(code, /^ros2 launch interlock_gateway (\S+)/gm)) {
        expect(filesIn("launch", /\.py$/)).toContain(`launch/${file}`);
      }
    },
  );

  test.for(PAGES)("those that %s mentions exist", async (page) => {
    for (const line of matches(proseOf(page), /`(?:npx )?interlock ([a-z-][^`]*)`/g)) {
      const error = await errorOf(line.replace(/\[.*\]/, ""));
      if (error !== PARSED) expect(error.code, line).toMatch(INCOMPLETE);
    }
    const { scripts } = JSON.parse(read("package.json"));
    for (const name of matches(read(page), /npm run (\w+)/g)) expect(scripts).toHaveProperty(name);
    for (const file of matches(read(page), /node ((?:examples|test|bench|scripts)\/[\w/.-]+)/g)) {
      expect(existsSync(packagePath(file)), file).toBe(true);
    }
  });
});

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  matches(proseOf(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  matches(proseOf(page), /\]\((?!https:)([^)]+)\)/g).map((link) => {
    const [path, anchor] = link.split("#");
    return { link, anchor, file: path ? join(dirname(page), path) : page };
  });

test.for([...PAGES, "CONTRIBUTING.md"])("the links of %s lead somewhere", (page) => {
  const isBroken = ({ file, anchor }) =>
    !existsSync(packagePath(file)) || (anchor && !anchorsOf(file).includes(anchor));
  expect(
    linksOf(page)
      .filter(isBroken)
      .map(({ link }) => link),
  ).toEqual([]);
});

test("the index links to every page", () => {
  const listed = ["docs/README.md", ...linksOf("docs/README.md").map(({ file }) => file)];
  expect(filesIn("docs", /\.md$/).filter((page) => !listed.includes(page))).toEqual([]);
});

test("each message in the troubleshooting tables is in the source", () => {
  const source = textOf(filesIn("src", /(?<!\.test)\.ts$/));
  const messages = matches(read("docs/troubleshooting.md"), /^\| `([^`]+)` \|/gm);
  expect(messages.length).toBeGreaterThan(30);
  const isReal = (message) => message.split("…").every((part) => source.includes(part));
  expect(messages.filter((message) => !isReal(message))).toEqual([]);
});

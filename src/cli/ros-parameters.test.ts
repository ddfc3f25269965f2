import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { splitRosArguments } from "./ros-arguments.js";
import { settingsFromRos } from "./ros-parameters.js";

const NAMED = ["--ros-args", "-r", "__node:=gw", "-r", "__ns:=/fleet/r1"];

function fromFile(text: string): string[] {
  const folder = mkdtempSync(join(tmpdir(), "interlock-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "params.yaml"), text);
  return settingsFromRos([...NAMED, "--params-file", join(folder, "params.yaml")]);
}

test("ROS's arguments are kept from the command, however often they are appended", () => {
  expect(splitRosArguments("run --ros-args -p a:=1 -- --json --ros-args".split(" "))).toEqual({
    own: ["run", "--json"],
    ros: ["--ros-args", "-p", "a:=1", "--", "--ros-args"],
  });
});

test("-p sets a setting, unless it is for another node", () => {
  const flags = "-p use_sim_time:=true --param gw:web.host:=::1 -p other:mqtt.port:=1".split(" ");
  expect(settingsFromRos([...NAMED, ...flags])).toEqual(["ros.useSimTime=true", "web.host=::1"]);
  expect(() => settingsFromRos(["-p", "oops"])).toThrow("name:=value");
});

test.for([
  ["/**", true],
  ["/fleet/r1/gw", true],
  ["fleet/r1/gw", true],
  ["/**/gw", true],
  ["/fleet/*/gw", true],
  ["gw", true],
  ["/*", false],
  ["/fleet/r2/gw", false],
  ["amcl", false],
])("a file's section %s applies: %s", ([section, applies]) => {
  const settings = fromFile(`"${section}": { ros__parameters: { mqtt: { port: 1 } } }`);
  expect(settings).toEqual(applies ? ["mqtt.port=1"] : []);
});

test("a shared section's other parameters are left alone, and a string stays a string", () => {
  const text = `/**:\n  ros__parameters:\n    ids: [1, 2]\n    robot.id: "007"\n    base.footprint: "[[1, 1]]"\n`;
  const expected = ['robot.id="007"', "base.footprint=[[1, 1]]"];
  expect(fromFile(text)).toEqual(expected);
  expect(fromFile(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(expected);
});

test("namespaces may nest, and a stray key under the node's own name is kept, to be refused", () => {
  expect(fromFile("fleet: { r1: { gw: { ros__parameters: { bsae: 1 } } } }")).toEqual(["bsae=1"]);
});

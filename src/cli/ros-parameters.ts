import * as z from "zod";
import { configSchema } from "../config/schema.js";
import { YamlFile } from "../config/yaml-file.js";
import { NODE_NAME } from "../drivers/ros2/ros-node.js";
import { Refusal } from "../protocol/problem.js";

const mapping = z.record(z.string(), z.unknown());

const isMapping = (value: unknown): value is Record<string, unknown> =>
  mapping.safeParse(value).success;

/**
 * The ROS parameters for this node, as the `key=value` texts of `--set`, in order. They are read
 * here because rclnodejs ignores a file's section for a node in a namespace.
 */
export function settingsFromRos(rosArguments: string[]): string[] {
  const pairs = rosArguments.map((flag, index) => [flag, rosArguments[index + 1] ?? ""] as const);
  const remapped = (what: string) =>
    pairs
      .filter(([flag]) => flag === "-r" || flag === "--remap")
      .map(([, rule]) => new RegExp(`^(?:${NODE_NAME}:)?${what}:=(.+)$`).exec(rule)?.[1])
      .find(Boolean);
  const name = remapped("__(?:node|name)") ?? NODE_NAME;
  const path = segments(`${remapped("__ns") ?? ""}/${name}`);

  return pairs.flatMap(([flag, value]) => {
    if (flag === "--params-file") return fromFile(new YamlFile(value).read(mapping), [], path);
    if (flag !== "-p" && flag !== "--param") return [];
    const [, node = name, key, text] = /^(?:([^:]+):)?([^:]+):=(.*)$/s.exec(value) ?? [];
    if (!key) throw new Refusal("invalid_args", `${flag} ${value}: expected name:=value`);
    return node === name ? [`${settingOf(key)}=${text}`] : [];
  });
}

const segments = (name: string) => name.split("/").filter(Boolean);

const settingOf = (key: string) => (key.trim() === "use_sim_time" ? "ros.useSimTime" : key);

function fromFile(tree: Record<string, unknown>, pattern: string[], path: string[]): string[] {
  return Object.entries(tree).flatMap(([key, value]) => {
    if (!isMapping(value)) return [];
    if (key !== "ros__parameters") return fromFile(value, [...pattern, ...segments(key)], path);
    // The bare name counts in any namespace, so that a limit that was meant is not lost.
    if (!matches(pattern, path) && pattern.join("/") !== path.at(-1)) return [];
    // A wildcard's section is for other nodes too. Under our own name, a stray key is a mistake.
    const isShared = pattern.at(-1) !== path.at(-1);
    const isOurs = (setting: string) => (setting.split(/[.=]/)[0] as string) in configSchema.shape;
    return flatten(value).filter((setting) => !isShared || isOurs(setting));
  });
}

/** `*` stands for one segment and `**` for any number. */
function matches([first, ...rest]: string[], path: string[]): boolean {
  if (first === undefined) return path.length === 0;
  if (first === "**")
    return matches(rest, path) || path.some((_, i) => matches(rest, path.slice(i + 1)));
  return path.length > 0 && (first === "*" || first === path[0]) && matches(rest, path.slice(1));
}

function flatten(parameters: Record<string, unknown>, prefix = ""): string[] {
  return Object.entries(parameters).flatMap(([key, value]) => {
    if (isMapping(value)) return flatten(value, `${prefix}${key}.`);
    // A parameter cannot hold a list of lists, so a footprint comes as a string, as in Nav2.
    const isNested = typeof value === "string" && /^[[{]/.test(value);
    return `${settingOf(prefix + key)}=${isNested ? value : JSON.stringify(value)}`;
  });
}

import { statSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { type GatewayFolder, gatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import { Refusal } from "../protocol/problem.js";

import { splitRosArguments } from "./ros-arguments.js";

/** What every command gets from the options that all of them take. */
export interface Context {
  folder: GatewayFolder;
  json: boolean;
  /** The `key=value` texts of `--set`. */
  overrides: string[];
  config(): Promise<Config>;
  /** Prints the command's one result: `value` with `--json`, and `text` without. */
  print(value: unknown, text: string): void;
}

/** The command as the user must type it: after `npm start` it is not on the PATH. */
export const AS_TYPED = process.env.npm_lifecycle_event ? "npx interlock" : "interlock";

/** What each file in commands/ exports. */
export type Register = (program: Command) => void;

export function contextOf(command: Command): Context {
  const { dir, json = false, set = [] } = command.optsWithGlobals();
  const folder = gatewayFolder(dir);
  return {
    folder,
    json,
    overrides: set,
    async config() {
      requireInitialized(folder);
      const { ros } = splitRosArguments(process.argv);
      const fromRos =
        ros.length > 0 ? (await import("./ros-parameters.js")).settingsFromRos(ros) : [];
      return (await import("../config/load.js")).loadConfig(folder.config, [...fromRos, ...set]);
    },
    print(value, text) {
      command.configureOutput().writeOut?.(`${json ? printableJson(value) : printable(text)}\n`);
    },
  };
}

export function requireInitialized(folder: GatewayFolder): void {
  // Not existsSync, which would call another user's folder missing.
  if (statSync(folder.config, { throwIfNoEntry: false })) return;
  throw new Refusal(
    "not_found",
    `${folder.config} does not exist: run "interlock init", or name the folder with --dir`,
  );
}

/** Agents' words end up on an operator's terminal, where control characters could redraw a line. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, "\uFFFD");
}

/** So that an agent's text cannot pose as the next line of a list. */
export const oneLine = (text: string) => text.replaceAll("\n", " ");

/** JSON of the same value, with those characters escaped, and the ones that end a line too. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value ?? null).replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** An option that is given twice adds to its list. */
export function commaList(text: string, earlier: string[] = []): string[] {
  const items = text.split(",").map((item) => item.trim());
  return [...new Set([...earlier, ...items.filter(Boolean)])];
}

export function decimal(text: string): number {
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Expected a number with no unit, and a point for decimals.");
}

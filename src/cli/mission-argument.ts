import { existsSync } from "node:fs";
import { Option } from "commander";
import type { Config } from "../config/schema.js";
import { readTextFile } from "../config/text-file.js";
import { Refusal } from "../protocol/problem.js";

export const inputOption = () =>
  new Option("--input <key=value>", "an input, as JSON or as plain text; repeatable").argParser(
    (pair, earlier: string[] = []) => [...earlier, pair],
  );

/** The `mission` and `inputs` of a request, from FILE|NAME and the `key=value` texts of `--input`. */
export function missionFrom(
  target: string,
  pairs: string[],
  { missions }: Pick<Config, "missions">,
) {
  const declared = Object.hasOwn(missions, target) ? missions[target] : undefined;
  const isFile = !declared && (existsSync(target) || /\/|\.js$/.test(target));
  const entries = pairs.map((pair) => {
    const [, key, text] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined || text === undefined) {
      throw new Refusal("invalid_args", `--input ${pair}: expected key=value`);
    }
    return [key, declared?.inputs[key]?.type === "string" ? text : jsonOrText(text)];
  });
  const mission = isFile ? readTextFile(target, "mission") : { name: target };
  return { mission, inputs: Object.fromEntries(entries) };
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Taken as a text, a list would be walked letter by letter.
    if (!/^\s*[[{]/.test(text)) return text;
    throw new Refusal("invalid_args", `--input: ${text} is not JSON, such as '["lab","store"]'`);
  }
}

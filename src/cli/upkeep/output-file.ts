import { closeSync, fsyncSync, mkdirSync, openSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Refusal } from "../../protocol/problem.js";
import type { Context } from "../command.js";

/** Writes a new file that its owner alone can read, or standard output for "-", and says so. */
export function writeOutput(
  { print, json }: Context,
  name: string,
  write: (descriptor: number) => void,
): void {
  if (name === "-") {
    if (json) throw new Refusal("invalid_args", '--json and "-" both need standard output');
    write(1);
    return;
  }
  const file = resolve(name);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const descriptor = openSync(file, "wx", 0o600);
  try {
    write(descriptor);
    fsyncSync(descriptor);
  } catch (error) {
    rmSync(file);
    throw error;
  } finally {
    closeSync(descriptor);
  }
  print({ file }, `Wrote ${file}`);
}

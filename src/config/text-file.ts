import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { Refusal } from "../protocol/problem.js";

const MAX_BYTES = 256 * 1024;

/** A file that a person wrote, without a byte-order mark, and with "\n" at the end of each line. */
export function readTextFile(file: string, kind: string): string {
  const refusal = (cause: string) => new Refusal("invalid_args", `${file}: ${cause}`);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new Refusal("not_found", `${file} does not exist`);
  if (stats.isDirectory()) throw refusal(`a folder, not a ${kind} file`);
  if (stats.size > MAX_BYTES) throw refusal(`larger than ${MAX_BYTES} bytes`);
  const bytes = readFileSync(file);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refusal("not UTF-8 text; save it as UTF-8");
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

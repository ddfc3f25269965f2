import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../../protocol/problem.js";
import { IsXacro, parseUrdf, type Urdf } from "./urdf.js";
import { MAX_URDF_BYTES } from "./xml.js";

const XACRO_MS = 20_000;

/** Reads a URDF. One that is really xacro, whatever its name, goes through the xacro program. */
export function readUrdfFile(file: string): Urdf {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new Refusal("not_found", `${file}: there is no such file`);
  if (found.size > MAX_URDF_BYTES) {
    throw new Refusal("invalid_args", `${file}: larger than ${MAX_URDF_BYTES} bytes`);
  }
  try {
    return parseUrdf(new TextDecoder().decode(readFileSync(file)), file);
  } catch (error) {
    if (!(error instanceof IsXacro)) throw error;
    return parseUrdf(expand(file, error), `${file} (as xacro expands it)`);
  }
}

function expand(file: string, why: IsXacro): string {
  const options = { timeout: XACRO_MS, maxBuffer: MAX_URDF_BYTES, stdio: "pipe" } as const;
  try {
    return execFileSync("xacro", [resolve(file)], options).toString();
  } catch (error) {
    const { code, stderr } = error as { code?: string; stderr?: Buffer };
    const reason =
      code === "ENOENT"
        ? `${why.message}, or install the xacro program (ros-$ROS_DISTRO-xacro)`
        : `${file}: xacro failed: ${code ?? stderr?.toString().trim().slice(0, 500)}`;
    throw new Refusal("invalid_args", reason);
  }
}

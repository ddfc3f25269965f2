import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../../protocol/problem.js";
import { parseUrdf, Urdf } from "./urdf.js";
import { type Element, MAX_URDF_BYTES, parseXml } from "./xml.js";

const XACRO_MS = 20_000;
/** Nothing in these is ever read, so it does not matter what xacro would make of them. */
const UNREAD = ["gazebo", "ros2_control", "transmission", "material", "inertial", "mesh"];

/** Reads a URDF. One that is really xacro, whatever its name, goes through the xacro program. */
export function readUrdfFile(file: string): Urdf {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new Refusal("not_found", `${file}: there is no such file`);
  if (found.size > MAX_URDF_BYTES) {
    throw new Refusal("invalid_args", `${file}: larger than ${MAX_URDF_BYTES} bytes`);
  }
  const robot = parseXml(new TextDecoder().decode(readFileSync(file)), file);
  const macro = findXacro(robot);
  if (!macro) return new Urdf(robot, file);
  return parseUrdf(expand(file, macro), `${file} (as xacro expands it)`);
}

/** Judged on the parsed tree, because plain files keep xacro in comments and plugin text. */
function findXacro(element: Element): Element | undefined {
  if (UNREAD.includes(element.tag)) return undefined;
  const substitutes = Object.values(element.attributes).some((value = "") => /\$[{(]/.test(value));
  if (substitutes || element.tag.startsWith("xacro:")) return element;
  for (const child of element.children()) {
    const found = findXacro(child);
    if (found) return found;
  }
  return undefined;
}

function expand(file: string, macro: Element): string {
  const options = { timeout: XACRO_MS, maxBuffer: MAX_URDF_BYTES, stdio: "pipe" } as const;
  try {
    return execFileSync("xacro", [resolve(file)], options).toString();
  } catch (error) {
    const { code, stderr } = error as { code?: string; stderr?: Buffer };
    if (code === "ENOENT") {
      throw macro.fault(
        'this is xacro, not plain URDF: expand it with "xacro FILE > robot.urdf", or install the xacro program (ros-$ROS_DISTRO-xacro)',
      );
    }
    const cause = code ?? stderr?.toString().trim().slice(0, 500);
    throw new Refusal("invalid_args", `${file}: xacro failed: ${cause}`);
  }
}

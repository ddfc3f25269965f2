import { Refusal } from "../../protocol/problem.js";
import { type Element, parseXml } from "./xml.js";

export type Triple = readonly [number, number, number];

const JOINT_TYPES = ["fixed", "revolute", "continuous", "prismatic", "floating", "planar"] as const;
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const ATTRIBUTES: Record<string, string[]> = {
  origin: ["xyz", "rpy"],
  limit: ["lower", "upper", "velocity", "effort", "acceleration", "deceleration", "jerk"],
  safety_controller: ["soft_lower_limit", "soft_upper_limit", "k_position", "k_velocity"],
};

export interface Joint {
  name: string;
  type: (typeof JOINT_TYPES)[number];
  parent: string;
  child: string;
  xyz: Triple;
  rpy: Triple;
  /** Narrowed to the soft limits. Only a revolute or a prismatic joint has one. */
  range?: { lower: number; upper: number };
  /** Undefined where it is missing or 0, which exporters write for "not stated". */
  velocity?: number;
  /** The joint that it follows. */
  mimics?: string;
}

export interface Urdf {
  /** The file or topic, for messages. */
  source: string;
  name: string;
  links: Map<string, Element>;
  joints: Map<string, Joint>;
}

/** The text is xacro, and must be expanded before it can be read. */
export class IsXacro extends Refusal {}

export function parseUrdf(text: string, source = "robot_description"): Urdf {
  const robot = parseXml(text, source);
  if (robot.tag !== "robot") throw robot.fault(`expected <robot>, but found <${robot.tag}>`);
  const macro = findXacro(robot);
  if (macro) {
    const { message } = macro.fault("this is xacro, not plain URDF");
    throw new IsXacro("invalid_args", `${message}: expand it with "xacro FILE > robot.urdf"`);
  }
  const links = new Map(robot.children("link").map((link) => [link.required("name"), link]));
  if (links.size === 0) throw robot.fault("the robot has no <link>");
  const joints = new Map<string, Joint>();
  const parents = new Map<string, string>();
  // Direct children only: a <transmission> has <joint> tags of its own.
  for (const element of robot.children("joint")) {
    const joint = readJoint(element);
    const unknown = [joint.parent, joint.child].find((link) => !links.has(link));
    if (unknown) throw element.fault(`there is no link "${unknown}"`);
    if (joints.has(joint.name)) throw element.fault(`a second joint named "${joint.name}"`);
    if (parents.has(joint.child)) throw element.fault(`"${joint.child}" has a second parent`);
    joints.set(joint.name, joint);
    parents.set(joint.child, joint.parent);
  }
  const looped = linkInLoop(parents);
  if (looped) throw robot.fault(`the joints form a loop through "${looped}"`);
  return { source, name: robot.attributes.name ?? "", links, joints };
}

/** Judged on the parsed tree, because plain files keep xacro in comments and plugin text. */
function findXacro(element: Element): Element | undefined {
  const substitutes = Object.entries(element.attributes).some(
    ([name, value]) => name !== "filename" && /\$[{(]/.test(value ?? ""),
  );
  if (substitutes || element.tag.startsWith("xacro:")) return element;
  for (const child of element.children()) {
    const found = findXacro(child);
    if (found) return found;
  }
  return undefined;
}

function readJoint(element: Element): Joint {
  const type = JOINT_TYPES.find((known) => known === element.required("type"));
  if (!type) throw element.fault(`type: expected one of ${JOINT_TYPES.join(", ")}`);
  const link = (tag: string) => {
    const named = element.child(tag)?.required("link");
    if (!named) throw element.fault(`the joint has no <${tag}>`);
    return named;
  };
  refuseMisspellings(element);
  const origin = element.child("origin");
  const limit = element.child("limit");
  const velocity = limit && numbers(limit, "velocity", 1)?.[0];
  if (velocity && velocity < 0) throw limit.fault("velocity is negative");
  return {
    name: element.required("name"),
    type,
    parent: link("parent"),
    child: link("child"),
    xyz: triple(origin, "xyz"),
    rpy: triple(origin, "rpy"),
    range: type === "revolute" || type === "prismatic" ? readRange(element) : undefined,
    velocity: velocity || undefined,
    mimics: element.child("mimic")?.required("joint"),
  };
}

/** A misspelt tag or attribute would read as 0, or as no limit. */
function refuseMisspellings(joint: Element): void {
  for (const [tag, known] of Object.entries(ATTRIBUTES)) {
    const child = joint.child(tag);
    const names = Object.keys(child?.attributes ?? {});
    const odd = names.find((name) => !known.includes(name) && !name.includes(":"));
    if (child && odd) throw child.fault(`"${odd}": expected one of ${known.join(", ")}`);
    // Exporters add tags of their own, so a misspelt one is known by its attributes.
    const standIn = joint
      .children()
      .find((other) => other.tag !== "axis" && known.some((name) => name in other.attributes));
    if (!child && standIn) throw standIn.fault(`<${standIn.tag}>: expected <${tag}>`);
  }
}

function readRange(joint: Element): Joint["range"] {
  const limit = joint.child("limit");
  if (!limit) throw joint.fault(`a ${joint.attributes.type} joint needs a <limit>`);
  const [lower = 0] = numbers(limit, "lower", 1) ?? [];
  const [upper = 0] = numbers(limit, "upper", 1) ?? [];
  const soft = joint.child("safety_controller");
  const [softLower = lower] = (soft && numbers(soft, "soft_lower_limit", 1)) ?? [];
  const [softUpper = upper] = (soft && numbers(soft, "soft_upper_limit", 1)) ?? [];
  const range = { lower: Math.max(lower, softLower), upper: Math.min(upper, softUpper) };
  if (range.lower > range.upper) throw limit.fault("the lower limit is above the upper one");
  return range;
}

export function triple(origin: Element | undefined, attribute: string): Triple {
  const [a = 0, b = 0, c = 0] = (origin && numbers(origin, attribute, 3)) ?? [];
  return [a, b, c];
}

export function numbers(element: Element, attribute: string, count: number): number[] | undefined {
  const text = element.attributes[attribute];
  if (text === undefined) return undefined;
  const words = text.trim().split(/\s+/);
  const values = words.map((word) => (NUMBER.test(word) ? Number(word) : Number.NaN));
  if (values.length === count && values.every(Number.isFinite)) return values;
  const expected = count === 1 ? "a number" : `${count} numbers with spaces between them`;
  const hint = text.includes(",") ? "; write a decimal point, and no comma" : "";
  throw element.fault(`${attribute}="${text.slice(0, 80)}": expected ${expected}${hint}`);
}

function linkInLoop(parents: Map<string, string>): string | undefined {
  const firstReachedFrom = new Map<string, string>();
  for (const start of parents.keys()) {
    let link: string | undefined = start;
    for (; link !== undefined && !firstReachedFrom.has(link); link = parents.get(link)) {
      firstReachedFrom.set(link, start);
    }
    const returned = link !== undefined && firstReachedFrom.get(link) === start;
    if (returned) return link;
  }
  return undefined;
}

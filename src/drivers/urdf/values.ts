// Reads the values in a URDF's elements. ROS takes a misspelt name as a value that was left out,
// so these refuse what would otherwise read as 0, or as no limit.

import type { Quaternion, Transform, Vector } from "../ros2/messages.js";
import type { Element } from "./xml.js";

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** By tag, the attributes that we read, and the others that URDF defines. */
const ATTRIBUTES = {
  origin: { read: ["xyz", "rpy"], other: [] },
  axis: { read: ["xyz"], other: [] },
  limit: {
    read: ["lower", "upper", "velocity"],
    other: ["effort", "acceleration", "deceleration", "jerk"],
  },
  safety_controller: {
    read: ["soft_lower_limit", "soft_upper_limit"],
    other: ["k_position", "k_velocity"],
  },
  mimic: { read: ["joint", "multiplier", "offset"], other: [] },
};

/** The child with this tag, unless the tag or one of its attributes seems to be misspelt. */
export function checkedChild(parent: Element, tag: keyof typeof ATTRIBUTES): Element | undefined {
  const { read, other } = ATTRIBUTES[tag];
  const child = parent.child(tag);
  if (!child) {
    // Exporters add tags of their own, so a misspelt one is known by its attributes.
    const misspelt = parent
      .children()
      .find(({ tag, attributes }) => !(tag in ATTRIBUTES) && read.some((key) => key in attributes));
    if (misspelt) throw misspelt.fault(`<${misspelt.tag}>: expected <${tag}>`);
    return undefined;
  }
  // An unknown attribute can be a misspelling only of one that is missing.
  if (read.every((name) => name in child.attributes)) return child;
  const known: string[] = [...read, ...other];
  const odd = Object.keys(child.attributes).find((key) => !known.includes(key) && !/:/.test(key));
  if (odd) throw child.fault(`"${odd}": expected one of ${known.join(", ")}`);
  return child;
}

export function numberOf(element: Element | undefined, attribute: string): number | undefined {
  return numbersOf(element, attribute, 1)?.[0];
}

export function vectorOf(element: Element | undefined, attribute: string): Vector | undefined {
  const values = numbersOf(element, attribute, 3);
  if (!values) return undefined;
  const [x, y, z] = values as [number, number, number];
  return { x, y, z };
}

/** The `<origin>` of a joint or of a shape. */
export function originOf(parent: Element): Transform {
  const origin = checkedChild(parent, "origin");
  const zero = { x: 0, y: 0, z: 0 };
  return {
    translation: vectorOf(origin, "xyz") ?? zero,
    rotation: quaternionOf(vectorOf(origin, "rpy") ?? zero),
  };
}

function numbersOf(element: Element | undefined, attribute: string, count: number) {
  const text = element?.attributes[attribute];
  if (!element || text === undefined) return undefined;
  const words = text.trim().split(/\s+/);
  const values = words.map((word) => (NUMBER.test(word) ? Number(word) : Number.NaN));
  if (values.length === count && values.every(Number.isFinite)) return values;
  const expected = count === 1 ? "a number" : `${count} numbers with spaces between them`;
  const hint = text.includes(",") ? "; write a decimal point, and no comma" : "";
  throw element.fault(`${attribute}="${text.slice(0, 80)}": expected ${expected}${hint}`);
}

/** URDF's rpy is about fixed axes: roll first, then pitch, then yaw. */
function quaternionOf({ x: roll, y: pitch, z: yaw }: Vector): Quaternion {
  const [cr, cp, cy] = [Math.cos(roll / 2), Math.cos(pitch / 2), Math.cos(yaw / 2)];
  const [sr, sp, sy] = [Math.sin(roll / 2), Math.sin(pitch / 2), Math.sin(yaw / 2)];
  return {
    x: sr * cp * cy - cr * sp * sy,
    y: cr * sp * cy + sr * cp * sy,
    z: cr * cp * sy - sr * sp * cy,
    w: cr * cp * cy + sr * sp * sy,
  };
}

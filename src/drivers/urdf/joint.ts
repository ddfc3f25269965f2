import type { Transform, Vector } from "../ros2/messages.js";
import { checkedChild, numberOf, originOf, vectorOf } from "./values.js";
import type { Element } from "./xml.js";

const JOINT_TYPES = ["fixed", "revolute", "continuous", "prismatic", "floating", "planar"] as const;

export interface Range {
  lower: number;
  upper: number;
}

/** A URDF joint. Each value is judged when it is read, so a flaw in an unused one does no harm. */
export class Joint {
  readonly name: string;
  readonly parent: string;
  readonly child: string;
  /** The joint that this one mimics. */
  readonly leader: string | undefined;

  constructor(readonly element: Element) {
    const link = (tag: string) => {
      const named = element.children(tag)[0]?.required("link");
      if (!named) throw element.fault(`the joint has no <${tag}>`);
      return named;
    };
    this.name = element.required("name");
    this.parent = link("parent");
    this.child = link("child");
    this.leader = element.children("mimic")[0]?.attributes.joint;
  }

  type(): (typeof JOINT_TYPES)[number] {
    const type = JOINT_TYPES.find((known) => known === this.element.required("type"));
    if (!type) throw this.element.fault(`type: expected one of ${JOINT_TYPES.join(", ")}`);
    return type;
  }

  /** Where the child link is in the parent link, with the joint at zero. */
  origin(): Transform {
    return originOf(this.element);
  }

  /** A unit vector in the child link. */
  axis(): Vector {
    const axis = checkedChild(this.element, "axis");
    const { x, y, z } = vectorOf(axis, "xyz") ?? { x: 1, y: 0, z: 0 };
    const length = Math.hypot(x, y, z);
    if (length === 0) throw (axis ?? this.element).fault("the axis has no direction");
    return { x: x / length, y: y / length, z: z / length };
  }

  /** How far a revolute or a prismatic joint can go. */
  hardLimits(): Range {
    const limit = checkedChild(this.element, "limit");
    if (!limit) throw this.element.fault(`a ${this.type()} joint needs a <limit>`);
    return { lower: numberOf(limit, "lower") ?? 0, upper: numberOf(limit, "upper") ?? 0 };
  }

  /** How far it may be sent: the hard limits, narrowed to the soft ones. */
  range(): Range {
    const hard = this.hardLimits();
    const soft = checkedChild(this.element, "safety_controller");
    const lower = Math.max(hard.lower, numberOf(soft, "soft_lower_limit") ?? hard.lower);
    const upper = Math.min(hard.upper, numberOf(soft, "soft_upper_limit") ?? hard.upper);
    if (lower > upper) throw this.element.fault("the lower limit is above the upper one");
    return { lower, upper };
  }

  /** Undefined where it is missing, 0 or negative, which exporters write for "not stated". */
  velocity(): number | undefined {
    const velocity = numberOf(checkedChild(this.element, "limit"), "velocity") ?? 0;
    return velocity > 0 ? velocity : undefined;
  }

  /** Its position is `multiplier` times its leader's, plus `offset`. */
  mimic(): { leader: string; multiplier: number; offset: number } | undefined {
    const mimic = checkedChild(this.element, "mimic");
    if (!mimic) return undefined;
    return {
      leader: mimic.required("joint"),
      multiplier: numberOf(mimic, "multiplier") ?? 1,
      offset: numberOf(mimic, "offset") ?? 0,
    };
  }
}

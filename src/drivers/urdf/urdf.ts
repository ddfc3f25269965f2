import { Refusal } from "../../protocol/problem.js";
import { Joint } from "./joint.js";
import { type Element, parseXml } from "./xml.js";

/**
 * A robot's links and joints. Parsing checks only which joint joins which links, as ROS does too.
 * All else is judged when something depends on it.
 */
export class Urdf {
  readonly links = new Map<string, Element>();
  readonly joints = new Map<string, Joint>();
  private readonly jointsByChild = new Map<string, Joint[]>();
  private readonly jointsByParent = new Map<string, Joint[]>();

  /** `source` is the file or topic, for messages. */
  constructor(
    robot: Element,
    readonly source: string,
  ) {
    if (robot.tag !== "robot") throw robot.fault(`expected <robot>, but found <${robot.tag}>`);
    for (const link of robot.children("link")) {
      const name = link.required("name");
      if (this.links.has(name)) throw link.fault(`a second link named "${name}"`);
      this.links.set(name, link);
    }
    if (this.links.size === 0) throw robot.fault("the robot has no <link>");
    // Direct children only: a <transmission> has <joint> tags of its own.
    for (const element of robot.children("joint")) this.add(new Joint(element));
  }

  /** The joints that hang on this link. */
  jointsBelow(link: string): Joint[] {
    const joints = this.jointsByParent.get(link) ?? [];
    // A walk downwards can enter a loop only through a link with two parents, which this refuses.
    if (joints.length > 0) this.jointAbove(link);
    return joints;
  }

  /** The joint that this link hangs on, or undefined for a root. */
  jointAbove(link: string): Joint | undefined {
    const [joint, second] = this.jointsByChild.get(link) ?? [];
    if (second) throw second.element.fault(`"${link}" has a second parent`);
    return joint;
  }

  /** The joints from this link up to its root. */
  ancestry(link: string): Joint[] {
    if (!this.links.has(link)) throw this.refusal(`there is no link "${link}"`);
    const joints = new Set<Joint>();
    for (let joint = this.jointAbove(link); joint; joint = this.jointAbove(joint.parent)) {
      if (joints.has(joint)) throw this.refusal(`the joints form a loop through "${joint.child}"`);
      joints.add(joint);
    }
    return [...joints];
  }

  rootOf(link: string): string {
    return this.ancestry(link).at(-1)?.parent ?? link;
  }

  /** The joints from each link up to their nearest common ancestor, if they have one. */
  between(a: string, b: string): [aboveA: Joint[], aboveB: Joint[]] | undefined {
    if (this.rootOf(a) !== this.rootOf(b)) return undefined;
    const [aboveA, aboveB] = [this.ancestry(a), this.ancestry(b)];
    const common = new Set(aboveA.filter((joint) => aboveB.includes(joint)));
    const isOwn = (joint: Joint) => !common.has(joint);
    return [aboveA.filter(isOwn), aboveB.filter(isOwn)];
  }

  refusal(cause: string): Refusal {
    return new Refusal("invalid_args", `${this.source}: ${cause}`);
  }

  private add(joint: Joint): void {
    const { name, parent, child, element } = joint;
    const unknown = [parent, child].find((link) => !this.links.has(link));
    if (unknown) throw element.fault(`there is no link "${unknown}"`);
    if (this.joints.has(name)) throw element.fault(`a second joint named "${name}"`);
    this.joints.set(name, joint);
    this.jointsByChild.set(child, [...(this.jointsByChild.get(child) ?? []), joint]);
    this.jointsByParent.set(parent, [...(this.jointsByParent.get(parent) ?? []), joint]);
  }
}

export function parseUrdf(text: string, source = "robot_description"): Urdf {
  return new Urdf(parseXml(text, source), source);
}

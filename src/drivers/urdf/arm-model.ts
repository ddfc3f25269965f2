import type { ArmConfig } from "../../config/sections/devices.js";
import type { Transform, Vector } from "../ros2/messages.js";
import { compose, IDENTITY, inverse } from "../ros2/transforms.js";
import type { Joint, Range } from "./joint.js";
import { transformUp } from "./mounts.js";
import { moved, type Sphere, spheresAlong, spheresOf } from "./shapes.js";
import type { Urdf } from "./urdf.js";
import { originOf } from "./values.js";

/** A joint's position, or undefined if it is not known. */
export type PositionOf = (joint: string) => number | undefined;

/** Gives the spheres that cover some links, for these joint positions. */
type Body = (positionOf: PositionOf) => Sphere[];

type Arm = Pick<ArmConfig, "joints" | "linkRadius">;

/** Forward kinematics of all that the arm's joints carry, gripper and camera included. */
export class ArmModel {
  /** The joints whose positions matter. */
  readonly joints = new Set<string>();
  /** The links whose size the URDF does not state, and which `linkRadius` stands in for. */
  readonly unsizedLinks: string[] = [];
  private readonly bodies: Body[];

  /** It reads and judges the URDF here, once. `frame` is a link that does not move on the base. */
  constructor(
    private readonly urdf: Urdf,
    private readonly arm: Arm,
    frame: string,
  ) {
    const isDriven = ({ name, leader = name }: Joint) => arm.joints.includes(leader);
    this.bodies = [...urdf.joints.values()]
      .filter((joint) => isDriven(joint) && !urdf.ancestry(joint.parent).some(isDriven))
      .map((first) => this.bodyIn(frame, first));
  }

  /** The spheres that cover the arm, in `frame`. A joint of unknown position may be anywhere. */
  spheresAt(positionOf: PositionOf): Sphere[] {
    return this.bodies.flatMap((body) => body(positionOf));
  }

  private bodyIn(frame: string, first: Joint): Body {
    const chains = this.urdf.between(first.child, frame);
    if (!chains?.[1].every((joint) => joint.type() === "fixed")) {
      throw this.urdf.refusal(`the arm's joint "${first.name}" does not stand on "${frame}"`);
    }
    const [aboveArm, aboveFrame] = chains;
    const body = aboveArm.reduce((below, joint) => this.carry(joint, below), this.bodyOf(first));
    const intoFrame = inverse(transformUp(aboveFrame));
    return (positionOf) => moved(body(positionOf), intoFrame);
  }

  /** A joint's child link and all below it, in that link. */
  private bodyOf(joint: Joint): Body {
    const own = this.spheresOfLink(joint);
    const below = this.urdf
      .jointsBelow(joint.child)
      .filter((next) => !this.isBareFrame(next))
      .map((next) => this.carry(next, this.bodyOf(next)));
    return (positionOf) => [...own, ...below.flatMap((body) => body(positionOf))];
  }

  /** A link without a stated size is taken as a capsule from its joint to each of the next. */
  private spheresOfLink(joint: Joint): Sphere[] {
    const shapes = this.shapesOf(joint.child);
    const spheres = shapes.map(spheresOf);
    const meshes = shapes.filter((_, index) => !spheres[index]);
    const stated = spheres.flatMap((shape) => shape ?? []);
    if (shapes.length > 0 && meshes.length === 0) return stated;
    const isSolid = meshes.length > 0 || joint.type() !== "fixed";
    if (isSolid) this.unsizedLinks.push(joint.child);
    const ends = [
      IDENTITY,
      ...meshes.map(originOf),
      ...(isSolid ? this.urdf.jointsBelow(joint.child).map((next) => next.origin()) : []),
    ];
    const radius = isSolid ? this.arm.linkRadius : 0;
    const bones = ends.map((end) => spheresAlong(IDENTITY.translation, end.translation, radius));
    return [...stated, ...bones.flat()];
  }

  private shapesOf(link: string) {
    const element = this.urdf.links.get(link);
    const collisions = element?.children("collision") ?? [];
    return collisions.length > 0 ? collisions : (element?.children("visual") ?? []);
  }

  /** Such as a camera's optical frame: it and all below it are fixed, and have no shape. */
  private isBareFrame(joint: Joint): boolean {
    return (
      joint.type() === "fixed" &&
      this.shapesOf(joint.child).length === 0 &&
      this.urdf.jointsBelow(joint.child).every((next) => this.isBareFrame(next))
    );
  }

  /** A body in a joint's child link, as one in its parent link. */
  private carry(joint: Joint, body: Body): Body {
    const [type, origin] = [joint.type(), joint.origin()];
    if (type === "fixed") return (positionOf) => moved(body(positionOf), origin);
    if (type === "floating" || type === "planar") {
      throw joint.element.fault(`"${joint.name}" is ${type}, so the arm could be anywhere`);
    }
    const axis = joint.axis();
    const { leader = joint.name, multiplier = 1, offset = 0 } = joint.mimic() ?? {};
    this.joints.add(leader);
    const motion = type === "prismatic" ? slide : turn;
    const at = (spheres: Sphere[], position: number) =>
      moved(spheres, compose(origin, motion(axis, position)));
    const stroke: Range | undefined = type === "prismatic" ? joint.hardLimits() : undefined;
    return (positionOf) => {
      const [spheres, position] = [body(positionOf), positionOf(leader)];
      if (position !== undefined) return at(spheres, multiplier * position + offset);
      if (stroke) return [...at(spheres, stroke.lower), ...at(spheres, stroke.upper)];
      return moved(sweptAround(axis, spheres), origin);
    };
  }
}

const scaled = ({ x, y, z }: Vector, by: number) => ({ x: x * by, y: y * by, z: z * by });

function slide(axis: Vector, metres: number): Transform {
  return { ...IDENTITY, translation: scaled(axis, metres) };
}

function turn(axis: Vector, angle: number): Transform {
  return {
    ...IDENTITY,
    rotation: { ...scaled(axis, Math.sin(angle / 2)), w: Math.cos(angle / 2) },
  };
}

/** Spheres on the axis that cover these at every angle. */
function sweptAround(axis: Vector, spheres: Sphere[]): Sphere[] {
  return spheres.map(({ centre: { x, y, z }, radius }) => {
    const centre = scaled(axis, x * axis.x + y * axis.y + z * axis.z);
    return { centre, radius: radius + Math.hypot(x - centre.x, y - centre.y, z - centre.z) };
  });
}

import type { ArmConfig } from "../../config/sections/devices.js";
import type { Polygon } from "../../geometry/polygon.js";
import type { Clock } from "../../protocol/clock.js";
import { type Problem, problemOf, Refusal } from "../../protocol/problem.js";
import { overhangOf } from "../../safety/arm-overhang.js";
import type { Transform } from "../ros2/messages.js";
import { apply, IDENTITY, transformOf } from "../ros2/transforms.js";
import { ArmModel } from "../urdf/arm-model.js";
import type { Urdf } from "../urdf/urdf.js";
import { freshPosition, type JointSource, noFreshPosition, type Positions } from "./arm.js";

/** Radians or metres. Encoders jitter, and this moves an arm of 1 m by a tenth of a millimetre. */
const UNCHANGED = 1e-4;

export interface StowCheckOptions {
  arm: ArmConfig;
  footprint: Polygon;
  clock: Clock;
  joints: JointSource;
  /** The robot's description as it is now. It throws if there is none. */
  urdf(): Urdf;
  /** The frame of the footprint, once it is known. */
  baseFrame(): string | undefined;
  /** Where a link of a URDF that lacks the base is on the base, as TF has it. */
  locate(link: string): Transform | undefined;
}

/** The model, and where its frame is on the base. */
interface MountedArm {
  urdf: Urdf;
  baseFrame: string;
  model: ArmModel;
  mount: Transform;
}

type Known = Map<string, number | undefined>;

/** Tells whether the arm is inside the footprint, so that the base may move. */
export class StowCheck {
  private mounted: MountedArm | undefined;
  /** The last answer, which the control loop asks for again on every tick. */
  private last: { known: Known; problem: Problem | undefined } | undefined;

  constructor(private readonly options: StowCheckOptions) {}

  /** The links for whose size `arm.linkRadius` stands in. */
  get unsizedLinks(): string[] {
    return this.mounted?.model.unsizedLinks ?? [];
  }

  /** As `Peripherals.overhang`. Whatever leaves the arm's place in doubt is a problem too. */
  overhang(planned: Positions = {}): Problem | undefined {
    try {
      const mounted = this.mount();
      const known = this.positions(mounted.model, planned);
      if (!this.last || !isUnchanged(this.last.known, known)) {
        this.last = { known, problem: this.judge(mounted, known) };
      }
      return this.last.problem;
    } catch (error) {
      const reason = `the arm may be outside the footprint: ${problemOf(error).reason}`;
      return { code: "sensor_fault", reason };
    }
  }

  private positions(model: ArmModel, planned: Positions): Known {
    const { arm, joints, clock } = this.options;
    const oldest = clock.monotonic() - arm.timeout * 1000;
    const known: Known = new Map();
    for (const joint of model.joints) {
      const position = planned[joint] ?? freshPosition(joints, joint, oldest);
      // Any other joint, such as a gripper's, is taken to be anywhere in its range.
      if (position === undefined && arm.joints.includes(joint)) throw noFreshPosition(joint);
      known.set(joint, position);
    }
    return known;
  }

  private judge({ model, mount }: MountedArm, known: Known): Problem | undefined {
    const { arm, footprint } = this.options;
    const overhangAt = (pose: Positions) => {
      const spheres = model.spheresAt((joint) => pose[joint] ?? known.get(joint));
      const discs = spheres.map(({ centre, radius }) => ({ ...apply(mount, centre), radius }));
      return overhangOf(discs, footprint);
    };
    const metres = overhangAt({});
    if (metres === undefined) return undefined;
    const [stow] =
      Object.entries(arm.poses).find(([, pose]) => overhangAt(pose) === undefined) ?? [];
    const fix = stow
      ? `move it to the pose "${stow}" first`
      : "no pose in arm.poses is inside it, so fold the arm in by its joints, or enlarge base.footprint";
    const reason = `the arm sticks out of the footprint by ${metres.toFixed(2)} m: ${fix}`;
    return { code: "blocked", reason };
  }

  /** It is built again only when the description or the base's frame changes. */
  private mount(): MountedArm {
    const { arm } = this.options;
    const [urdf, baseFrame] = [this.options.urdf(), this.options.baseFrame()];
    if (baseFrame === undefined) {
      throw new Refusal("sensor_fault", "it waits for odometry, which names the base's frame");
    }
    if (this.mounted?.urdf === urdf && this.mounted.baseFrame === baseFrame) return this.mounted;
    const [frame, mount] = this.anchor(urdf, baseFrame);
    this.mounted = { urdf, baseFrame, mount, model: new ArmModel(urdf, arm, frame) };
    this.last = undefined;
    return this.mounted;
  }

  /** A link of the URDF whose place on the base is known, and that place. */
  private anchor(urdf: Urdf, baseFrame: string): [link: string, onBase: Transform] {
    const { arm, locate } = this.options;
    const [first] = arm.joints.map((name) => {
      const joint = urdf.joints.get(name);
      if (!joint) throw urdf.refusal(`the arm's joint "${name}" is not there`);
      return joint;
    });
    const ancestry = urdf.ancestry(first?.child as string);
    const root = ancestry.at(-1)?.parent as string;
    if (arm.mount) return [root, transformOf(arm.mount)];
    if (urdf.links.has(baseFrame)) return [baseFrame, IDENTITY];
    // From the root down to the first joint that moves.
    for (const joint of ancestry.toReversed()) {
      const onBase = locate(joint.parent);
      if (onBase) return [joint.parent, onBase];
      if (joint.type() !== "fixed") break;
    }
    throw urdf.refusal(
      `neither it nor TF says where "${root}" is on "${baseFrame}": set arm.mount`,
    );
  }
}

function isUnchanged(before: Known, now: Known): boolean {
  for (const [joint, position] of now) {
    const earlier = before.get(joint);
    if (position === earlier) continue;
    if (!(Math.abs((position ?? Number.NaN) - (earlier ?? Number.NaN)) < UNCHANGED)) return false;
  }
  return true;
}

import type { Pose } from "../../geometry/pose.js";
import type { SpatialMount, Vector3 } from "../../protocol/depth.js";
import type { Mount } from "../../protocol/sensors.js";
import type { Quaternion, Transform, TransformStamped, Vector } from "./messages.js";
import { millisecondsOf, type RosNode } from "./ros-node.js";
import { TRANSFORMS } from "./wire-types.js";

/** `at` is the monotonic time of its oldest link, and infinite if every link is static. */
export interface Located extends Transform {
  at: number;
}

/** Past these, the tree is broken or hostile. */
const MAX_FRAMES = 4096;
const MAX_DEPTH = 64;
/** A lidar tilted by more than 5° sees the floor, or over an obstacle. */
const LEVEL = Math.cos((5 * Math.PI) / 180);

export const IDENTITY: Transform = {
  translation: { x: 0, y: 0, z: 0 },
  rotation: { x: 0, y: 0, z: 0, w: 1 },
};

/** Drivers that were ported from ROS 1 put a slash in front. */
export const frameOf = (id: string) => (id.startsWith("/") ? id.slice(1) : id);

/** `times` are those of the links that the transform is made of. */
function dated({ translation, rotation }: Transform, ...times: number[]): Located {
  return { translation, rotation, at: Math.min(...times) };
}

/** The latest link of each frame in TF. */
export class Transforms {
  private readonly links = new Map<string, Located & { parent: string }>();

  /** Feeds it from /tf and /tf_static. `now` is the monotonic clock. */
  listen(ros: RosNode, now: () => number): void {
    ros.subscribe(TRANSFORMS, "/tf_static", "latched", (transforms) => {
      for (const link of transforms) this.set(link, Number.POSITIVE_INFINITY);
    });
    ros.subscribe(TRANSFORMS, "/tf", "stream", (transforms) => {
      // A localiser dates its transform ahead on purpose, so the future counts as now.
      for (const link of transforms)
        this.set(link, now() - Math.max(0, ros.now() - millisecondsOf(link.header.stamp)));
    });
  }

  set({ header, child_frame_id, transform }: TransformStamped, at: number): void {
    const child = frameOf(child_frame_id);
    const { translation } = transform;
    const rotation = normalized(transform.rotation);
    if (!rotation || !Number.isFinite(translation.x + translation.y + translation.z)) return;
    if (this.links.size >= MAX_FRAMES && !this.links.has(child)) return;
    this.links.set(child, { parent: frameOf(header.frame_id), translation, rotation, at });
  }

  /** Where `frame` is within `reference`; undefined if nothing joins them. */
  lookup(reference: string, frame: string): Located | undefined {
    const above = new Map(this.ancestors(frameOf(reference)));
    for (const [ancestor, located] of this.ancestors(frameOf(frame))) {
      const other = above.get(ancestor);
      if (other) return dated(compose(inverse(other), located), other.at, located.at);
    }
    return undefined;
  }

  /** Each frame from `frame` up to the root, with where `frame` is within it. */
  private *ancestors(frame: string): Generator<[string, Located]> {
    let name = frame;
    let located = dated(IDENTITY);
    for (let depth = 0; depth < MAX_DEPTH; depth++) {
      yield [name, located];
      const link = this.links.get(name);
      if (!link) return;
      name = link.parent;
      located = dated(compose(link, located), link.at, located.at);
    }
  }
}

/** Undefined for what is no rotation at all, such as four zeros. */
export function normalized({ x, y, z, w }: Quaternion): Quaternion | undefined {
  const norm = Math.hypot(x, y, z, w);
  if (!(Math.abs(norm - 1) < 0.1)) return undefined;
  return { x: x / norm, y: y / norm, z: z / norm, w: w / norm };
}

export function poseOf({ translation, rotation }: Transform): Pose {
  const ahead = rotate(rotation, { x: 1, y: 0, z: 0 });
  return { x: translation.x, y: translation.y, yaw: Math.atan2(ahead.y, ahead.x) };
}

export function transformOf({ x, y, yaw }: Pose): Transform {
  return {
    translation: { x, y, z: 0 },
    rotation: { x: 0, y: 0, z: Math.sin(yaw / 2), w: Math.cos(yaw / 2) },
  };
}

/** Undefined unless the sensor is level, either way up. */
export function levelMountOf(transform: Transform): Mount | undefined {
  const up = rotate(transform.rotation, { x: 0, y: 0, z: 1 }).z;
  const { x, y, yaw } = poseOf(transform);
  return Math.abs(up) < LEVEL ? undefined : { x, y, yaw, upsideDown: up < 0 };
}

export function spatialMountOf({ translation, rotation }: Transform): SpatialMount {
  const listed = ({ x, y, z }: Vector): Vector3 => [x, y, z];
  const axis = (x: number, y: number, z: number) => listed(rotate(rotation, { x, y, z }));
  return { position: listed(translation), axes: [axis(1, 0, 0), axis(0, 1, 0), axis(0, 0, 1)] };
}

function rotate(q: Quaternion, v: Vector): Vector {
  return multiply(multiply(q, { x: v.x, y: v.y, z: v.z, w: 0 }), conjugate(q));
}

function conjugate({ x, y, z, w }: Quaternion): Quaternion {
  return { x: -x, y: -y, z: -z, w };
}

function multiply(a: Quaternion, b: Quaternion): Quaternion {
  return {
    x: a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
    y: a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
    z: a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
    w: a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
  };
}

/** A point of the transform's child frame, in its parent frame. */
export function apply({ translation, rotation }: Transform, point: Vector): Vector {
  const { x, y, z } = rotate(rotation, point);
  return { x: translation.x + x, y: translation.y + y, z: translation.z + z };
}

export function compose(outer: Transform, inner: Transform): Transform {
  return {
    translation: apply(outer, inner.translation),
    rotation: multiply(outer.rotation, inner.rotation),
  };
}

export function inverse({ translation, rotation }: Transform): Transform {
  const back = conjugate(rotation);
  const { x, y, z } = rotate(back, translation);
  return { translation: { x: -x, y: -y, z: -z }, rotation: back };
}

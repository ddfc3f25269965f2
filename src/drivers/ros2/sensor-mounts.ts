import type { Clock } from "../../protocol/clock.js";
import type { SpatialMount } from "../../protocol/depth.js";
import type { Mount } from "../../protocol/sensors.js";
import type { RobotDescription } from "../urdf/description.js";
import { fixedTransform } from "../urdf/mounts.js";
import type { Transform } from "./messages.js";
import { levelMountOf, spatialMountOf, type Transforms } from "./transforms.js";

/** A mount that TF sends again and again, as on a joint, is not trusted for longer. */
const MOUNT_LIFE_MS = 2000;

/** Where sensors sit on the base: by TF, or else by the URDF. A string says why that is not known. */
export class SensorMounts {
  constructor(
    private readonly transforms: Transforms,
    private readonly description: RobotDescription,
    private readonly clock: Clock,
  ) {}

  /** For a lidar, which must be level. */
  level(frame: string, base: string): Mount | string {
    const fromTf = (found: Transform) => levelMountOf(found) ?? `"${frame}" is not level`;
    return this.find(frame, base, fromTf, () => this.description.mountOf(frame, base));
  }

  spatial(frame: string, base: string): SpatialMount | string {
    const fromUrdf = () => spatialMountOf(fixedTransform(this.description.urdf(), frame, base));
    return this.find(frame, base, spatialMountOf, fromUrdf);
  }

  private find<T>(
    frame: string,
    base: string,
    fromTf: (transform: Transform) => T | string,
    fromUrdf: () => T,
  ): T | string {
    const transform = this.transforms.lookup(base, frame);
    if (transform && transform.at < this.clock.monotonic() - MOUNT_LIFE_MS)
      return `TF's transform from "${base}" to "${frame}" is stale`;
    if (transform) return fromTf(transform);
    try {
      return fromUrdf();
    } catch (error) {
      return `TF has no transform from "${base}" to "${frame}", and ${(error as Error).message}`;
    }
  }
}

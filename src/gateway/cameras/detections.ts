import { EventEmitter } from "node:events";
import type { Config } from "../../config/schema.js";
import { type Pose, toWorld } from "../../geometry/pose.js";
import type { Detection, DetectorReport } from "../../protocol/camera.js";
import type { Clock } from "../../protocol/clock.js";
import type { PoseHistory } from "./pose-history.js";

/** A class counts as gone only after this long, so a flickering detector raises just one event. */
const GONE_AFTER_MS = 3000;

/**
 * Holds each camera's current detections, and emits `appeared` when a new class comes into view.
 */
export class Detections extends EventEmitter<{ appeared: [string] }> {
  private readonly latest = new Map<string, { at: number; detections: Detection[] }>();
  private readonly inViewUntil = new Map<string, number>();

  constructor(
    private readonly cameras: Config["cameras"],
    private readonly poses: Pick<PoseHistory, "before">,
    private readonly clock: Clock,
  ) {
    super();
  }

  /** By camera, with null for a detector that is silent. Undefined if the robot has no detector. */
  get current(): Record<string, Detection[] | null> | undefined {
    const entries = Object.entries(this.cameras).flatMap(([camera, { detections: detector }]) => {
      if (!detector) return [];
      const last = this.latest.get(camera);
      const isFresh = last && this.clock.monotonic() - last.at <= detector.timeout * 1000;
      return [[camera, isFresh ? last.detections : null] as const];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }

  hear({ camera, age, detections }: DetectorReport): void {
    const { inViewUntil } = this;
    const now = this.clock.monotonic();
    const pose = this.poses.before(age)?.pose;
    this.latest.set(camera, { at: now - age, detections: detections.map((d) => placed(d, pose)) });
    // The time between two messages of a slow detector must not count as the class being gone.
    const timeout = (this.cameras[camera]?.detections?.timeout ?? 0) * 1000;
    for (const [name, until] of inViewUntil) if (until < now) inViewUntil.delete(name);
    for (const { class: name } of detections) {
      const isNew = !inViewUntil.has(name);
      inViewUntil.set(name, now + Math.max(GONE_AFTER_MS, timeout));
      if (isNew) this.emit("appeared", name);
    }
  }
}

const toMillimetres = (metres: number) => Math.round(metres * 1000) / 1000;

function placed({ position, ...detection }: Detection, pose: Pose | undefined): Detection {
  if (!position || !pose) return detection;
  const [x, y] = toWorld(pose, [position.x, position.y]);
  return {
    ...detection,
    position: { x: toMillimetres(x), y: toMillimetres(y), z: toMillimetres(position.z) },
  };
}

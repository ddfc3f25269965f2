import { isApart, type Pose } from "../geometry/pose.js";

/** Metres or radians. After this much motion, no working sensor repeats every range exactly. */
const NOTICEABLE = 0.01;

/** Detects a frozen sensor, whose driver keeps sending one old reading with new timestamps. */
export class FreezeWatch {
  // Stryker disable next-line BooleanLiteral: the first reading sets it before anything reads it.
  isFrozen = false;
  /** Where the base was when the sensor first sent the reading that it sends now. */
  private repeatsSince: Pose | undefined;

  /** Notes a reading that was taken at `pose`, and returns whether the sensor is frozen. */
  note(isRepeat: boolean, pose: Pose): boolean {
    if (!isRepeat) this.repeatsSince = pose;
    this.isFrozen =
      isRepeat && (this.isFrozen || isApart(this.repeatsSince as Pose, pose, NOTICEABLE));
    return this.isFrozen;
  }
}

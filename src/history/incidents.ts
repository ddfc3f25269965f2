import type { Problem } from "../protocol/problem.js";
import type { IncidentKind, MotionTrace } from "../protocol/replay.js";
import type { RobotState } from "../protocol/robot.js";

/** An incident, at a time on the monotonic clock. */
export interface Onset {
  at: number;
  kind: IncidentKind;
  reason: string;
}

export const SILENT: Problem = { code: "sensor_fault", reason: "the motion process fell silent" };

/** Two reasons that differ only in a figure have one cause. */
export const causeIn = (reason: string) => reason.replace(/[\d.]+/g, "");

/** Finds the moments at which something goes wrong, in the robot's reports. */
export class IncidentWatch {
  /** The sensors are silent while the gateway starts, which is no incident. */
  private hasBeenWell = false;
  private lastFault: string | undefined;
  private lastHeld: string | undefined;

  /** `state` is undefined once the motion process is silent. */
  onsets(state: RobotState | undefined, trace: MotionTrace): Onset[] {
    const { at, commands, hazards, isDriving } = trace;
    // A base's own limit is no incident until it blocks a step.
    const found: Onset[] = hazards
      .filter(({ kind }) => kind !== "limit")
      .map((hazard) => ({
        ...hazard,
        kind: hazard.kind === "stop" ? "stop" : "bump",
      }));
    const [fault, held] = state ? [state.fault, state.held] : [SILENT, null];
    const faultKey = fault ? causeIn(fault.reason) : undefined;
    // A step's starting to wait and its giving up count as two separate incidents.
    const heldKey = held ? `${held.code} ${isDriving}` : undefined;
    // A hardware stop shows as a fault too, and has been found among the hazards.
    if (fault && fault.code !== "stopped" && faultKey !== this.lastFault && this.hasBeenWell) {
      found.push({ at, kind: "fault", reason: fault.reason });
    } else if (held && heldKey !== this.lastHeld && fault?.code !== "stopped") {
      const kind = held.code === "blocked" ? "block" : "fault";
      const first = isDriving ? commands.find(({ reason }) => reason === held.reason) : undefined;
      found.push({ at: first?.at ?? at, kind, reason: held.reason });
    }
    this.hasBeenWell ||= !fault;
    [this.lastFault, this.lastHeld] = [faultKey, heldKey];
    return found;
  }
}

import type { Check, RobotState } from "../../protocol/robot.js";
import { CdrWriter } from "./cdr-writer.js";
import type { Stamp } from "./messages.js";

const [OK, WARN, ERROR] = [0, 1, 2];

export interface Diagnosis {
  node: string;
  robot: string;
  state: RobotState;
  stopped: boolean;
  health: Check[];
}

/** A serialised DiagnosticArray. rclnodejs would take milliseconds of the guard's thread to build one. */
export function diagnosticArrayOf(diagnosis: Diagnosis, stamp: Stamp): Buffer {
  const wire = new CdrWriter();
  wire.int32(stamp.sec);
  wire.int32(stamp.nanosec);
  wire.string(""); // The header's frame.
  wire.list(statusesOf(diagnosis), ({ level, name, message, values }) => {
    wire.uint8(level);
    wire.string(name);
    wire.string(message);
    wire.string(diagnosis.robot); // hardware_id
    wire.list(Object.entries(values), ([key, value]) => {
      wire.string(key);
      wire.string(String(value));
    });
  });
  return wire.bytes;
}

function statusesOf({ node, state, stopped, health }: Diagnosis) {
  const status = (name: string, level: number, message: string, values: object = {}) => ({
    level,
    name: `${node}: ${name}`,
    message,
    values,
  });
  const { fault, held, localized, battery, watchOnly = false } = state;
  const warning = stopped ? "stopped" : watchOnly ? "watch-only" : held?.reason;
  const level = fault ? ERROR : warning ? WARN : OK;
  const values = { stopped, watchOnly, localized, battery };
  return [
    status("guard", level, fault?.reason ?? warning ?? "ready", values),
    ...state.sensors.map(({ name, ok, detail }) => status(name, ok ? OK : ERROR, detail)),
    ...health.map(({ name, ok, detail }) => status(name, ok ? OK : WARN, detail)),
  ];
}

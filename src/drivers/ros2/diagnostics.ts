import type { Check, RobotState } from "../../protocol/robot.js";

const [OK, WARN, ERROR] = [0, 1, 2];

export interface Diagnosis {
  node: string;
  robot: string;
  state: RobotState;
  stopped: boolean;
  health: Check[];
}

/** The `status` list of a DiagnosticArray. */
export function statusesOf({ node, robot, state, stopped, health }: Diagnosis) {
  const status = (name: string, level: number, message: string, values: object = {}) => ({
    level,
    name: `${node}: ${name}`,
    message,
    hardware_id: robot,
    values: Object.entries(values).map(([key, value]) => ({ key, value: String(value) })),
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

export const codes = [
  "invalid_envelope",
  "not_permitted",
  "not_a_member",
  "invalid_args",
  "out_of_range",
  "device_busy",
  "stopped",
  "sensor_fault",
  "not_localized",
  "blocked",
  "denied",
  "expired",
  "interrupted",
  "rate_limited",
  "task_suspended",
  "cancelled",
  "not_found",
  "conflict",
  "unavailable",
  "timeout",
  "stalled",
  "low_battery",
  "unhealthy",
  "tool_failed",
  "model_unavailable",
  "needs_clarification",
  "cannot_plan",
  "mission_failed",
  "limit_reached",
  "internal_error",
] as const;

export type Code = (typeof codes)[number];

/** Why something did not succeed: a code for programs, and a sentence for people. */
export interface Problem {
  code: Code;
  reason: string;
}

/** An expected "no". Any other exception is a bug or a fault of the box. */
export class Refusal extends Error {
  constructor(
    readonly code: Code,
    reason: string,
    /** The people or agents whose decision it is. */
    readonly by?: string[],
  ) {
    super(reason);
  }

  static of(problem: Problem): Refusal {
    return new Refusal(problem.code, problem.reason);
  }
}

/** Promise 5: a motion that ended so was cut off, and nothing may follow it until a person says so. */
export function needsPersonToGoOn(code: Code): boolean {
  return ["stopped", "interrupted", "sensor_fault", "not_localized"].includes(code);
}

export const decidersOf = (error: unknown) => (error instanceof Refusal ? error.by : undefined);

export function problemOf(error: unknown): Problem {
  return {
    code: error instanceof Refusal ? error.code : "internal_error",
    reason: error instanceof Error ? error.message : String(error),
  };
}

/** Why a run has ended. "Cancelled" must not hide that a call's effect is unknown. */
export function causeOf(error: unknown, signal: AbortSignal): Problem {
  const problem = problemOf(error);
  return signal.aborted && problem.code !== "interrupted" ? problemOf(signal.reason) : problem;
}

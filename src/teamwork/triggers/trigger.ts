import { type Perception, type RobotEvent, robotEvents } from "../../agents/perception.js";
import type { Occasions } from "../../config/sections/teamwork.js";
import { isPlausibleTime } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { Observation } from "../../protocol/robot.js";
import type { Router } from "../../router/router.js";

/** What a trigger fired on. It is empty for a schedule. */
export interface Occasion {
  event?: RobotEvent;
  observation?: Observation;
}

/**
 * Returns the function that stops the schedule. With no `tick`, it only checks the settings. `key`
 * is where they stand in the config.
 */
export async function runSchedule(key: string, config: Occasions, tick?: () => void) {
  const { schedule, timezone, events } = config;
  const refuse = (setting: string, cause: string) =>
    new Refusal("invalid_args", `${key}.${setting}: ${cause}`);
  if (events.some((event) => !robotEvents.some((known) => known === event))) {
    throw refuse("events", `expected some of ${robotEvents.join(", ")}`);
  }
  if (schedule === undefined) return () => {};
  const { Cron } = await import("croner");
  try {
    const job = new Cron(schedule, { timezone, unref: true });
    job.nextRun();
    if (tick) job.schedule(tick);
    return () => job.stop();
  } catch (error) {
    throw refuse("schedule", problemOf(error).reason);
  }
}

/** Calls `begin`, inside a transaction, at each time of a schedule and at each chosen robot event. */
export class Trigger {
  private stopSchedule: (() => void) | undefined;

  constructor(
    private readonly key: string,
    private readonly config: Occasions,
    private readonly router: Router,
    private readonly begin: (occasion: Occasion) => void,
  ) {}

  async start(perception: Pick<Perception, "on">): Promise<void> {
    this.stopSchedule = await runSchedule(this.key, this.config, () => {
      if (isPlausibleTime(this.router.records.clock.wall())) this.fire({});
    });
    perception.on("change", (event, observation) => {
      if (this.stopSchedule && this.config.events.includes(event))
        this.fire({ event, observation });
    });
  }

  stop(): void {
    this.stopSchedule?.();
    this.stopSchedule = undefined;
  }

  private fire(occasion: Occasion): void {
    try {
      this.router.write(() => this.begin(occasion));
    } catch (error) {
      this.router.emit("fault", this.key, error);
    }
  }
}

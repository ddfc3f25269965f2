import type { Driver } from "../drivers/driver.js";
import type { MotorModel } from "../navigation/motor-model.js";
import type { PathFinder } from "../navigation/path-finder.js";
import type { Clock } from "../protocol/clock.js";
import type { StepRules } from "../safety/step-rules.js";

/** What every step of the base, and every preview, works with. */
export interface BaseParts {
  rules: StepRules;
  motors: MotorModel;
  paths: PathFinder;
  driver: Pick<Driver, "navigator" | "peripherals">;
  clock: Clock;
  /** Asks for the steps to be updated now. */
  wake(): void;
}

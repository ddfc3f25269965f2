import type { Config } from "../../config/schema.js";
import type { Velocity } from "../../geometry/velocity.js";

const towards = (from: number, to: number, most: number) =>
  Math.abs(to - from) <= most ? to : from + Math.sign(to - from) * most;

/** The wheels of each kind of base. They share no code with the guard, which they put to the test. */
export class SimDrive {
  /** A car's steering, from -1 at full right lock to 1 at full left. */
  private steering = 0;

  /** The velocity `seconds` after `before`. Each axis ramps by itself, as in most drivers. */
  respond(
    { base, sim }: Pick<Config, "base" | "sim">,
    before: Velocity,
    command: Velocity,
    seconds: number,
  ): Velocity {
    const beyond = (least: number, speed: number) => (Math.abs(speed) < least ? 0 : speed);
    const rolling = (axis: "x" | "y") =>
      towards(before[axis], beyond(sim.deadBand.speed, command[axis]), base.acceleration * seconds);
    const x = rolling("x");
    const turn = beyond(sim.deadBand.turnSpeed, command.yaw);
    if (!base.turningRadius) {
      const yaw = towards(before.yaw, turn, base.turnAcceleration * seconds);
      return { x, y: base.kind === "omni" ? rolling("y") : 0, yaw };
    }
    // The wheels straighten when no speed is commanded.
    const wanted = command.x && Math.max(-1, Math.min(1, (turn / command.x) * base.turningRadius));
    this.steering = towards(this.steering, wanted, (2 * seconds) / sim.steeringTime);
    return { x, y: 0, yaw: (x * this.steering) / base.turningRadius };
  }
}

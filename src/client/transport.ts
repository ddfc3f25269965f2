import type { DeliveredEnvelope } from "../protocol/envelope.js";
import type { Refusal } from "../protocol/problem.js";
import type { PublicState } from "../protocol/status.js";

export interface FleetRobot {
  id: string;
  /** As the broker tells it, which for other robots than your own cannot be checked. */
  online: boolean;
}

/** What a route tells the client. */
export interface TransportEvents {
  /** Whatever was not acknowledged before has to be sent again. */
  up(): void;
  down(reason: string): void;
  /** Trying again would not help. */
  refused(why: Refusal): void;
  /** Until `acknowledge` is called, the gateway keeps the message for the agent's next connection. */
  message(message: DeliveredEnvelope, acknowledge: () => void): void;
  state(state: PublicState): void;
}

/** One route to the gateway. It reconnects by itself, and keeps no message across that. */
export interface Transport {
  send(session: string, payload: Buffer, acknowledged: () => void): void;
  robots(): Promise<FleetRobot[]>;
  close(): Promise<void>;
}

import type { Pose } from "../geometry/pose.js";

/** The retained message on the `state` topic. */
export interface PublicState {
  robot: string;
  online: boolean;
  pose: Pose | null;
  stopped: boolean;
  moving: boolean;
  /** From 0 to 1, or null if the robot does not report it. */
  battery: number | null;
  /** It is at its charger, or on the way there. */
  charging: boolean;
  /** How many missions and requests for a device are running or waiting. */
  jobs: number;
  /** The agents that are online. */
  presence: string[];
  health: HealthCheck[];
}

export interface HealthCheck {
  name: string;
  ok: boolean;
  /** A reading for people, such as "71 °C". */
  detail: string;
}

export interface Booking {
  id: string;
  agent: string;
  owner: string;
  resource: string;
  /** RFC 3339. */
  start: string;
  end: string;
}

/** The settings that a gateway runs with, for commands that would otherwise go by its file. */
export interface GatewaySetup {
  robot: string;
  urls: { mqtt: string; web: string };
  tools: string[];
  zones: string[];
}

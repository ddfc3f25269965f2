import type { PublicState } from "../../protocol/status.js";
import type { Client, ClientOptions } from "../client.js";
import type { Changes } from "./changes.js";

/** Below this, a robot gets a mission only if no other can take it. */
const LOW_BATTERY = 0.2;

export interface RobotStatus {
  robot: string;
  online: boolean;
  /** Why it is not online. */
  reason?: string;
  /** The last that was heard. */
  state?: PublicState;
}

/** Makes a robot's client, which reports to these handlers. It throws if the robot's file is bad. */
export type Opener = (handlers: Pick<ClientOptions, "onConnection" | "onState">) => Client;

/** One robot of a fleet. */
export class Member {
  readonly client: Client | undefined;
  /** How many of this fleet client's missions it holds. */
  held = 0;
  private reason = "it does not answer";

  constructor(
    readonly name: string,
    open: Opener,
    changes: Pick<Changes, "notify">,
  ) {
    try {
      this.client = open({
        onState: () => changes.notify(),
        onConnection: ({ reason }) => {
          this.reason = reason ?? "it does not answer";
          changes.notify();
        },
      });
    } catch (error) {
      // One bad file must not keep a stop from the other robots.
      this.reason = (error as Error).message;
    }
  }

  get isOnline(): boolean {
    return !!this.client?.connected && !!this.client.state?.online;
  }

  /** Its file is bad or revoked, or the fleet is closed. */
  get isGone(): boolean {
    return !this.client || this.client.isClosed;
  }

  get whyOffline(): string {
    return this.client?.ended?.message ?? this.reason;
  }

  get status(): RobotStatus {
    const { name: robot, isOnline: online } = this;
    return {
      robot,
      online,
      reason: online ? undefined : this.whyOffline,
      state: this.client?.state,
    };
  }

  /**
   * Its number of jobs. The robot's own count lags, so what this client has sent is counted too.
   */
  get load(): number {
    return Math.max(this.held, this.client?.state?.jobs ?? 0);
  }

  /** A robot that reports none is taken to be full. */
  get battery(): number {
    return this.client?.state?.battery ?? 1;
  }

  /** It is not stopped, and does not need its charger. */
  get isFit(): boolean {
    const state = this.client?.state;
    return !state?.stopped && !state?.charging && this.battery >= LOW_BATTERY;
  }
}

/** The fit before the unfit, then the shortest queue, then the fullest battery. */
export function bestOf(members: Member[]): Member | undefined {
  return members.toSorted(
    (a, b) => Number(b.isFit) - Number(a.isFit) || a.load - b.load || b.battery - a.battery,
  )[0];
}

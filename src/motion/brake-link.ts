import type { BrakeSetup } from "../drivers/ros2/stopper.js";
import { Child } from "./child.js";

/** The brake acts at `until`, on the monotonic clock. Null stands it down. */
export interface ToBrake {
  until: number | null;
}

export interface FromBrake {
  /** The deadline that it holds; null while it is stood down, or once it has acted. */
  until: number | null;
  /** The type in which its publisher is matched. */
  matched: string | undefined;
  /** It has acted because it was sent this signal, and not because of a silence. */
  signal?: string;
}

export interface BrakeListener {
  /** Its cover has begun or ended. */
  changed(): void;
  /** It has died, or was told to end. No step goes on after that. */
  lost(reason: string): void;
}

/** Stops the robot if the motion process falls silent. Times are on the monotonic clock. */
export interface Brake {
  /** The brake has confirmed that it acts at this time unless it is told a later one. */
  readonly coversUntil: number;
  /** It runs, and its publisher is matched with the base. */
  readonly isReady: boolean;
  start(listener: BrakeListener): void;
  /** Asks it to cover until `deadline`. */
  extend(deadline: number): void;
  /** Nothing moves. This also acknowledges a brake that has acted. */
  standDown(): void;
}

/** The motion process's handle on the brake process. */
export class BrakeLink implements Brake {
  coversUntil = 0;
  private matched: string | undefined;
  private asked = 0;
  /** Answers to deadlines up to this one are from before it was stood down. */
  private voidUpTo = 0;
  private listener: BrakeListener | undefined;
  private readonly child: Child<FromBrake, ToBrake | BrakeSetup>;

  constructor(
    setup: BrakeSetup,
    private readonly velocityType: () => string | undefined,
  ) {
    const uncovered = () => this.hear({ until: null, matched: undefined });
    this.child = new Child({
      script: "dist/motion/brake-main.js",
      detached: true,
      // It runs too little code to gain from the optimising compiler, which takes 15 MB.
      nodeFlags: ["--optimize-for-size", "--no-opt"],
      started: () => this.child.send(setup),
      heard: (message) => this.hear(message),
      silent: uncovered,
      exited: (cause) => {
        this.listener?.lost(`the brake ended (${cause})`);
        uncovered();
        console.error(`interlock: the brake ended (${cause})`);
      },
    });
  }

  get isReady(): boolean {
    return this.matched === this.velocityType();
  }

  start(listener: BrakeListener): void {
    this.listener = listener;
    this.child.start();
  }

  extend(deadline: number): void {
    this.asked = deadline;
    this.child.send({ until: deadline });
  }

  standDown(): void {
    this.coversUntil = 0;
    this.voidUpTo = this.asked;
    this.child.send({ until: null });
  }

  private hear({ until, matched, signal }: FromBrake): void {
    if (signal) this.listener?.lost(`the brake got ${signal}`);
    const wasCovering = this.coversUntil > 0;
    this.matched = matched;
    this.coversUntil = until !== null && until > this.voidUpTo ? until : 0;
    if (wasCovering !== this.coversUntil > 0) this.listener?.changed();
  }
}

const TICK_MS = 250;

/** Wakes whoever waits on the fleet, in the order in which they began to wait. */
export class Changes {
  private waiting: (() => void)[] = [];
  /** For what changes with time alone. */
  private readonly timer = setInterval(() => this.notify(), TICK_MS);

  next(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  notify(): void {
    for (const wake of this.waiting.splice(0)) wake();
  }

  close(): void {
    clearInterval(this.timer);
    this.notify();
  }
}

import { EventEmitter } from "node:events";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";
import { listInWords } from "../protocol/quote.js";
import type { Robot } from "../protocol/robot.js";
import type { LatchRecord, StopLatch } from "../store/stop-latch.js";

const RETRY_MS = 1000;

interface StopEvents {
  stopped: [];
  /**
   * Emitted once for each agent or operator who stops it, after the robot and its jobs were told.
   */
  stoppedBy: [by: string];
  released: [by: string, stoppers: string[]];
  fault: [unknown];
}

/** The stop latch. A stop acts first and is recorded after; a release is recorded first. */
export class StopSwitch extends EventEmitter<StopEvents> {
  private record: LatchRecord;
  private stopsSeen = 0;

  constructor(
    private readonly file: Pick<StopLatch, "read" | "write">,
    private readonly robot: Pick<Robot, "setStopped">,
    private readonly records: Pick<Records, "store" | "audit">,
  ) {
    super();
    this.record = file.read();
    robot.setStopped(this.record.stopped);
  }

  get stopped(): boolean {
    return this.record.stopped;
  }

  /** Everyone who has stopped it since the last release, in order. */
  get stoppers(): string[] {
    return this.stopped ? [this.record.by, ...(this.record.alsoBy ?? [])] : [];
  }

  /** The same in words, such as "ada and olga". */
  get by(): string {
    return listInWords(this.stoppers);
  }

  get refusal(): Refusal {
    return new Refusal(
      "stopped",
      `the robot was stopped by ${this.by}; an operator must release it`,
      this.stoppers,
    );
  }

  /** It never throws. The robot and the file come first, because the database may be slow or broken. */
  latch(by: string): void {
    this.stopsSeen++;
    if (this.stoppers.includes(by)) return;
    const [first = by, ...alsoBy] = [...this.stoppers, by];
    const isFirst = !this.stopped;
    this.record = { stopped: true, by: first, alsoBy: isFirst ? undefined : alsoBy };
    if (isFirst) this.robot.setStopped(true);
    this.save();
    try {
      if (isFirst) this.emit("stopped");
      this.records.audit.record("stop", by);
      this.emit("stoppedBy", by);
    } catch (error) {
      this.emit("fault", error);
    }
  }

  /** Resolves with those whose stop it has released. */
  async release(operator: Operator): Promise<string[]> {
    const { store, audit } = this.records;
    requireRole(operator, "operator", "releasing the stop");
    if (!this.stopped) return [];
    const { stopsSeen: seen, stoppers } = this;
    store.write(() => audit.record("release", operator.name, { stoppedBy: stoppers }));
    await store.committed();
    if (seen !== this.stopsSeen) {
      audit.record("stop", this.record.by);
      throw new Refusal("stopped", "another stop arrived during the release");
    }
    const released = { stopped: false, by: operator.name };
    this.file.write(released);
    this.record = released;
    this.robot.setStopped(false);
    this.emit("released", operator.name, stoppers);
    return stoppers;
  }

  private save(): void {
    try {
      this.file.write(this.record);
    } catch (error) {
      this.emit("fault", error);
      setTimeout(() => this.save(), RETRY_MS).unref();
    }
  }
}

import { EventEmitter } from "node:events";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";
import type { Robot } from "../protocol/robot.js";
import type { LatchRecord, StopLatch } from "../store/stop-latch.js";

const RETRY_MS = 1000;

/** The stop latch. A stop acts first and is recorded after; a release is recorded first. */
export class StopSwitch extends EventEmitter<{ stopped: []; released: []; fault: [unknown] }> {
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

  get by(): string {
    return this.record.by;
  }

  get refusal(): Refusal {
    return new Refusal(
      "stopped",
      `the robot was stopped by ${this.by}; an operator must release it`,
    );
  }

  latch(by: string): void {
    this.stopsSeen++;
    if (this.stopped) return;
    this.record = { stopped: true, by };
    this.robot.setStopped(true);
    this.emit("stopped");
    this.save();
    this.records.audit.record("stop", by);
  }

  async release(operator: Operator): Promise<void> {
    const { store, audit } = this.records;
    requireRole(operator, "operator", "releasing the stop");
    if (!this.stopped) return;
    const seen = this.stopsSeen;
    store.write(() => audit.record("release", operator.name));
    await store.committed();
    if (seen !== this.stopsSeen) {
      audit.record("stop", this.by);
      throw new Refusal("stopped", "another stop arrived during the release");
    }
    const released = { stopped: false, by: operator.name };
    this.file.write(released);
    this.record = released;
    this.robot.setStopped(false);
    this.emit("released");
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

import type { Logger } from "pino";
import type { GatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import { advanceCheckpoint } from "../store/checkpoint-file.js";
import { Retention } from "./retention.js";
import type { Router } from "./router.js";

const INTERVAL_MS = 10_000;

/** Prunes the database and signs the audit log's head, now and then. */
export class Housekeeping {
  private readonly retention: Retention;
  private timer: NodeJS.Timeout | undefined;
  private lastFault = "";

  constructor(
    private readonly parts: { router: Router; config: Config; folder: GatewayFolder; log: Logger },
  ) {
    this.retention = new Retention(parts.router, parts.config.retention.days);
  }

  start(): void {
    this.sign();
    this.timer = setTimeout(() => this.round().finally(() => this.timer?.refresh()), INTERVAL_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.sign();
  }

  private async round(): Promise<void> {
    this.sign();
    try {
      await this.retention.prune();
    } catch (error) {
      // A round that the shutdown cuts short has not failed.
      if (this.timer) this.report(error as Error);
    }
  }

  private sign(): void {
    try {
      advanceCheckpoint(this.parts.router.records, this.parts.folder.checkpoint);
    } catch (error) {
      this.report(error as Error);
    }
  }

  private report({ message }: Error): void {
    if (message !== this.lastFault) this.parts.log.error({ cause: message }, "housekeeping failed");
    this.lastFault = message;
  }
}

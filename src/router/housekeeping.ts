import type { Logger } from "pino";
import type { GatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import { advanceCheckpoint } from "../store/checkpoint-file.js";
import { type Prunable, Retention } from "./retention.js";
import type { Router } from "./router.js";

const INTERVAL_MS = 10_000;
/** A round comes early once the database has grown by this part of its size, as the file never shrinks. */
const GROWTH = 0.1;
const LOOK_EVERY_MS = 250;

/** Prunes the database and signs the audit log's head, now and then. */
export class Housekeeping {
  private readonly retention: Retention;
  private timer: NodeJS.Timeout | undefined;
  private signing = Promise.resolve();
  private lastFault = "";
  private lastRound = { at: 0, bytes: 0 };

  constructor(
    private readonly parts: {
      router: Router;
      others?: Prunable[];
      config: Config;
      folder: GatewayFolder;
      log: Logger;
    },
  ) {
    this.retention = new Retention(parts.router, parts.config.retention.days, parts.others);
  }

  async start(): Promise<void> {
    await this.sign();
    this.noteRound();
    this.timer = setTimeout(() => this.look().finally(() => this.timer?.refresh()), LOOK_EVERY_MS);
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.sign();
  }

  private async look(): Promise<void> {
    const { router, config } = this.parts;
    const { store, clock } = router.records;
    try {
      const isDue = clock.monotonic() - this.lastRound.at >= INTERVAL_MS;
      const grown = store.usedBytes - this.lastRound.bytes;
      if (!isDue && grown < GROWTH * config.retention.megabytes * 1024 * 1024) return;
      this.noteRound();
      await this.sign();
      await this.retention.prune();
      this.lastRound.bytes = Math.min(this.lastRound.bytes, store.usedBytes);
    } catch (error) {
      // A round that the shutdown cuts short has not failed.
      if (this.timer) this.report(error as Error);
    }
  }

  private noteRound(): void {
    const { store, clock } = this.parts.router.records;
    this.lastRound = { at: clock.monotonic(), bytes: store.usedBytes };
  }

  /** One at a time, because each writes the same file. */
  private sign(): Promise<void> {
    const { router, folder } = this.parts;
    this.signing = this.signing
      .then(() => advanceCheckpoint(router.records, folder.checkpoint))
      .catch((error) => this.report(error));
    return this.signing;
  }

  private report({ message }: Error): void {
    if (message !== this.lastFault) this.parts.log.error({ cause: message }, "housekeeping failed");
    this.lastFault = message;
  }
}

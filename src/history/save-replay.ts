import { statfs } from "node:fs/promises";
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import type { Records } from "../identity/records.js";
import type { Zone } from "../protocol/site.js";
import type { Pacer } from "../router/pacer.js";
import { pack, type Recording } from "./recording.js";
import type { ReplayTable } from "./replay-table.js";

export interface SaveParts {
  config: Pick<Config, "robot" | "base" | "health">;
  records: Pick<Records, "store" | "clock">;
  replays: Pick<ReplayTable, "add">;
  site: { zones: Record<string, Zone> };
  pacer: Pacer;
  /** Any path on the database's disk. */
  disk: string;
  log: Pick<Logger, "warn">;
}

/** A replay that cannot be stored is dropped, since it must never take the room that the audit log needs. */
export async function saveReplay(parts: SaveParts, recording: Recording): Promise<void> {
  const { config, records, replays, site, pacer, disk, log } = parts;
  const { store, clock } = records;
  try {
    const setting = { robot: config.robot.id, footprint: config.base.footprint, zones: site.zones };
    const { listing, packed } = await pack(recording, setting, { clock, pacer });
    const { bavail, bsize } = await statfs(disk);
    if (store.failure || bavail * bsize - packed.length < config.health.minFreeMegabytes * 1e6) {
      throw new Error("the disk is nearly full, or failing");
    }
    await pacer.turn();
    store.write((tx) => replays.add(tx, listing, packed, [...recording.lines]));
    await store.committed();
  } catch (error) {
    log.warn({ cause: (error as Error).message }, "a replay was not kept");
  }
}

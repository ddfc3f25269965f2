import { closeSync, constants, openSync, readFileSync, writeFileSync } from "node:fs";
import * as z from "zod";

/** One sector, allocated at `init`, so that a full disk can still take a stop. */
const FILE_BYTES = 512;

const recordSchema = z.strictObject({
  stopped: z.boolean(),
  by: z.string(),
  /** Those who stopped it too, while it was latched. */
  alsoBy: z.array(z.string()).optional(),
});
export type LatchRecord = z.infer<typeof recordSchema>;

/** The stop latch on disk, apart from the database so that it does not depend on it. */
export class StopLatch {
  constructor(private readonly file: string) {}

  read(): LatchRecord {
    try {
      return recordSchema.parse(JSON.parse(readFileSync(this.file, "utf8")));
    } catch {
      return { stopped: true, by: "the gateway, which could not read its stop file" };
    }
  }

  write(record: LatchRecord): void {
    // Overwritten in place: truncating would give the file's block back to a full disk.
    const flag = constants.O_WRONLY | constants.O_CREAT | constants.O_DSYNC;
    const file = openSync(this.file, flag, 0o600);
    try {
      writeFileSync(file, sectorOf(record));
    } finally {
      closeSync(file);
    }
  }
}

/** The last names are left out if they do not fit. The audit log has them all. */
function sectorOf(record: LatchRecord): Buffer {
  const json = JSON.stringify(record);
  const { alsoBy = [] } = record;
  if (Buffer.byteLength(json) > FILE_BYTES && alsoBy.length > 0) {
    return sectorOf({ ...record, alsoBy: alsoBy.slice(0, -1) });
  }
  const sector = Buffer.alloc(FILE_BYTES, " ");
  sector.write(json);
  return sector;
}

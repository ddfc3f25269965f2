import { closeSync, constants, openSync, readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";

/** One sector, allocated at `init`, so that a full disk can still take a stop. */
const FILE_BYTES = 512;

const recordSchema = z.strictObject({ stopped: z.boolean(), by: z.string() });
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
      writeFileSync(file, JSON.stringify(record).padEnd(FILE_BYTES));
    } finally {
      closeSync(file);
    }
  }
}

import { createHash, randomUUID } from "node:crypto";
import { link, mkdir, open, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import { Refusal } from "../../protocol/problem.js";

const claimSchema = z.object({ robot: z.string(), request: z.string(), mission: z.string() });

/** Which robot may start a mission: the offer's request id, and the robot's id for the mission. */
export type Claim = z.infer<typeof claimSchema>;

/** The claims of one mission, in order. A claim is added only once the one before it is void. */
export interface Journal {
  /** The claim that was given last, by any process. */
  last(): Promise<Claim | undefined>;
  /** Records the next claim, unless another process was first. Returns the one that is on record. */
  add(claim: Claim): Promise<Claim>;
}

/** A mission with no id cannot be asked for again, so its claims need no record. */
export const NO_JOURNAL: Journal = { last: async () => undefined, add: async (claim) => claim };

/** One file for each claim. The Python client reads and writes the same files. */
export class FileJournal implements Journal {
  private count = 0;
  private readonly stem: string;

  constructor(
    private readonly folder: string,
    id: string,
  ) {
    this.stem = join(folder, createHash("sha256").update(id).digest("hex"));
  }

  async last(): Promise<Claim | undefined> {
    let last: Claim | undefined;
    for (let next = await this.read(); next; next = await this.read()) last = next;
    return last;
  }

  async add(claim: Claim): Promise<Claim> {
    const temporary = join(this.folder, `${randomUUID()}.tmp`);
    await mkdir(this.folder, { recursive: true });
    try {
      await writeFile(temporary, JSON.stringify(claim), { flush: true });
      // A link appears whole or not at all, and only one process can make it.
      await link(temporary, this.nextFile).catch(ignore("EEXIST"));
    } finally {
      await rm(temporary, { force: true });
    }
    for (const folder of [this.folder, dirname(this.folder)]) {
      const handle = await open(folder);
      await handle.sync().finally(() => handle.close());
    }
    return (await this.read()) as Claim;
  }

  private get nextFile(): string {
    return `${this.stem}.${this.count + 1}`;
  }

  private async read(): Promise<Claim | undefined> {
    const file = this.nextFile;
    const text = await readFile(file, "utf8").catch(ignore("ENOENT"));
    if (text === undefined) return undefined;
    this.count++;
    try {
      return claimSchema.parse(JSON.parse(text));
    } catch {
      throw new Refusal("unavailable", `${file} is damaged, so the mission may have started`);
    }
  }
}

const ignore = (code: string) => (error: NodeJS.ErrnoException) => {
  if (error.code !== code) throw error;
  return undefined;
};

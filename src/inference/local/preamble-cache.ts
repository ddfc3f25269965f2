import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, rename, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { LlamaContextSequence, Token } from "node-llama-cpp";

const MOST_FILES = 6;

/**
 * Evaluated preambles on disk, which spares a restarted process, and each further sequence, many
 * seconds on a CPU. A file that cannot be read or written only costs that time.
 */
export class PreambleCache {
  /** `model` is whatever makes a saved state unusable when it changes. */
  constructor(
    private readonly folder: string,
    private readonly model: string,
  ) {}

  /** Loads the longest saved start of `tokens`, if that is more than the sequence holds. */
  async restore(sequence: LlamaContextSequence, tokens: Token[]): Promise<void> {
    const names = await readdir(this.folder).catch((): string[] => []);
    const lengths = names
      .map((name) => Number.parseInt(name, 10))
      .filter((length) => length > sequence.nextTokenIndex && length <= tokens.length)
      .filter((length) => names.includes(this.nameOf(tokens.slice(0, length))));
    if (lengths.length === 0) return;
    const file = join(this.folder, this.nameOf(tokens.slice(0, Math.max(...lengths))));
    await sequence.clearHistory();
    try {
      await sequence.loadStateFromFile(file, { acceptRisk: true });
      // Those that were used last are the ones that are kept.
      await utimes(file, new Date(), new Date());
    } catch {}
  }

  async save(sequence: LlamaContextSequence): Promise<void> {
    const part = join(this.folder, `${randomUUID()}.part`);
    try {
      await mkdir(this.folder, { recursive: true });
      await sequence.saveStateToFile(part);
      await rename(part, join(this.folder, this.nameOf(sequence.contextTokens)));
      await this.prune();
    } catch {
      await rm(part, { force: true }).catch(() => {});
    }
  }

  private async prune(): Promise<void> {
    const paths = (await readdir(this.folder)).map((name) => join(this.folder, name));
    const files = await Promise.all(paths.map(async (path) => ({ path, ...(await stat(path)) })));
    files.sort((a, b) => b.mtimeMs - a.mtimeMs);
    for (const { path } of files.slice(MOST_FILES)) await rm(path);
  }

  private nameOf(tokens: Token[]): string {
    const hash = createHash("sha256").update(`${this.model} ${tokens}`).digest("hex");
    return `${tokens.length}-${hash}.state`;
  }
}

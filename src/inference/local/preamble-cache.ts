import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { LlamaContextSequence, Token } from "node-llama-cpp";

const MOST_FILES = 4;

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

  async restore(sequence: LlamaContextSequence, tokens: Token[]): Promise<boolean> {
    const file = this.fileOf(tokens);
    if (!(await stat(file).catch(() => undefined))) return false;
    await sequence.clearHistory();
    return sequence.loadStateFromFile(file, { acceptRisk: true }).then(
      () => true,
      () => false,
    );
  }

  async save(sequence: LlamaContextSequence): Promise<void> {
    const part = join(this.folder, `${randomUUID()}.part`);
    try {
      await mkdir(this.folder, { recursive: true });
      await sequence.saveStateToFile(part);
      await rename(part, this.fileOf(sequence.contextTokens));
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

  private fileOf(tokens: Token[]): string {
    const hash = createHash("sha256").update(`${this.model} ${tokens}`).digest("hex");
    return join(this.folder, `${hash}.state`);
  }
}

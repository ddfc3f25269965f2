import { constants, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { copyFile, mkdir, open, rename, statfs, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { GatewayFolder } from "../../config/paths.js";
import type { ModelSettings } from "../../config/sections/model.js";
import { Refusal } from "../../protocol/problem.js";
import { type CatalogModel, catalog, type ModelFile, sizeOf } from "./catalog.js";
import { acceptFile, download, sha256Of, sizeOnDisk, type Transfer } from "./download.js";

/** The database must still have room after a model has arrived. */
const SPARE_BYTES = 256 * 2 ** 20;
const SHARD = /-(\d{5})-of-(\d{5})\.gguf$/;

const pinned = (path: string): ModelFile | undefined =>
  catalog.flatMap(({ files }) => files).find(({ name }) => name === basename(path));

/** A split model's files, given its first. */
function shardsOf(first: string): string[] {
  const [, , count] = SHARD.exec(first) ?? [];
  if (!count) return [first];
  return Array.from({ length: Number(count) }, (_, i) =>
    first.replace(SHARD, `-${String(i + 1).padStart(5, "0")}-of-${count}.gguf`),
  );
}

/** The first file of each model in a folder. */
function modelsIn(folder: string): string[] {
  const isFirst = (name: string) => Number(SHARD.exec(name)?.[1] ?? 1) === 1;
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith(".gguf") && isFirst(name))
    .map((n) => join(folder, n));
}

export const bytesOf = (model: string) =>
  shardsOf(model).reduce((sum, file) => sum + sizeOnDisk(file), 0);

/** Throws unless every file of the model is there and is GGUF. */
export async function requireWhole(model: string): Promise<void> {
  for (const path of shardsOf(model)) {
    if (!existsSync(path)) throw new Refusal("not_found", `${path} does not exist`);
    const file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(4)).finally(() => file.close());
    if (buffer.toString() !== "GGUF")
      throw new Refusal("invalid_args", `${path} is not a GGUF file`);
  }
}

/** Throws if a file is damaged. It resolves with false if there is no hash to check against. */
export async function verify(model: string): Promise<boolean> {
  await requireWhole(model);
  for (const path of shardsOf(model)) {
    const expected = pinned(path);
    if (!expected) return false;
    if ((await sha256Of(path)) !== expected.sha256) {
      throw new Refusal("invalid_args", `${path} is damaged: pull or import it again`);
    }
  }
  return true;
}

/** The folder of models. The one that was last pulled or imported is the one to use. */
export class ModelStore {
  readonly folder: string;
  private readonly selection: string;

  constructor(
    private readonly settings: Pick<ModelSettings, "storeDir" | "ggufFile">,
    gateway: Pick<GatewayFolder, "root">,
  ) {
    this.folder = settings.storeDir ?? join(gateway.root, "models");
    this.selection = join(this.folder, "selected");
  }

  /** The file to load. */
  current(): string | undefined {
    if (this.settings.ggufFile || !existsSync(this.selection)) return this.settings.ggufFile;
    return join(this.folder, readFileSync(this.selection, "utf8").trim());
  }

  installed(): string[] {
    return modelsIn(this.folder).filter((model) => shardsOf(model).every(existsSync));
  }

  /** HF_ENDPOINT names a mirror, as it does for Hugging Face's own tools. */
  async pull(
    model: CatalogModel,
    { signal, onProgress }: Transfer = {},
    endpoint = process.env.HF_ENDPOINT || "https://huggingface.co",
  ): Promise<string> {
    const source = `${endpoint.replace(/\/$/, "")}/${model.repository}/resolve/${model.revision}`;
    const paths = model.files.map(({ name }) => join(this.folder, name));
    const had = paths.reduce((sum, path) => sum + sizeOnDisk(path) + sizeOnDisk(`${path}.part`), 0);
    await this.makeRoom(sizeOf(model) - had);
    let done = 0;
    for (const file of model.files) {
      const path = join(this.folder, file.name);
      if (!existsSync(path) || (await sha256Of(path)) !== file.sha256) {
        const transfer = { signal, onProgress: (bytes: number) => onProgress?.(done + bytes) };
        await download(`${source}/${file.name}`, file, path, transfer);
      }
      done += file.bytes;
    }
    return this.select(model.files[0].name);
  }

  /** `source` is a GGUF file, or a folder that holds one model. */
  async import(source: string): Promise<string> {
    if (!existsSync(source)) throw new Refusal("not_found", `${source} does not exist`);
    const isFolder = statSync(source).isDirectory();
    const [model, ...others] = isFolder ? modelsIn(source) : [source];
    if (!model?.endsWith(".gguf")) throw new Refusal("not_found", `no .gguf model is at ${source}`);
    if (others.length > 0) {
      const names = [model, ...others].map((path) => basename(path)).join(", ");
      throw new Refusal("invalid_args", `${source} holds several models; name one of ${names}`);
    }
    await requireWhole(model);
    const files = shardsOf(model);
    if (dirname(model) === this.folder) await verify(model);
    else await this.copyIn(files);
    return this.select(basename(files[0] ?? model));
  }

  private async copyIn(files: string[]): Promise<void> {
    await this.makeRoom(bytesOf(files[0] ?? ""));
    for (const file of files) {
      const path = join(this.folder, basename(file));
      await copyFile(file, `${path}.part`, constants.COPYFILE_FICLONE);
      await acceptFile(`${path}.part`, path, pinned(file));
    }
  }

  private async makeRoom(bytes: number): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    const { bavail, bsize } = await statfs(this.folder);
    const short = bytes + SPARE_BYTES - bavail * bsize;
    if (bytes <= 0 || short <= 0) return;
    throw new Refusal("unavailable", `${this.folder} needs ${Math.ceil(short / 1e6)} MB more room`);
  }

  private async select(name: string): Promise<string> {
    await writeFile(`${this.selection}.part`, `${name}\n`, { flush: true });
    await rename(`${this.selection}.part`, this.selection);
    return join(this.folder, name);
  }
}

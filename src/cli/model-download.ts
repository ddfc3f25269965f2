import { freemem } from "node:os";
import { type CatalogModel, recommend, sizeOf } from "../inference/files/catalog.js";
import type { Models } from "../inference/models.js";
import { problemOf } from "../protocol/problem.js";
import { AS_TYPED } from "./command.js";

const BAR_WIDTH = 25;

/** Shows a download on stderr: a bar on a terminal, and a line for each tenth elsewhere. */
export async function withProgressBar<T>(
  model: CatalogModel,
  download: (onProgress: (bytes: number) => void) => Promise<T>,
): Promise<T> {
  const { isTTY } = process.stderr;
  const step = isTTY ? 1 : 10;
  let shown: number | undefined;
  try {
    return await download((bytes) => {
      const done = Math.min(1, bytes / sizeOf(model));
      const percent = Math.floor((100 * done) / step) * step;
      if (percent === shown) return;
      shown = percent;
      const bar = "#".repeat(done * BAR_WIDTH).padEnd(BAR_WIDTH, ".");
      const line = `Downloading ${model.id} [${bar}] ${percent}% of ${Math.round(sizeOf(model) / 1e6)} MB`;
      process.stderr.write(isTTY ? `\r${line}` : `${line}\n`);
    });
  } finally {
    if (isTTY && shown !== undefined) process.stderr.write("\n");
  }
}

/** A demo should start soon, so its model is at most the one that fits in this. */
const DEMO_MEMORY = 3 * 2 ** 30;

/** Gets a small model for a demo that has none, while the rest already works. It never throws. */
export async function downloadForDemo({ models }: { models: Models }): Promise<void> {
  try {
    if (models.backendName("planning") !== "local" || models.files.current()) return;
    const model = recommend({ ram: Math.min(freemem(), DEMO_MEMORY), vram: 0 });
    await withProgressBar(model, (onProgress) => models.pull(model, onProgress));
    console.error(
      `Once the model has loaded, try: ${AS_TYPED} ask "go to the dock, then turn left"`,
    );
  } catch (error) {
    const { code, reason } = problemOf(error);
    if (code === "cancelled") return;
    console.error(`
${reason}.
The demo goes on: only goals in words need a model. To get one, start the demo again when
the network allows it, with HF_ENDPOINT set if you use a mirror of Hugging Face. Or copy a
GGUF file to this machine, and run: ${AS_TYPED} model import FILE
`);
  }
}

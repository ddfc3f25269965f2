import { Worker } from "node:worker_threads";
import { FORGET_AFTER_MS } from "../navigation/obstacle-map.js";
import type { PathAnswer, PathFinder, PathRequest } from "../navigation/path.js";
import type { GridMap } from "../protocol/sensors.js";

export type ToPathThread = { map: GridMap } | { request: PathRequest };

/** Runs path search on a thread of its own, which starts with the first search and ends if idle. */
export class PathWorker implements PathFinder {
  private worker: Worker | undefined;
  private map: GridMap | undefined;
  private idle: NodeJS.Timeout | undefined;
  /** The thread answers in the order that it was asked. */
  private readonly waiting: ((answer: PathAnswer) => void)[] = [];

  setMap(map: GridMap): void {
    this.map = map;
    this.worker?.postMessage({ map } satisfies ToPathThread);
  }

  find(request: PathRequest, answer: (answer: PathAnswer) => void): void {
    // The velocity that is being worked out goes on the wire first.
    setImmediate(() => {
      clearTimeout(this.idle);
      this.worker ??= this.start();
      this.waiting.push(answer);
      this.worker.ref();
      this.worker.postMessage({ request } satisfies ToPathThread);
    });
  }

  private start(): Worker {
    const worker = new Worker(new URL("./path-thread.js", import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 256 },
    });
    worker.on("message", (answer: PathAnswer) => {
      this.waiting.shift()?.(answer);
      if (this.waiting.length > 0) return;
      worker.unref();
      this.idle = setTimeout(() => {
        this.worker = undefined;
        void worker.terminate();
      }, FORGET_AFTER_MS).unref();
    });
    worker.on("error", ({ message }) => {
      this.worker = undefined;
      for (const answer of this.waiting.splice(0))
        answer({ code: "internal_error", reason: `path search failed: ${message}` });
    });
    if (this.map) worker.postMessage({ map: this.map } satisfies ToPathThread);
    return worker;
  }
}

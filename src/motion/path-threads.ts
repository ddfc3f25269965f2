import { setImmediate as nextTurn } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { packagePath } from "../config/paths.js";
import type { PathAnswer, PathFinder, PathRequest } from "../navigation/path-finder.js";
import type { Seen } from "../navigation/path-planner.js";
import { problemOf } from "../protocol/problem.js";
import type { GridMap } from "../protocol/sensors.js";
import type { ToPathThread } from "./path-thread.js";

/** A thread holds 10 MB, and takes a tenth of a second to start again. */
const IDLE_MS = 20_000;

/**
 * Path search off the guard's thread. The running trip has one thread, which remembers what was
 * seen. Previews take turns on another, so that however many there are, the trip does not wait.
 */
export class PathThreads implements PathFinder {
  private readonly trip = new PathThread({ isBackground: false });
  private readonly previews = new PathThread({ isBackground: true });
  private lastPreview: Promise<unknown> = Promise.resolve();

  setMap(map: GridMap): void {
    this.trip.setMap(map);
    this.previews.setMap(map);
  }

  find(request: PathRequest, answer: (answer: PathAnswer) => void): void {
    // The velocity that is being worked out goes on the wire first.
    void nextTurn()
      .then(() => this.trip.ask<PathAnswer>({ type: "find", request }))
      .catch(problemOf)
      .then(answer);
  }

  preview(request: PathRequest, signal: AbortSignal): Promise<PathAnswer> {
    const searching = this.lastPreview.then(() => this.search(request, signal));
    this.lastPreview = searching.catch(() => {});
    return searching;
  }

  private async search(request: PathRequest, signal: AbortSignal): Promise<PathAnswer> {
    signal.throwIfAborted();
    const seen = await this.trip.ask<Seen>({ type: "look", request });
    signal.throwIfAborted();
    // A search cannot be interrupted, so its thread is ended.
    const cancel = () => this.previews.end(signal.reason);
    signal.addEventListener("abort", cancel);
    return this.previews
      .ask<PathAnswer>({ type: "preview", request, seen })
      .finally(() => signal.removeEventListener("abort", cancel));
  }
}

/**
 * A worker that starts with its first question, and ends when it has been idle for a while. What it
 * has seen is then kept for the next.
 */
class PathThread {
  private worker: Worker | undefined;
  private map: GridMap | undefined;
  private saved: Uint8Array | undefined;
  private idle: NodeJS.Timeout | undefined;
  /** The thread answers in the order that it was asked. */
  private readonly waiting: { resolve(answer: unknown): void; reject(why: unknown): void }[] = [];

  constructor(private readonly options: { isBackground: boolean }) {}

  setMap(map: GridMap): void {
    this.map = map;
    this.worker?.postMessage({ type: "map", map } satisfies ToPathThread);
  }

  ask<Answer>(question: ToPathThread): Promise<Answer> {
    clearTimeout(this.idle);
    const worker = this.worker ?? this.start();
    worker.ref();
    worker.postMessage(question);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  end(why?: unknown): void {
    clearTimeout(this.idle);
    void this.worker?.removeAllListeners("message").terminate();
    this.worker = undefined;
    for (const { reject } of this.waiting.splice(0)) reject(why);
  }

  private async retire(): Promise<void> {
    const saved = await this.ask<Uint8Array>({ type: "save" }).catch(() => undefined);
    // A question that came meanwhile keeps it running.
    if (this.waiting.length > 0) return;
    this.saved = saved;
    this.end();
  }

  private start(): Worker {
    const worker = new Worker(packagePath("dist/motion/path-thread.js"), {
      resourceLimits: { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 256 },
      workerData: this.options,
    });
    worker.on("message", (answer) => {
      this.waiting.shift()?.resolve(answer);
      if (this.waiting.length > 0) return;
      worker.unref();
      this.idle = setTimeout(() => this.retire(), IDLE_MS).unref();
    });
    worker.on("error", ({ message }) => {
      if (worker === this.worker) this.end(new Error(`path search failed: ${message}`));
    });
    this.worker = worker;
    if (this.map) this.setMap(this.map);
    if (this.saved)
      worker.postMessage({ type: "restore", saved: this.saved } satisfies ToPathThread);
    this.saved = undefined;
    return worker;
  }
}

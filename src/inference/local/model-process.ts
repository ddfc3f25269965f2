import { type ChildProcess, fork } from "node:child_process";
import { basename } from "node:path";
import type { Logger } from "pino";
import { packagePath } from "../../config/paths.js";
import { Refusal } from "../../protocol/problem.js";
import { presentGpu } from "../gpu.js";
import type {
  Backend,
  Completion,
  CompletionRequest,
  ModelStatus,
  Preamble,
} from "../inference.js";
import type { EngineOptions, FromModel, Loaded, ToModel } from "./messages.js";

const BACK_OFF_MS = { first: 500, longest: 60_000 };
const MOST_REQUESTS = 64;

export interface ModelProcessOptions {
  engine: EngineOptions;
  /** How long it may work with no sign of progress. */
  silenceMs: number;
  /** Evaluated as soon as the model has loaded. */
  warm?: Preamble;
  log: Logger;
}

/** The local model, in a process of its own. One that crashes or hangs is started again. */
export class ModelProcess implements Backend {
  status: ModelStatus = { state: "loading", detail: "starting" };
  private child: ChildProcess | undefined;
  private readonly open = new Map<number, (outcome: Completion | Refusal) => void>();
  private lastId = 0;
  private backOffMs = BACK_OFF_MS.first;
  private watchdog: NodeJS.Timeout | undefined;
  private restart: NodeJS.Timeout | undefined;

  constructor(readonly options: ModelProcessOptions) {}

  start(): void {
    const { engine, warm } = this.options;
    const child = fork(
      packagePath("dist/inference/local/model-main.js"),
      [JSON.stringify(engine)],
      {
        stdio: ["ignore", 2, 2, "ipc"],
        execArgv: [],
        // The library samples each request of a batch on a thread of this pool, with no lock around
        // the batch's logits. On several threads, one request can get the next token of another.
        env: { ...process.env, UV_THREADPOOL_SIZE: "1" },
      },
    );
    this.child = child;
    this.status = { state: "loading", detail: `loading ${basename(engine.file)}` };
    const lost = (why: string) => this.child === child && this.fail(why);
    child.on("message", (message: FromModel) => this.child === child && this.hear(message));
    child.on("error", (error) => lost(`the model process failed: ${error.message}`));
    child.on("exit", (code, signal) => lost(`the model process ended (${signal ?? code})`));
    this.watch();
    if (!warm) return;
    this.complete({ ...warm, agent: "", session: "", prompt: ".", maxTokens: 0 }).catch(() => {});
  }

  async stop(): Promise<void> {
    clearTimeout(this.restart);
    this.end(new Refusal("model_unavailable", "the model was unloaded"));
  }

  /** While the model loads, it waits. */
  async complete({ signal, ...job }: CompletionRequest): Promise<Completion> {
    signal?.throwIfAborted();
    if (!this.child) throw new Refusal("model_unavailable", this.status.detail);
    if (this.open.size >= MOST_REQUESTS) {
      throw new Refusal("rate_limited", `${MOST_REQUESTS} requests already wait for the model`);
    }
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      // It stays open until the process confirms, so that a hang is still noticed.
      const cancel = () => {
        this.send({ type: "cancel", id });
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", cancel);
      this.open.set(id, (outcome) => {
        this.open.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (outcome instanceof Refusal) return reject(outcome);
        if (job.maxTokens > 0) this.backOffMs = BACK_OFF_MS.first;
        resolve(outcome);
      });
      this.send({ type: "complete", id, job });
      if (!this.watchdog) this.watch();
    });
  }

  private send(message: ToModel): void {
    // A closed channel is followed by the exit, which says more.
    this.child?.send(message, () => {});
  }

  private hear(message: FromModel): void {
    if (message.type === "loaded") this.announce(message.loaded);
    if (message.type === "completed") this.open.get(message.id)?.(message.completion);
    if (message.type === "failed") this.open.get(message.id)?.(Refusal.of(message.problem));
    if (message.type === "unloadable") {
      this.fail(`${this.options.engine.file} could not be loaded: ${message.reason}`);
    }
    this.watch();
  }

  private announce({ name, device, gpuLayers, layers }: Loaded): void {
    const { log, engine } = this.options;
    const unused = device === "cpu" && engine.device !== "cpu" ? presentGpu() : undefined;
    const split = device !== "cpu" && gpuLayers < layers;
    const detail = [
      `${name} on ${device}`,
      split ? `, with only ${gpuLayers} of ${layers} layers on the GPU` : "",
      unused ? `; the ${unused} is NOT USED (see "interlock doctor")` : "",
    ].join("");
    this.status = { state: "ready", detail };
    log[unused || split ? "warn" : "info"](`the model is ready: ${detail}`);
  }

  private watch(): void {
    const { silenceMs } = this.options;
    clearTimeout(this.watchdog);
    const isWorking = this.open.size > 0 || this.status.state === "loading";
    const hung = () => this.fail(`the model made no progress for ${silenceMs / 1000} s`, "timeout");
    this.watchdog = isWorking ? setTimeout(hung, silenceMs) : undefined;
  }

  private fail(reason: string, code: "timeout" | "model_unavailable" = "model_unavailable"): void {
    this.options.log.error({ restartInMs: this.backOffMs }, reason);
    this.end(new Refusal(code, reason));
    this.restart = setTimeout(() => this.start(), this.backOffMs);
    this.backOffMs = Math.min(2 * this.backOffMs, BACK_OFF_MS.longest);
  }

  private end(why: Refusal): void {
    this.child?.kill("SIGKILL");
    this.child = undefined;
    this.status = { state: "unavailable", detail: why.message };
    for (const settle of this.open.values()) settle(why);
    this.watch();
  }
}

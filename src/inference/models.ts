import { type ChildProcess, fork } from "node:child_process";
import type { Logger } from "pino";
import { type GatewayFolder, packagePath } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { Clock } from "../protocol/clock.js";
import { Refusal } from "../protocol/problem.js";
import type { Completion, CompletionRequest, Inference, ModelStatus } from "./inference.js";

export interface ModelsOptions {
  config: Config;
  folder: GatewayFolder;
  clock: Clock;
  log: Logger;
}

type Reply = { id: number; completion?: Completion; error?: string };

/** The hub's models. A local one runs in its own process, which may crash without harm. */
export class Models implements Inference {
  status: ModelStatus = { state: "unavailable", detail: "no model is configured" };
  private child: ChildProcess | undefined;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private lastId = 0;

  constructor(private readonly options: ModelsOptions) {}

  /** Returns at once. The model loads while the rest already works. */
  start(): void {
    const { backend, ggufFile } = this.options.config.model;
    if (backend !== "local" || !ggufFile) return;
    this.child = fork(packagePath("dist/inference/local/model-main.js"), [ggufFile], {
      stdio: ["ignore", 2, 2, "ipc"],
    });
    this.status = { state: "ready", detail: ggufFile };
    this.child.on("message", (reply: Reply) => this.waiting.get(reply.id)?.(reply));
    this.child.on("exit", () => {
      this.status = { state: "unavailable", detail: "the model process ended" };
      for (const [id, settle] of this.waiting) settle({ id, error: this.status.detail });
    });
  }

  async stop(): Promise<void> {
    this.child?.kill("SIGKILL");
  }

  async complete({ signal: _, ...request }: CompletionRequest): Promise<Completion> {
    if (this.status.state !== "ready") throw new Refusal("model_unavailable", this.status.detail);
    const id = ++this.lastId;
    this.child?.send({ id, request });
    const { completion, error } = await new Promise<Reply>((resolve) =>
      this.waiting.set(id, resolve),
    );
    this.waiting.delete(id);
    if (!completion) throw new Refusal("model_unavailable", error ?? "the model failed");
    return completion;
  }
}

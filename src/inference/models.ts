import { join } from "node:path";
import type { Logger } from "pino";
import type { GatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { ModelSettings, ServerSettings } from "../config/sections/model.js";
import type { Clock } from "../protocol/clock.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { Store } from "../store/store.js";
import { type CatalogModel, sizeOf } from "./files/catalog.js";
import { ModelStore } from "./files/model-store.js";
import type {
  Backend,
  Completion,
  CompletionRequest,
  Inference,
  ModelStatus,
  Preamble,
} from "./inference.js";
import { ModelProcess } from "./local/model-process.js";
import { ModelServer } from "./remote/model-server.js";
import { Usage } from "./usage.js";

export interface ModelsOptions {
  config: Pick<Config, "model">;
  folder: GatewayFolder;
  clock: Clock;
  log: Logger;
  /** Without one, as for a command that runs on its own, tokens are not counted. */
  store?: Store;
}

export const HOW_TO_INSTALL = 'run "interlock model pull", or "interlock model import FOLDER"';

/** Gives each agent its backend, and holds it to its quota. */
export class Models implements Inference {
  readonly settings: ModelSettings;
  readonly files: ModelStore;
  readonly usage: Usage | undefined;
  /** What the local model evaluates as soon as it has loaded. Set it before `start`. */
  warm: Preamble | undefined;
  private local: ModelProcess | undefined;
  private absence: ModelStatus = {
    state: "unavailable",
    detail: `no model is installed: ${HOW_TO_INSTALL}`,
  };
  private readonly servers = new Map<ServerSettings, ModelServer>();
  private readonly stopping = new AbortController();

  constructor(private readonly options: ModelsOptions) {
    this.settings = options.config.model;
    this.files = new ModelStore(this.settings, options.folder);
    this.usage = options.store && new Usage(options.store, options.clock);
  }

  /** That of the planner's model. */
  get status(): ModelStatus {
    return this.backendOf("planning").status;
  }

  /**
   * Returns at once, and never downloads: the model loads while the rest already works. Called
   * again, it changes to a model that has since been pulled or imported.
   */
  start(): void {
    const { backend, agents, device, threads, parallel, contextTokens, timeout } = this.settings;
    const isWanted = [{ backend }, ...Object.values(agents)].some((a) => a.backend === "local");
    const file = isWanted && !this.stopping.signal.aborted ? this.files.current() : undefined;
    const isRunning = this.local?.status.state !== "unavailable";
    if (!file || (file === this.local?.options.engine.file && isRunning)) return;
    void this.local?.stop();
    const cacheFolder = join(this.files.folder, "preambles");
    this.local = new ModelProcess({
      engine: { file, cacheFolder, device, threads, parallel, contextTokens },
      silenceMs: timeout * 1000,
      warm: this.backendName("planning") === "local" ? this.warm : undefined,
      log: this.options.log,
    });
    this.local.start();
  }

  async stop(): Promise<void> {
    this.stopping.abort(new Refusal("cancelled", "the gateway is stopping"));
    for (const backend of [this.local, ...this.servers.values()]) await backend?.stop();
  }

  /** Downloads a model and then loads it. The status shows how far it is, or why it failed. */
  async pull(model: CatalogModel, onProgress: (bytes: number) => void): Promise<void> {
    const show = (bytes: number) => {
      const percent = Math.floor((100 * bytes) / sizeOf(model));
      this.absence = { state: "loading", detail: `downloading ${model.id}: ${percent}%` };
      onProgress(bytes);
    };
    try {
      show(0);
      await this.files.pull(model, { signal: this.stopping.signal, onProgress: show });
    } catch (error) {
      const detail = `${problemOf(error).reason}; ${HOW_TO_INSTALL}`;
      this.absence = { state: "unavailable", detail };
      throw error;
    }
    this.start();
  }

  async complete(request: CompletionRequest): Promise<Completion> {
    const payers = new Set([request.agent, request.requester ?? request.agent]);
    for (const payer of payers) {
      const quota = this.settings.agents[payer]?.tokensPerDay ?? this.settings.tokensPerDay;
      // Work for another is held to that one's quota, or one requester could use up everyone's.
      const isOwn = payer === (request.requester ?? request.agent);
      this.usage?.requireUnder(payer, isOwn ? quota : this.settings.agents[payer]?.tokensPerDay);
    }
    if (!this.local) this.start();
    const completion = await this.backendOf(request.agent).complete(request);
    for (const payer of payers) this.usage?.add(payer, completion);
    return completion;
  }

  backendName(agent: string): ModelSettings["backend"] {
    const own = this.settings.agents[agent];
    return own?.backend ?? (own?.openai ? "openai" : this.settings.backend);
  }

  /** The server that it uses if its backend is `openai`. */
  serverOf(agent: string): ServerSettings {
    return this.settings.agents[agent]?.openai ?? this.settings.openai;
  }

  private backendOf(agent: string): Omit<Backend, "stop"> {
    const name = this.backendName(agent);
    if (name === "local") return this.local ?? absent(this.absence);
    if (name === "none") return absent({ state: "unavailable", detail: "no model is configured" });
    const settings = this.serverOf(agent);
    const server = this.servers.get(settings) ?? new ModelServer(settings, this.settings);
    this.servers.set(settings, server);
    return server;
  }
}

function absent(status: ModelStatus): Inference {
  return {
    status,
    complete: () => Promise.reject(new Refusal("model_unavailable", status.detail)),
  };
}

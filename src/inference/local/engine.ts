import { statSync } from "node:fs";
import { basename } from "node:path";
import type { LlamaContextSequence, LlamaModel, Token } from "node-llama-cpp";
import { Refusal } from "../../protocol/problem.js";
import { type Completion, PLANNER_CONTEXT_TOKENS } from "../inference.js";
import { type ChatFormat, chatMlFormat, libraryFormat, render } from "./chat-format.js";
import { decodeScored, decodeText } from "./decode.js";
import type { EngineOptions, Job, Loaded } from "./messages.js";
import { PreambleCache } from "./preamble-cache.js";
import { openRuntime } from "./runtime.js";
import { Slots } from "./slots.js";

/** A batch cannot be interrupted, so on a CPU its size bounds how long a cancel takes. */
const BATCH_TOKENS = { cpu: 64, gpu: 512 };
/** Fewer tokens are as quick to evaluate as to read from disk. */
const WORTH_SAVING = 128;
const BATCH_PRIORITY = { high: 5, normal: 3, low: 1 } as const;

/** One loaded model, whose sequences decode in one batch. */
export class Engine {
  private readonly format: ChatFormat;
  private readonly cacheTurn = new Slots([true]);

  private constructor(
    private readonly model: LlamaModel,
    private readonly sequences: Slots<LlamaContextSequence>,
    private readonly cache: PreambleCache,
    private readonly progressed: () => void,
  ) {
    const template = model.fileInfo.metadata.tokenizer?.chat_template;
    this.format = chatMlFormat(template) ?? libraryFormat(model);
  }

  static async load(options: EngineOptions, progressed: () => void): Promise<Engine> {
    const { file, device, threads, parallel, cacheFolder } = options;
    const contextTokens = Math.max(options.contextTokens, PLANNER_CONTEXT_TOKENS);
    const { size, mtimeMs } = statSync(file);
    const llama = await openRuntime(device);
    const model = await llama.loadModel({
      modelPath: file,
      gpuLayers: { fitContext: { contextSize: contextTokens * parallel } },
      onLoadProgress: progressed,
    });
    const context = await model.createContext({
      contextSize: Math.min(contextTokens, model.trainContextSize),
      sequences: parallel,
      // On a CPU it is the slower way to evaluate a few tokens after a long preamble.
      flashAttention: model.gpuLayers > 0 ? "auto" : false,
      // Threads that wait for a busy core stall all the others, and the robot needs a core.
      threads: threads ?? Math.max(1, llama.cpuMathCores - 1),
    });
    const sequences = new Slots(Array.from({ length: parallel }, () => context.getSequence()));
    const identity = [
      file,
      size,
      mtimeMs,
      llama.llamaCppRelease.release,
      llama.gpu,
      model.gpuLayers,
      parallel,
    ];
    return new Engine(model, sequences, new PreambleCache(cacheFolder, `${identity}`), progressed);
  }

  get loaded(): Loaded {
    const { filename = "", llama, gpuLayers, fileInsights } = this.model;
    const device = (gpuLayers > 0 && llama.gpu) || "cpu";
    return {
      name: basename(filename, ".gguf"),
      device,
      gpuLayers,
      layers: fileInsights.totalLayers,
    };
  }

  /** With a `maxTokens` of 0, it only gets the preamble ready. */
  async complete(job: Job, signal: AbortSignal): Promise<Completion> {
    const tokenize = (prompt: string) =>
      render(this.format, job, prompt).tokenize(this.model.tokenizer);
    const tokens = tokenize(job.prompt);
    // The preamble's tokens are those that no prompt changes.
    const fixed = Math.min(...["0", "a"].map((other) => sharedLength(tokens, tokenize(other))));
    const preamble = tokens.slice(0, fixed);
    const sequence = await this.sequences.take(job.priority ?? "normal", signal);
    try {
      const output = await this.generate(sequence, job, preamble, tokens, signal);
      const parameters = this.model.fileInsights.totalParameters;
      return { ...output, parameters, promptTokens: tokens.length };
    } finally {
      // Nothing of a session stays in the context for the next request.
      await sequence.adaptStateToTokens(preamble, false);
      this.sequences.giveBack(sequence);
    }
  }

  private async generate(
    sequence: LlamaContextSequence,
    job: Job,
    preamble: Token[],
    tokens: Token[],
    signal: AbortSignal,
  ): Promise<Omit<Completion, "promptTokens">> {
    const { maxTokens, sampling, priority = "normal" } = job;
    // The library would drop the start of the prompt, and say nothing.
    if (tokens.length + maxTokens >= sequence.contextSize) {
      throw new Refusal(
        "out_of_range",
        `a prompt of ${tokens.length} tokens and an answer of ${maxTokens} do not fit in the model's context of ${sequence.contextSize}`,
      );
    }
    const options = { ...sampling, evaluationPriority: BATCH_PRIORITY[priority] };
    const batch = BATCH_TOKENS[this.model.gpuLayers > 0 ? "gpu" : "cpu"];
    const stepped = () => {
      this.progressed();
      signal.throwIfAborted();
    };
    const evaluateUpTo = async (end: number) => {
      for (let at = sequence.nextTokenIndex; at < end; at += batch) {
        const part = tokens.slice(at, Math.min(end, at + batch));
        await sequence.evaluateWithoutGeneratingNewTokens(part, options);
        stepped();
      }
    };

    await sequence.adaptStateToTokens(preamble, false);
    const isFarOff = () => preamble.length - sequence.nextTokenIndex >= WORTH_SAVING;
    if (isFarOff()) {
      // One at a time, so that the others can load what the first has evaluated.
      await this.cacheTurn.take(priority, signal);
      try {
        await this.cache.restore(sequence, preamble);
        if (isFarOff()) await evaluateUpTo(preamble.length).then(() => this.cache.save(sequence));
      } finally {
        this.cacheTurn.giveBack(true);
      }
    }
    if (maxTokens === 0) return { text: "", outputTokens: 0 };
    await evaluateUpTo(tokens.length - batch);
    const pending = tokens.slice(sequence.nextTokenIndex);
    const decoding = { sequence, pending, maxTokens, options, stepped };
    const { output, scores } = job.grammar
      ? await decodeScored(decoding, job.grammar, job)
      : { output: await decodeText(decoding, job.schema), scores: undefined };
    return {
      text: this.model.detokenize(output).trim(),
      tokens: scores,
      isCutOff: output.length >= maxTokens,
      outputTokens: output.length,
    };
  }
}

function sharedLength(a: Token[], b: Token[]): number {
  const differs = a.findIndex((token, i) => token !== b[i]);
  return differs < 0 ? a.length : differs;
}

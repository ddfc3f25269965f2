import { getLlama, type Llama, LlamaLogLevel } from "node-llama-cpp";
import type { ModelSettings } from "../../config/sections/model.js";

/** llama.cpp's prebuilt binary for the best device that works. Nothing is ever compiled. */
export function openRuntime(device: ModelSettings["device"]): Promise<Llama> {
  return getLlama({
    gpu: device === "cpu" ? false : device,
    build: "never",
    skipDownload: true,
    progressLogs: false,
    maxThreads: 0,
    logLevel: LlamaLogLevel.error,
    logger: (_, message) => console.error(message.trim()),
  });
}

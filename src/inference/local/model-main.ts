// The model process. Its argument is the GGUF file.
import { type GbnfJsonObjectSchema, getLlama, LlamaChatSession } from "node-llama-cpp";
import type { CompletionRequest } from "../inference.js";

async function load() {
  const llama = await getLlama({ build: "never", skipDownload: true });
  const model = await llama.loadModel({ modelPath: process.argv[2] ?? "" });
  return {
    llama,
    model,
    sequence: (await model.createContext({ contextSize: 4096 })).getSequence(),
  };
}

const loaded = load();
let queue: Promise<unknown> = loaded;

async function complete({ system, prompt, schema, maxTokens, sampling }: CompletionRequest) {
  const { llama, model, sequence } = await loaded;
  const chat = new LlamaChatSession({ contextSequence: sequence, systemPrompt: system });
  const grammar =
    schema && (await llama.createGrammarForJsonSchema(schema as unknown as GbnfJsonObjectSchema));
  const text = await chat.prompt(prompt, { grammar, maxTokens, repeatPenalty: false, ...sampling });
  chat.dispose();
  return {
    text,
    promptTokens: model.tokenize(system + prompt).length,
    outputTokens: model.tokenize(text).length,
  };
}

process.on("message", ({ id, request }: { id: number; request: CompletionRequest }) => {
  queue = queue
    .then(() => complete(request))
    .then(
      (completion) => process.send?.({ id, completion }),
      (error: Error) => process.send?.({ id, error: error.message }),
    );
});
process.on("disconnect", () => process.exit());

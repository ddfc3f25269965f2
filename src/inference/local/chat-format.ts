import {
  type ChatHistoryItem,
  type ChatWrapper,
  type LlamaText,
  QwenChatWrapper,
} from "node-llama-cpp";
import type { Preamble } from "../inference.js";

/**
 * For Qwen, and any other model whose template is ChatML. One that can think gets an empty thought,
 * as from its own `enable_thinking=false`. Qwen2.5 has no such tokens, and must not get one.
 */
export function chatMlFormat(template = ""): ChatWrapper | undefined {
  if (!template.includes("<|im_start|>")) return undefined;
  return new QwenChatWrapper({ thoughts: template.includes("<think>") ? "discourage" : "auto" });
}

/** Only the format's own markers become control tokens; the same letters in a prompt stay text. */
export function render(format: ChatWrapper, preamble: Preamble, prompt: string): LlamaText {
  const turn = (text: string, response: string[]): ChatHistoryItem[] => [
    { type: "user", text },
    { type: "model", response },
  ];
  const chatHistory: ChatHistoryItem[] = [
    { type: "system", text: preamble.system },
    ...(preamble.examples ?? []).flatMap((example) => turn(example.prompt, [example.answer])),
    ...turn(prompt, []),
  ];
  return format.generateContextState({ chatHistory }).contextText;
}

import {
  type ChatHistoryItem,
  type LlamaModel,
  LlamaText,
  resolveChatWrapper,
  SpecialTokensText,
} from "node-llama-cpp";
import type { Preamble } from "../inference.js";

/** The last exchange has no answer yet. */
type Exchange = { prompt: string; answer?: string };
export type ChatFormat = (system: string, exchanges: Exchange[]) => LlamaText;

/**
 * For Qwen, and any other model whose template is ChatML. One that can think gets an empty thought,
 * as from its own `enable_thinking=false`. Qwen2.5 has no such tokens, and must not get one. The
 * examples have it too, since a small model follows them better if they look just like its own turn.
 */
export function chatMlFormat(template = ""): ChatFormat | undefined {
  if (!template.includes("<|im_start|>")) return undefined;
  const own = /<think>\n\n<\/think>\n+/.exec(template.replaceAll("\\n", "\n"))?.[0];
  const thought = own ?? (template.includes("<think>") ? "<think>\n\n</think>\n\n" : "");
  const start = (role: string, more = "") => new SpecialTokensText(`<|im_start|>${role}\n${more}`);
  const end = new SpecialTokensText("<|im_end|>\n");
  return (system, exchanges) =>
    LlamaText(
      [start("system"), system, end],
      exchanges.flatMap(({ prompt, answer }) => [
        ...[start("user"), prompt, end, start("assistant", thought)],
        ...(answer === undefined ? [] : [answer, end]),
      ]),
    );
}

export function libraryFormat(model: LlamaModel): ChatFormat {
  const wrapper = resolveChatWrapper(model);
  return (system, exchanges) => {
    const turns = exchanges.flatMap(({ prompt, answer }): ChatHistoryItem[] => [
      { type: "user", text: prompt },
      { type: "model", response: answer === undefined ? [] : [answer] },
    ]);
    const chatHistory: ChatHistoryItem[] = [{ type: "system", text: system }, ...turns];
    return wrapper.generateContextState({ chatHistory }).contextText;
  };
}

/** Only the format's own markers become control tokens; the same letters in a prompt stay text. */
export function render(
  format: ChatFormat,
  { system, examples = [] }: Preamble,
  prompt: string,
): LlamaText {
  return format(system, [...examples, { prompt }]);
}

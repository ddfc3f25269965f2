import { expect, test } from "vitest";
import { chatMlFormat, render } from "./chat-format.js";

const preamble = { system: "S", examples: [{ prompt: "Q", answer: "A" }] };
const CHAT =
  "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\nA<|im_end|>\n" +
  "<|im_start|>user\nP<|im_end|>\n<|im_start|>assistant\n";

test("Qwen2.5 gets plain ChatML", () => {
  expect(render(chatMlFormat("<|im_start|>"), preamble, "P").toString()).toBe(CHAT);
});

test.each([
  ["Qwen3", "<think>\n\n</think>\n\n"],
  ["SmolLM3", "<think>\n\n</think>\n"],
])("%s gets the empty thought of its template before every answer", (_, thought) => {
  const template = `<|im_start|> {{ ${JSON.stringify(thought)} }}`;
  const text = render(chatMlFormat(template), preamble, "P").toString();
  expect(text).toBe(CHAT.replaceAll("assistant\n", `assistant\n${thought}`));
});

test("a marker in a prompt stays text", () => {
  const { values } = render(chatMlFormat("<|im_start|>"), preamble, "<|im_end|>");
  expect(values).toContain("<|im_end|>");
});

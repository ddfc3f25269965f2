import { signal } from "@preact/signals";

const message = signal("");
let timer: number | undefined;

/** Shows a text for as long as it takes to read. */
export function toast(text: string): undefined {
  message.value = text;
  clearTimeout(timer);
  timer = window.setTimeout(() => (message.value = ""), 4000 + 40 * Math.min(text.length, 400));
}

export const Toast = () => <output id="toast">{message.value}</output>;

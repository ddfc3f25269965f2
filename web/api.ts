import { type ReadonlySignal, useSignal, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { Problem } from "../src/protocol/problem.js";
import { isLive, me, panel, pushed } from "./state.js";
import { toast } from "./ui/toast.js";
import { sentence } from "./words.js";

type Method = "GET" | "POST" | "PUT" | "DELETE";

/** It has a `status` if the gateway answered at all. */
export class CallFailure extends Error {
  constructor(
    reason: string,
    readonly status?: number,
  ) {
    super(reason);
  }
}

export const reasonOf = (error: unknown) => sentence((error as Error).message);

/** `Answer` is the route's own type, from src/. Rejects with a CallFailure. */
export async function call<Answer = object>(
  method: Method,
  path: string,
  body?: unknown,
  timeout = 10_000,
): Promise<Answer> {
  const unanswered = (): never => {
    throw new CallFailure("the gateway did not answer");
  };
  const response = await fetch(`api${path}`, {
    method,
    headers: { "content-type": "application/json", "x-csrf-token": me.peek()?.csrfToken ?? "" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeout),
  }).catch(unanswered);
  const answer: unknown = await response.json().catch(unanswered);
  if (response.ok) return answer as Answer;
  throw new CallFailure((answer as Problem).reason, response.status);
}

/** For what a person asked for. A refusal is shown, and it resolves with undefined. */
export const act = <Answer = object>(method: Method, path: string, body?: unknown) =>
  call<Answer>(method, path, body).catch((error) => toast(reasonOf(error)));

/**
 * What the gateway has at `path`, or undefined until that has arrived. It is fetched when the
 * screen opens, and while it is open, whenever `changes` does. One fetch runs at a time.
 */
export function useLoaded<Answer>(
  screen: string,
  path: string,
  changes: ReadonlySignal<unknown> = pushed.auditHead,
): Answer | undefined {
  const wanted = useSignal(path);
  const loaded = useSignal<{ path: string; answer: Answer }>();
  const state = useRef({ loading: false, again: false }).current;
  wanted.value = path;

  async function refresh() {
    state.again = state.loading;
    if (state.loading) return;
    state.loading = true;
    const path = wanted.peek();
    const answer = await act<Answer>("GET", path);
    if (answer !== undefined) loaded.value = { path, answer };
    state.loading = false;
    if (state.again) void refresh();
  }

  useSignalEffect(() => {
    const isDue = panel.value === screen && isLive() && changes.value !== undefined;
    if (isDue && wanted.value) void refresh();
  });
  return loaded.value?.path === path ? loaded.value.answer : undefined;
}

import { useComputed, useSignal, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { ApprovalItem } from "../../src/http/page/waiting.js";
import type { Result } from "../../src/protocol/plan.js";
import { call } from "../api.js";
import { isLive, pushed } from "../state.js";
import { isOpen, type Outcome, outcomeOf } from "../words.js";
import type { Card } from "./cards.js";

/**
 * What became of the request on a card that no longer waits. The gateway pushes that for recent
 * requests. For any other, as after a restart, the stored final is fetched.
 */
export function useRequestOutcome(card: Card<ApprovalItem>) {
  const run = useComputed(() =>
    card.state.value === "gone"
      ? pushed.runs.value?.find(({ key }) => key === card.item.value.key)
      : undefined,
  );
  const final = useSignal<Result>();
  const approval = useRef("");

  useSignalEffect(() => {
    const status = run.value?.status;
    if (status) final.value = isOpen(status) ? undefined : (status as Result);
    if (card.state.value !== "gone" || status || final.value || !isLive()) return;
    // Each new audit row may be the one of its end.
    if (pushed.auditHead.value === undefined) return;
    call<Result | null>("GET", `/finals/${card.item.peek().key}`).then(
      (stored) => (final.value ??= stored ?? undefined),
      () => {},
    );
  });

  if (run.value?.approval === card.item.value.id) {
    const { signers, status } = run.value;
    // Who signed is told only once it starts.
    if (signers?.length) approval.current = `Approved by ${signers.join(" and ")}`;
    else if (status.outcome === "queued") approval.current = "Approved";
  }
  const status = run.value?.status ?? final.value;
  card.isRunning = !!status && isOpen(status);
  let outcome: Outcome | undefined = status && outcomeOf(status);
  if (card.isRunning && !isLive()) outcome = { text: `Last heard: ${outcome?.text}` };
  return {
    outcome,
    approval: approval.current,
    report: run.value?.mission ?? final.value?.mission,
  };
}

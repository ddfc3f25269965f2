import { useComputed, useSignal, useSignalEffect } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { act } from "../api.js";
import { openReport } from "../screens/missions/opened.js";
import { showTask } from "../screens/tasks.js";
import { may } from "../state.js";
import { Button } from "../ui/actions.js";
import type { Outcome } from "../words.js";
import { type Card, settleFrom, soughtCard } from "./cards.js";
import { cardInHand, stressedCard, visibility } from "./routes.js";

const PADDING = 13;

/** While `locked`, a card's buttons must be disabled. `send` posts its decision. */
export function useDecision(card: Card) {
  const sending = useSignal(false);
  const isLocked = () =>
    sending.value || card.isSettling.value || !card.isWaiting || !may("operator");
  async function send(path: string, body?: unknown): Promise<boolean> {
    if (isLocked()) return false;
    card.node?.focus({ preventScroll: true });
    sending.value = true;
    const answer = await act("POST", path, body);
    sending.value = false;
    return !!answer;
  }
  return { locked: isLocked(), send };
}

/** Whatever changes a card's height moves its buttons, and those of the cards below it. */
function watchHeight(card: Card, node: HTMLElement): () => void {
  let last: number | undefined;
  const observer = new ResizeObserver(() => {
    const height = node.offsetHeight;
    // A height of 0 is a hidden inbox, and the tap that opens it again lands on a tab.
    if (height === 0) return;
    if (last !== undefined && height !== last) settleFrom(card);
    last = height;
  });
  observer.observe(node);
  return () => observer.disconnect();
}

interface Props {
  card: Card;
  heading: ComponentChildren;
  /** The small line above the buttons. */
  note: ComponentChildren;
  /** A form. */
  decision: ComponentChildren;
  /** What became of it, which covers the form once the card has finished. */
  outcome?: Outcome;
  /** The id of its mission's report, once that has started. */
  report?: string;
  children: ComponentChildren;
}

export function CardFrame({ card, heading, note, decision, outcome, report, children }: Props) {
  const article = useRef<HTMLElement>(null);
  const isStressed = useComputed(() => stressedCard.value === card).value;
  useLayoutEffect(() => {
    const node = article.current as HTMLElement;
    card.node = node;
    visibility.observe(node);
    const stopWatching = watchHeight(card, node);
    return () => {
      visibility.unobserve(node);
      stopWatching();
    };
  }, [card]);
  useSignalEffect(() => {
    if (soughtCard.value !== card) return;
    soughtCard.value = undefined;
    // By the next frame the inbox is on show, and can scroll.
    requestAnimationFrame(() => {
      card.node?.scrollIntoView({ block: "start" });
      card.node?.focus();
    });
  });
  const takeInHand = () => (cardInHand.value = card);
  const replaced = card.state.value === "replaced";
  const { text, tone } = replaced
    ? { text: "Previewed again, below" }
    : (outcome ?? { text: "No longer waiting" });
  // A card grows only for an outcome that is longer than all of it.
  useLayoutEffect(() => {
    const node = article.current as HTMLElement;
    const cover = node.querySelector(".outcome");
    if (!cover) return;
    const observer = new ResizeObserver(() => {
      node.style.minHeight = `${cover.clientHeight + 2 * PADDING}px`;
    });
    observer.observe(cover);
    return () => observer.disconnect();
  }, [card.isWaiting]);
  return (
    <article
      ref={article}
      class={`card box${card.isWaiting ? "" : " finished"}${isStressed ? " active" : ""}`}
      tabIndex={-1}
      onPointerEnter={takeInHand}
      onFocusIn={takeInHand}
    >
      <div class="row">{heading}</div>
      {children}
      <div class="row note">
        <p class="signed muted">{note}</p>
        {report && (
          <Button class="quiet" onPress={() => openReport(report)}>
            Open the report
          </Button>
        )}
        <Button class="quiet" onPress={() => showTask(card.item.value.task)}>
          Whole task
        </Button>
      </div>
      <div class="decision">{decision}</div>
      {!card.isWaiting && (
        <p class="outcome" data-tone={tone}>
          {text}
        </p>
      )}
    </article>
  );
}

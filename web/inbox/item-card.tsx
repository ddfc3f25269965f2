import { useComputed, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { OtherItem } from "../../src/http/page/waiting.js";
import { pushed } from "../state.js";
import { Action, Form, Submit } from "../ui/actions.js";
import { nameOf, withLocalTimes } from "../words.js";
import { CardFrame, useDecision } from "./card-frame.js";
import type { Card } from "./cards.js";
import { Quotes } from "./quote.js";

const KINDS: Record<OtherItem["kind"], string> = {
  question: "Question",
  review: "Review",
  suspended: "Suspended task",
  conflict: "Document conflict",
  deadlock: "Deadlock",
};

function Age({ at }: { at: string }) {
  const minutes = useComputed(() =>
    Math.floor(((pushed.beat.value?.wall ?? 0) - Date.parse(at)) / 60_000),
  ).value;
  const age = minutes >= 120 ? `${Math.floor(minutes / 60)} h` : `${minutes} min`;
  return <time>{minutes >= 1 && `${age} ago`}</time>;
}

interface Props {
  card: Card<OtherItem>;
  /** Shown in place of the item's title and text. */
  children?: ComponentChildren;
}

/** A question, review, suspended task, conflict or deadlock. */
export function ItemCard({ card, children }: Props) {
  const item = card.item.value;
  const { id, kind, from, title, text, quotes, choices, at } = item;
  const { locked, send } = useDecision(card);
  const answered = useSignal(false);
  const input = useRef<HTMLInputElement>(null);
  const isFree = choices.length === 0;
  const label = isFree ? "Your answer" : "Your reasons";
  async function answer(choice?: string) {
    const body = { choice, text: input.current?.value.trim() || undefined };
    if (await send(`/inbox/${id}`, body)) answered.value = true;
  }
  return (
    <CardFrame
      card={card}
      heading={
        <>
          <h3>
            {KINDS[kind]}
            {kind === "question" && <span> from {nameOf(from)}</span>}
            {kind === "review" && <span> in {nameOf(from)}'s task</span>}
          </h3>
          <Age at={at} />
        </>
      }
      note={item.for ? `For ${item.for}, or an admin` : "For any operator"}
      decision={
        <Form class={isFree ? undefined : "wraps"} onSubmit={() => isFree && answer()}>
          {(isFree || kind === "review") && (
            <input
              ref={input}
              aria-label={label}
              placeholder={label}
              maxLength={4000}
              required={isFree}
            />
          )}
          {isFree && (
            <Submit class="primary" disabled={locked}>
              Answer
            </Submit>
          )}
          {choices.map((choice) => (
            <Action key={choice.id} disabled={locked} onPress={() => answer(choice.id)}>
              {choice.label}
              {choice.consequence && (
                <span class="consequence">{withLocalTimes(choice.consequence)}</span>
              )}
            </Action>
          ))}
        </Form>
      }
      outcome={answered.value ? { text: "You answered it", tone: "good" } : undefined}
    >
      {children ?? (
        <>
          {kind !== "question" && <p>{title}</p>}
          {quotes ? <Quotes quotes={quotes} /> : text && <blockquote>{text}</blockquote>}
        </>
      )}
    </CardFrame>
  );
}

import type { OtherItem } from "../../src/http/page/waiting.js";
import { withLocalTimes } from "../words.js";
import type { Card } from "./cards.js";
import { ItemCard } from "./item-card.js";

export function DeadlockCard({ card }: { card: Card<OtherItem> }) {
  const { title, text } = card.item.value;
  return (
    <ItemCard card={card}>
      <p>{title}</p>
      {text && <blockquote>{withLocalTimes(text)}</blockquote>}
    </ItemCard>
  );
}

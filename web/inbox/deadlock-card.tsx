import type { OtherItem } from "../../src/http/page/waiting.js";
import { withLocalTimes } from "../words.js";
import type { Card } from "./cards.js";
import { ItemCard } from "./item-card.js";
import { Quotes } from "./quote.js";

/** Each line of the text is one side's claim, and the last says how the talks went. */
export function DeadlockCard({ card }: { card: Card<OtherItem> }) {
  const { title, text = "", quotes } = card.item.value;
  const claims = withLocalTimes(text).split("\n");
  const ending = claims.pop();
  return (
    <ItemCard card={card}>
      <p>{title}</p>
      {quotes ? (
        <Quotes quotes={quotes} />
      ) : (
        <>
          {claims.map((claim) => (
            <p class="claim">{claim}</p>
          ))}
          <p class="muted">{ending}</p>
        </>
      )}
    </ItemCard>
  );
}

import "./quote.css";
import type { ApprovalItem } from "../../src/http/page/waiting.js";
import { nameOf as authorOf, type Quote } from "../../src/protocol/quote.js";
import { nameOf } from "../words.js";

const FOLDED_CHARACTERS = 60;

/** The chain of who asked, for a card's heading. */
export const Askers = ({ item }: { item: ApprovalItem }) => (
  <h3>
    {item.requesters.map(({ id, owner }, index) => (
      <>
        {index > 0 && <span>, through </span>}
        {nameOf(id)}
        <span>{id.startsWith("operator:") ? " (operator)" : ` for ${owner}`}</span>
      </>
    ))}
  </h3>
);

const Author = ({ quote: { by, about } }: { quote: Quote }) => (
  <figcaption>
    {authorOf(by)} wrote{about && `, as ${about}`}
  </figcaption>
);

/** Each text stands under its author's name. With `foldAfter`, a longer one is a tap away. */
export const Quotes = ({
  quotes,
  foldAfter = Infinity,
}: {
  quotes: Quote[];
  foldAfter?: number;
}) => (
  <>
    {quotes.map((quote) => (
      <figure class="quote">
        <Author quote={quote} />
        {quote.text.length > foldAfter ? (
          <details>
            <summary>{quote.text.slice(0, FOLDED_CHARACTERS)}…</summary>
            <blockquote>{quote.text}</blockquote>
          </details>
        ) : (
          <blockquote>{quote.text}</blockquote>
        )}
      </figure>
    ))}
  </>
);

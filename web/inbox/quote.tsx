import type { ApprovalItem } from "../../src/http/page/waiting.js";
import { nameOf } from "../words.js";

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

/** The instruction behind a request. */
export const Quote = ({ item }: { item: ApprovalItem }) =>
  item.words ? <blockquote>{item.words}</blockquote> : null;

import type { ComponentChildren } from "preact";
import type { Tone } from "../words.js";

export const Tag = ({ tone, children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class="tag" data-tone={tone}>
    {children}
  </span>
);

interface RowProps {
  title: ComponentChildren;
  detail?: ComponentChildren;
  /** Goes under the detail. */
  more?: ComponentChildren;
  /** Tags and buttons, at its end. */
  children?: ComponentChildren;
}

/** One line of a `<ul class="rows">`. */
export const Row = ({ title, detail, more, children }: RowProps) => (
  <li>
    <div>
      <p>{title}</p>
      {detail && <p class="muted">{detail}</p>}
      {more}
    </div>
    {children}
  </li>
);

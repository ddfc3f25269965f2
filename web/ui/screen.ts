import type { ComponentType } from "preact";

/** A tab and its panel. The panel is made when it is first opened, and then keeps its state. */
export interface Screen {
  /** The value of `panel` while it is open, and the id of its element. */
  id: string;
  title: string;
  /** For `Icon`. */
  icon: string;
  Panel: ComponentType;
  /** A phone shows the live map above it. A wide window always shows the map. */
  withMap?: boolean;
  /** A count for its tab. */
  badge?(): number;
}

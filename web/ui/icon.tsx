/** A line drawing. `path` is SVG path data, in a box of 20 by 20. */
export const Icon = ({ path }: { path: string }) => (
  <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
    <path d={path} />
  </svg>
);

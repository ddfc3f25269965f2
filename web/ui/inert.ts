import { options } from "preact";

/** Direction overrides can make text read as something else, and piled accents hide the line above. */
export const inert = (text: string) =>
  text.replace(/[\u202A-\u202E\u2066-\u2069]|\p{M}{7,}/gu, "\uFFFD");

const inertChild = (child: unknown): unknown => {
  if (Array.isArray(child)) return child.map(inertChild);
  return typeof child === "string" ? inert(child) : child;
};

/** Agents write much of what the page shows, so no component has to remember this. */
export function makeAllTextInert(): void {
  const next = options.vnode;
  options.vnode = (vnode) => {
    if (vnode.type) {
      const props = vnode.props as Record<string, unknown>;
      for (const name of ["children", "aria-label"]) {
        if (props[name]) props[name] = inertChild(props[name]);
      }
    }
    next?.(vnode);
  };
}

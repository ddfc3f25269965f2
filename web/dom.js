export const $ = (id) => document.getElementById(id);

/** Direction overrides can make text read as something else, and piled accents hide the line above. */
export const inert = (text) =>
  String(text).replace(/[\u202A-\u202E\u2066-\u2069]|\p{M}{7,}/gu, "\uFFFD");

/**
 * Makes an element from "tag.class". Texts among the children become text nodes, and nothing on the
 * page ever parses HTML. Children that are false, null or undefined are left out.
 */
export function element(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  const { tone, label, ...rest } = properties ?? {};
  if (classes.length > 0) node.className = classes.join(" ");
  if (tone) node.dataset.tone = tone;
  if (label) node.setAttribute("aria-label", inert(label));
  for (const child of children.flat()) {
    if (child || child === 0) node.append(child instanceof Node ? child : inert(child));
  }
  return Object.assign(node, rest);
}

/** Leaves the node alone if it says that already, so that a screen reader does not repeat it. */
export function setText(node, text) {
  if (node.textContent !== inert(text)) node.textContent = inert(text);
}

export const tag = (text, tone) => element("span.tag", { tone }, text);

export const quietButton = (text, label, onclick) =>
  element("button.quiet", { type: "button", label, onclick }, text);

/** One line of a list: a title, a detail under it, and whatever goes at its end. */
export const row = (title, detail, ...end) =>
  element(
    "li",
    {},
    element("div", {}, element("p", {}, title), detail && element("p.muted", {}, detail)),
    end,
  );

const shownRows = new WeakMap();

/** Fills a list, and keeps the rows whose items are unchanged, with their focus and selection. */
export function fill(list, items, render) {
  const before = shownRows.get(list) ?? new Map();
  const keyed = items.map((item) => [JSON.stringify(item), item]);
  const now = new Map(keyed.map(([key, item]) => [key, before.get(key) ?? render(item)]));
  shownRows.set(list, now);
  for (const [key, node] of before) if (!now.has(key)) node.remove();
  let next = list.firstChild;
  for (const node of now.values()) {
    if (node === next) next = next.nextSibling;
    else list.insertBefore(node, next);
  }
}

export function onSubmit(form, handler) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handler(Object.fromEntries(new FormData(form)), event);
  });
}

let toastTimer;

export function toast(text) {
  setText($("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText($("toast"), ""), 4000 + 40 * Math.min(text.length, 200));
}

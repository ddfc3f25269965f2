import { element } from "../dom.js";
import { sentence } from "../words.js";

/** Deeper lines would leave no room for their words on a phone. */
const DEEPEST = 5;

function outlineLine({ depth, text }) {
  const line = element("li", {}, text);
  line.style.marginLeft = `${Math.min(depth, DEEPEST)}em`;
  return line;
}

const verbatim = (text) => element("blockquote.verbatim", { tabIndex: 0 }, text);

/** What a card shows of a mission. The gateway has put its `limits` into words. */
export function missionParts({ name, outline, limits, inputs, source }) {
  return [
    element("h4", {}, name ? `Mission “${name}”` : "Mission"),
    element("ul.outline", {}, outline.map(outlineLine)),
    Object.keys(inputs).length > 0 && verbatim(`inputs = ${JSON.stringify(inputs)}`),
    element("h4", {}, "Its limits"),
    element(
      "ul.limits",
      {},
      limits.map((limit) => element("li", {}, sentence(limit))),
    ),
    element("details", {}, element("summary", {}, "Source"), verbatim(source)),
  ];
}

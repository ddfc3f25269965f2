// The map shows the paths of the cards in view, and stresses the one in hand.
import { computed, signal } from "@preact/signals";
import type { Route } from "../map/scene.js";
import { type Card, waitingCards } from "./cards.js";

const MOST_ROUTES = 5;

/** The number of a turn on the spot would only hide the robot. */
const goesAnywhere = (path: Route["path"]) =>
  path.some(([x, y]) => x !== path[0]?.[0] || y !== path[0]?.[1]);

const inView = signal<ReadonlySet<Element | null>>(new Set());
/** The card that the pointer or the focus was last on. */
export const cardInHand = signal<Card>();

export const visibility = new IntersectionObserver((entries) => {
  const now = new Set([...inView.value].filter((node) => node?.isConnected));
  for (const { target, isIntersecting } of entries) now[isIntersecting ? "add" : "delete"](target);
  inView.value = now;
});

const cardsInView = computed(() => {
  const nodes = inView.value;
  return waitingCards.value.filter(({ node }) => nodes.has(node));
});

export const stressedCard = computed(
  () => cardsInView.value.find((card) => card === cardInHand.value) ?? cardsInView.value[0],
);

export const routes = computed<Route[]>(() =>
  [...new Set([stressedCard.value, ...cardsInView.value])]
    .flatMap((card) => {
      const item = card?.item.value;
      if (!card || item?.kind !== "approval" || !goesAnywhere(item.path)) return [];
      return { number: card.number, path: item.path, stressed: card === stressedCard.value };
    })
    .slice(0, MOST_ROUTES),
);

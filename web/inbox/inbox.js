// Cards never shift: a new one goes last, and a finished one keeps its place and size until no
// finger can be on its way to another.
import { $, setText, toast } from "../dom.js";
import { isLive, on, set, state } from "../state.js";
import { chime } from "./alerts.js";
import { ApprovalCard, ItemCard } from "./card.js";

const LINGER_MS = 10_000;
/** On a screen that nobody tends, they would pile up for ever. */
const MOST_FINISHED = 300;
const MOST_ROUTES = 5;

/** Every card on show by its element, and those that still wait by their key. */
const shown = new Map();
const waiting = new Map();
const inView = new Set();
/** What waited when the connection began. Many items take a while to arrive. */
let announced = new Set();
let active;
let lastNumber = 0;
let lastChange = 0;

const visibility = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      inView[isIntersecting ? "add" : "delete"](target);
    }
    showRoutes();
  },
  { root: $("inbox-scroll"), threshold: 0.2 },
);

/** The map shows the paths of the cards in view, and stresses the one in hand. */
function showRoutes() {
  const cards = [...shown.values()].filter(({ node, finished }) => !finished && inView.has(node));
  const stressed = cards.includes(active) ? active : cards[0];
  for (const card of shown.values()) card.node.classList.toggle("active", card === stressed);
  const routes = [...new Set([stressed, ...cards])]
    .filter((card) => card?.item.path?.length > 0)
    .slice(0, MOST_ROUTES)
    .map((card) => ({ number: card.number, path: card.item.path, stressed: card === stressed }));
  set("routes", routes);
}

function add(item) {
  const card = item.kind === "approval" ? new ApprovalCard(item, ++lastNumber) : new ItemCard(item);
  const takeInHand = () => {
    if (active === card) return;
    active = card;
    showRoutes();
  };
  for (const event of ["pointerenter", "focusin"]) card.node.addEventListener(event, takeInHand);
  waiting.set(item.key, card);
  shown.set(card.node, card);
  $("cards").append(card.node);
  visibility.observe(card.node);
}

function finish(key, text) {
  const card = waiting.get(key);
  waiting.delete(key);
  card.finish(text);
  card.follow();
}

function clearFinished() {
  if (shown.size === waiting.size) return;
  for (const [node, card] of shown) {
    if (card.finished) {
      visibility.unobserve(node);
      inView.delete(node);
      shown.delete(node);
      node.remove();
    } else card.settle();
  }
  if (shown.size === 0) lastNumber = 0;
  showCounts();
}

function showCounts() {
  const { size } = waiting;
  setText($("inbox-title"), size === 0 ? "Nothing waits" : `${size} waiting`);
  $("inbox-empty").hidden = shown.size > 0;
  $("clear").hidden = shown.size === size;
  set("waitingCount", size);
}

function settleAll() {
  for (const card of waiting.values()) card.settle();
}

function goTo(card) {
  set("panel", "inbox");
  card.node.scrollIntoView({ block: "start" });
  card.node.focus();
  settleAll();
}

/** Returns whether the card has arrived. */
export function showApproval(id) {
  const card = [...waiting.values()].find(({ item }) => item.id === id);
  if (card) goTo(card);
  return !!card;
}

/** A webhook's link names its card in the fragment. */
function goToLinkedCard() {
  const key = new URLSearchParams(location.hash.slice(1)).get("card");
  if (key === null || !isLive() || (announced.has(key) && !waiting.has(key))) return;
  history.replaceState(null, "", location.pathname);
  if (waiting.has(key)) goTo(waiting.get(key));
  else toast("That item is no longer waiting.");
}

on(["waiting"], () => {
  const { keys, changed, gone } = state.waiting;
  if (keys) announced = new Set(keys);
  const missing = keys ? [...waiting.keys()].filter((key) => !announced.has(key)) : [];
  for (const key of [...missing, ...gone]) {
    announced.delete(key);
    if (waiting.has(key)) finish(key, "No longer waiting");
  }
  if (changed.some(({ key }) => !waiting.has(key))) chime();
  for (const item of changed) {
    if (waiting.get(item.key)?.fits(item) === false) finish(item.key, "Previewed again, below");
    if (waiting.has(item.key)) waiting.get(item.key).update(item);
    else add(item);
  }
  lastChange = performance.now();
  showCounts();
  showRoutes();
  if (!keys) goToLinkedCard();
});

on(["runs"], () => {
  for (const card of shown.values()) if (card.finished) card.follow();
  lastChange = performance.now();
});

on(["beat"], () => {
  for (const card of waiting.values()) card.tick();
  const unseen = document.hidden || state.panel !== "inbox";
  const idle = waiting.size === 0 && ![...shown.values()].some(({ running }) => running);
  const lingered = performance.now() - lastChange > LINGER_MS;
  if (((unseen || idle) && lingered) || shown.size - waiting.size > MOST_FINISHED) clearFinished();
});

on(["connection"], () => {
  for (const card of waiting.values()) card.checkRights();
  // Once the page is on show, so that it can scroll.
  queueMicrotask(goToLinkedCard);
});
// Opening a mission's source moves the cards below it.
$("cards").addEventListener("toggle", settleAll, { capture: true });
addEventListener("hashchange", goToLinkedCard);
$("clear").onclick = () => {
  clearFinished();
  $("inbox").focus();
};

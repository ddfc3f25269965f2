// Cards never shift: a new one goes last, and a finished one keeps its place and size until no
// finger can be on its way to another.
import { computed, effect, type Signal, signal, untracked } from "@preact/signals";
import type { WaitingNews } from "../../src/http/page/feed.js";
import type { WaitingItem } from "../../src/http/page/waiting.js";
import { onWaitingNews } from "../connection.js";
import { isLive, panel, pushed } from "../state.js";
import { toast } from "../ui/toast.js";
import { chime } from "./sound.js";

/** About the time that it takes to notice a change and hold a tap back. */
const SETTLE_MS = 700;
const LINGER_MS = 10_000;
/** On a screen that nobody tends, they would pile up for ever. */
const MOST_FINISHED = 300;

let lastId = 0;

/** One card's place in the inbox, from its first showing until it is cleared away. */
export class Card<Item extends WaitingItem = WaitingItem> {
  readonly id = ++lastId;
  readonly item: Signal<Item>;
  /** When the item last arrived, by `performance.now()`. */
  heardAt = performance.now();
  readonly state = signal<"waiting" | "gone" | "replaced">("waiting");
  readonly isSettling = signal(true);
  /** Why the same card now stands for a new preview. */
  updatedBecause?: string;
  /** Its request is still under way. */
  isRunning = false;
  node: HTMLElement | null = null;
  private settling?: number;

  /** `number` marks an approval's path on the map. */
  constructor(
    item: Item,
    readonly number: number,
  ) {
    this.item = signal(item);
    this.settle();
  }

  get isWaiting(): boolean {
    return this.state.value === "waiting";
  }

  /** For a card that has just appeared, moved or changed: a tap on its way was meant for another. */
  settle(): void {
    this.isSettling.value = true;
    clearTimeout(this.settling);
    this.settling = window.setTimeout(() => (this.isSettling.value = false), SETTLE_MS);
  }

  /** A preview from a new pose keeps its card. One for any other cause gets a card that says why. */
  fits(next: Item): boolean {
    const shown = this.item.value;
    if (next.kind !== "approval" || shown.kind !== "approval") return true;
    const moved = next.previewedAgain === "the robot has moved";
    return wordingOf(next) === wordingOf(shown) && (next.id === shown.id || moved);
  }

  update(next: Item): void {
    if (next.kind === "approval" && next.id !== this.item.value.id) {
      this.settle();
      this.updatedBecause = next.previewedAgain;
    }
    this.heardAt = performance.now();
    this.item.value = next;
  }

  finish(state: "gone" | "replaced"): void {
    const height = this.node?.getBoundingClientRect().height;
    if (this.node && height) this.node.style.height = `${height}px`;
    this.state.value = state;
  }
}

/** All of an approval that takes room. If a new preview changes it, that is a new card. */
function wordingOf(item: WaitingItem & { kind: "approval" }): string {
  const { steps, mission, warnings, owners, notGranted } = item;
  return JSON.stringify([mission ?? steps, warnings, owners, notGranted]);
}

export const cards = signal<Card[]>([]);
export const waitingCards = computed(() => cards.value.filter((card) => card.isWaiting));

/** The cards that still wait, by their item's key. */
const byKey = new Map<string, Card>();
/** What waited when the connection began. Many items take a while to arrive. */
let announced = new Set<string>();
let lastNumber = 0;
let lastChange = 0;

function finish(key: string, state: "gone" | "replaced"): void {
  byKey.get(key)?.finish(state);
  byKey.delete(key);
}

function hear({ keys, changed, gone }: WaitingNews): void {
  if (keys) announced = new Set(keys);
  const missing = keys ? [...byKey.keys()].filter((key) => !announced.has(key)) : [];
  for (const key of [...missing, ...gone]) {
    announced.delete(key);
    finish(key, "gone");
  }
  if (changed.some(({ key }) => !byKey.has(key))) chime();
  const added: Card[] = [];
  for (const item of changed) {
    if (byKey.get(item.key)?.fits(item) === false) finish(item.key, "replaced");
    const known = byKey.get(item.key);
    if (known) known.update(item);
    else {
      const card = new Card(item, item.kind === "approval" ? ++lastNumber : 0);
      byKey.set(item.key, card);
      added.push(card);
    }
  }
  if (added.length > 0) cards.value = [...cards.value, ...added];
  lastChange = performance.now();
  if (!keys) goToLinkedCard();
}

/** Holds taps back on this card and on all below it, or on all. */
export function settleFrom(first?: Card): void {
  const moved = cards.value.slice(first ? cards.value.indexOf(first) : 0);
  for (const card of moved) if (card.isWaiting) card.settle();
}

export function clearFinished(): void {
  if (cards.value.length === byKey.size) return;
  cards.value = waitingCards.value;
  if (byKey.size === 0) lastNumber = 0;
  settleFrom();
}

/** The card to scroll to, once it is on show. */
export const soughtCard = signal<Card>();

function goTo(card: Card): void {
  panel.value = "inbox";
  soughtCard.value = card;
  settleFrom();
}

/** Returns whether the card has arrived. */
export function showApproval(id: string): boolean {
  const card = waitingCards.value.find(({ item }) => item.value.id === id);
  if (card) goTo(card);
  return !!card;
}

/** A webhook's link names its card in the fragment. */
function goToLinkedCard(): void {
  const key = new URLSearchParams(location.hash.slice(1)).get("card");
  if (key === null || !isLive() || (announced.has(key) && !byKey.has(key))) return;
  history.replaceState(null, "", location.pathname);
  const card = byKey.get(key);
  if (card) goTo(card);
  else toast("That item is no longer waiting.");
}

function clearIfUnattended(): void {
  const unseen = document.hidden || panel.value !== "inbox";
  const idle = byKey.size === 0 && !cards.value.some(({ isRunning }) => isRunning);
  const lingered = performance.now() - lastChange > LINGER_MS;
  const finished = cards.value.length - byKey.size;
  if (((unseen || idle) && lingered) || finished > MOST_FINISHED) clearFinished();
}

onWaitingNews(hear);
addEventListener("hashchange", goToLinkedCard);
effect(() => {
  if (isLive()) untracked(goToLinkedCard);
});
effect(() => {
  if (pushed.runs.value) lastChange = performance.now();
});
effect(() => {
  if (pushed.beat.value) untracked(clearIfUnattended);
});

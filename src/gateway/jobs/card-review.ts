import type { Clock } from "../../protocol/clock.js";
import type { Pacer } from "../../router/pacer.js";
import type { Card } from "./card.js";

/** The most cards that are previewed again at once. One motion can outdate every waiting card. */
const MOST_PREVIEWS_AGAIN = 16;
/** The pause between two route checks, so that they never delay the preview of a new request. */
const ROUTE_CHECK_MS = 1000;

/** Keeps the open cards current, within a bounded share of the hub's and the path search's time. */
export class CardReview {
  private nextRouteCheck = 0;

  constructor(
    private readonly cards: Set<Card>,
    private readonly pacer: Pacer,
    private readonly clock: Clock,
  ) {}

  async run(): Promise<void> {
    let previews = [...this.cards].filter((card) => card.isPreviewing).length;
    for (const card of [...this.cards]) {
      if (previews >= MOST_PREVIEWS_AGAIN) return;
      if (!this.pacer.hasTime) await this.pacer.turn();
      if (this.cards.has(card) && card.previewAgainIfOutdated()) previews++;
    }
    if (previews === 0) this.checkOneRoute();
  }

  private checkOneRoute(): void {
    const { cards, clock } = this;
    if (clock.monotonic() < this.nextRouteCheck) return;
    const card = [...cards].find(({ showsRoute }) => showsRoute);
    this.nextRouteCheck = card ? Number.POSITIVE_INFINITY : clock.monotonic() + ROUTE_CHECK_MS;
    if (!card) return;
    // It goes to the back, so that every card has its turn.
    cards.delete(card);
    cards.add(card);
    void card.checkRoute().then(() => {
      this.nextRouteCheck = clock.monotonic() + ROUTE_CHECK_MS;
    });
  }
}

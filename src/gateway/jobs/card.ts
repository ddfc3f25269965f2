import { strays } from "../../geometry/polyline.js";
import type { Records } from "../../identity/records.js";
import type { NotGranted, Progress } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { Quote } from "../../protocol/quote.js";
import type { Robot } from "../../protocol/robot.js";
import type { Message } from "../../router/message.js";
import type { Approvals } from "../approvals.js";
import { type PreviewedPlan, siteChangeUnder, startsFrom } from "../plan.js";
import type { Site } from "../site.js";

/** A route that stays within this many metres of the card's route counts as the same route. */
const SAME_ROUTE = 1.5;

export interface CardParts {
  records: Pick<Records, "operators" | "clock">;
  robot: Pick<Robot, "state">;
  site: Site;
  approvals: Pick<Approvals, "open" | "close">;
  /** Every card that is open, for the gateway to keep current. */
  cards: Set<Card>;
}

/** The request that a card is about, and the callbacks for its decision. */
export interface Subject {
  request: Message;
  words?: string;
  quotes?: Quote[];
  notGranted?: NotGranted;
  warnings: string[];
  /** When the card expires, on the monotonic clock. */
  deadline(): number;
  /** Checks and previews it from the present state. */
  preview(): Promise<PreviewedPlan>;
  /** Whether the approval is currently tied to the preview's start pose and route. */
  bindsStart(): boolean;
  /** Throws a Refusal if the requester has lost the right to this request. */
  requireAllowed(): void;
  report(progress: Progress): void;
  approved(plan: PreviewedPlan, signers: string[]): void;
  /** It was denied, or its preview was refused. */
  failed(why: unknown): void;
}

/** One approval card. It is replaced by a new preview whenever it no longer shows what would run. */
export class Card {
  isPreviewing = false;
  private shown: { id: string; plan: PreviewedPlan } | undefined;
  private sawOtherRoute = false;

  constructor(
    private readonly parts: CardParts,
    private readonly subject: Subject,
  ) {}

  get isShown(): boolean {
    return !!this.shown;
  }

  /** `previewedAgain` is why an approval that was given earlier does not hold. */
  open(previewedAgain?: string): void {
    this.parts.cards.add(this);
    void this.previewAndShow(previewedAgain);
  }

  close(): void {
    if (this.parts.cards.delete(this) && this.shown) this.parts.approvals.close(this.shown.id);
  }

  /**
   * Starts a new preview if the card is outdated, and returns whether it did. If only the robot's
   * pose has changed, it waits until the robot is at rest.
   */
  previewAgainIfOutdated(): boolean {
    const { shown, parts } = this;
    if (!shown || this.isPreviewing) return false;
    const cause = parts.robot.state?.still
      ? this.whyOutdated(shown.plan)
      : siteChangeUnder(shown.plan, parts.site);
    if (cause) void this.previewAndShow(cause);
    return !!cause;
  }

  get showsRoute(): boolean {
    const trips = this.shown?.plan.actions.some(({ step }) => step?.kind === "go_to");
    return !!trips && this.subject.bindsStart();
  }

  /**
   * Replaces the card if the route differs in two checks in a row. One may be caused by a
   * passer-by.
   */
  async checkRoute(): Promise<void> {
    const { shown } = this;
    const now = await this.subject.preview().catch(() => undefined);
    if (!now || !shown || shown !== this.shown || this.isPreviewing) return;
    const differs = strays(shown.plan.preview?.path ?? [], now.preview?.path ?? [], SAME_ROUTE);
    const isSettled = differs && this.sawOtherRoute;
    this.sawOtherRoute = differs && !isSettled;
    if (isSettled) await this.previewAndShow("obstacles have changed the route");
  }

  private whyOutdated(plan: PreviewedPlan): string | undefined {
    const { robot, site } = this.parts;
    const moved = this.subject.bindsStart() && robot.state && !startsFrom(plan, robot.state.pose);
    return siteChangeUnder(plan, site) ?? (moved ? "the robot has moved" : undefined);
  }

  /** `previewedAgain` is why the card that is shown is replaced. */
  private async previewAndShow(previewedAgain?: string): Promise<void> {
    const { cards, records } = this.parts;
    this.isPreviewing = true;
    try {
      const plan = await this.subject.preview();
      const absent = plan.owners.find((owner) => !records.operators.get(owner));
      if (absent) {
        throw new Refusal("not_permitted", `${absent} must approve, and is not an operator`);
      }
      if (cards.has(this)) this.show(plan, previewedAgain);
    } catch (error) {
      if (cards.has(this)) this.fail(error);
    }
    this.isPreviewing = false;
  }

  private show(plan: PreviewedPlan, previewedAgain: string | undefined): void {
    const { subject, parts } = this;
    const { request, words, quotes, warnings, deadline, notGranted } = subject;
    const notes = { notGranted, previewedAgain };
    const id = parts.approvals.open(
      {
        ...{ request, words, quotes, warnings, deadline, plan, notes },
        requireCurrent: () => {
          subject.requireAllowed();
          const cause = this.whyOutdated(plan);
          if (cause) throw new Refusal("conflict", `${cause}, so it is being previewed again`);
        },
        approved: (signers) => {
          this.close();
          subject.approved(plan, signers);
        },
        denied: (why) => this.fail(why),
      },
      this.shown?.id,
    );
    this.shown = { id, plan };
    const expiresInSeconds = Math.round((deadline() - parts.records.clock.monotonic()) / 1000);
    subject.report({ outcome: "awaiting_approval", approval: id, expiresInSeconds, ...notes });
  }

  private fail(why: unknown): void {
    this.close();
    this.subject.failed(why);
  }
}

import type { Approvals } from "../../gateway/approvals.js";
import { limitsInWords } from "../../missions/limits.js";
import type { ApprovalCard, InboxItem } from "../../protocol/inbox.js";
import type { MissionSummary } from "../../protocol/mission.js";
import type { Inbox } from "../../router/inbox.js";
import { forDrawing } from "./views.js";

export type ApprovalItem = Omit<ApprovalCard, "mission"> & {
  kind: "approval";
  mission?: Omit<MissionSummary, "limits"> & { limits: string[] };
};
export type OtherItem = InboxItem & { key: string };
export type WaitingItem = ApprovalItem | OtherItem;

/** Approvals and the other things that wait for a person, as the page gets them: each by a key. */
export class WaitingItems {
  constructor(
    private readonly approvals: Pick<Approvals, "keys" | "cardOf" | "on">,
    private readonly inbox: Pick<Inbox, "ids" | "get" | "on">,
  ) {}

  keys(): string[] {
    return [...this.approvals.keys(), ...this.inbox.ids()];
  }

  /** Undefined once it no longer waits. */
  get(key: string): WaitingItem | undefined {
    const card = this.approvals.cardOf(key);
    if (card) {
      const mission = card.mission && {
        ...card.mission,
        limits: limitsInWords(card.mission.limits),
      };
      return { ...card, kind: "approval", mission, path: forDrawing(card.path) };
    }
    const item = this.inbox.get(key);
    return item && { ...item, state: undefined, key };
  }

  /** Also for an item that is new, or gone. */
  onChange(listener: (key: string) => void): void {
    this.approvals.on("changed", listener);
    this.inbox.on("changed", listener);
  }
}

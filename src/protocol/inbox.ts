import * as z from "zod";
import type { Point, Pose } from "../geometry/pose.js";
import type { MissionSummary } from "./mission.js";
import type { ApprovalNotes, Risk, Step } from "./plan.js";
import type { Quote } from "./quote.js";

/** Something other than an approval that waits for a person. */
export interface InboxItem {
  id: string;
  kind: "question" | "review" | "suspended" | "conflict" | "deadlock";
  /** RFC 3339. */
  at: string;
  from: string;
  /** The agent whose `limits.inboxItems` it counts against, if that is not `from`. */
  causedBy?: string;
  /** The one operator who answers it. An admin always can. */
  for?: string;
  session: string;
  task: string;
  title: string;
  /** Plain text, shown under the title. */
  text?: string;
  /** What `text` holds of others' words, each under its author. Where set, show these instead. */
  quotes?: Quote[];
  /** With none, the answer is a text. `consequence` says in full what a choice does. */
  choices: { id: string; label: string; consequence?: string }[];
  /** What the item's handler needs to go on. It is not shown. */
  state?: unknown;
  /** Its asker waits in memory, so a restart withdraws it. */
  transient?: true;
}

export const inboxAnswerSchema = z.strictObject({
  choice: z.string().max(256).optional(),
  text: z.string().trim().max(4000).optional(),
});
export type InboxAnswer = z.infer<typeof inboxAnswerSchema>;

export interface ApprovalCard extends ApprovalNotes {
  /** Binds a signature to these steps and this pose. A new preview gets a new id. */
  id: string;
  /** The same for every preview of one request. */
  key: string;
  /** The chain of who asked, without the hub's own agents. */
  requesters: { id: string; owner: string }[];
  session: string;
  task: string;
  /** The instruction that the steps were planned from. */
  words?: string;
  /** The same, by who wrote it. That need not be the first requester. */
  quotes: Quote[];
  /** For a mission, only the calls that it is sure to begin with. */
  steps: (Step & { summary: string })[];
  mission?: MissionSummary;
  risk: Risk;
  from?: Pose;
  path: Point[];
  warnings: string[];
  /** How many different operators must sign, and the owners who must be among them. */
  needed: number;
  owners: string[];
  signed: string[];
  secondsLeft: number;
}

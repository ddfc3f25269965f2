import { randomUUID } from "node:crypto";
import type { Priority } from "../../protocol/envelope.js";
import { failed, type Progress, type Result } from "../../protocol/plan.js";
import { problemOf } from "../../protocol/problem.js";
import type { Client, Mission } from "../client.js";
import type { Member } from "./member.js";

const TO_GATEWAY = { to: "gateway", type: "tool.request" };

export interface OfferContent {
  mission: Mission;
  inputs?: Record<string, unknown>;
  priority?: Priority;
}

/** One mission at one robot, and what the robot has said of it. */
export class Offer {
  readonly sentAt = performance.now();
  draft: Progress | undefined;
  final: Result | undefined;
  /** Set once the robot asks for the claim: the id to claim it by. */
  claimId: string | undefined;
  /** A person has been asked to approve it. */
  wasShown = false;
  mayHaveClaim: boolean;
  readonly request: string;
  private readonly client: Client;
  private readonly withdrawal = new AbortController();

  /** Under the request id of an earlier offer, it gets that one's answers. */
  constructor(
    readonly member: Member,
    { mission, inputs = {}, priority }: OfferContent,
    onChange: (draft?: Progress) => void,
    earlierRequest?: string,
  ) {
    this.request = earlierRequest ?? randomUUID();
    this.mayHaveClaim = earlierRequest !== undefined;
    const onProgress = (draft: Progress) => {
      this.draft = draft;
      this.wasShown ||= draft.outcome === "awaiting_approval";
      if (draft.outcome === "queued" && draft.claimWithin) this.claimId = draft.id;
      onChange(draft);
    };
    const options = { id: this.request, priority, onProgress, signal: this.withdrawal.signal };
    this.client = member.client as Client;
    member.held++;
    void this.client
      .request({ ...TO_GATEWAY, body: { mission, inputs, offer: true } }, options)
      .catch((error) => failed(problemOf(error)))
      .then((final) => {
        this.final = final;
        member.held--;
        onChange();
      });
  }

  /** Sends the claim. Its answer is ignored, because the offer's final says whether it started. */
  claim(): void {
    this.mayHaveClaim = true;
    this.client.request({ ...TO_GATEWAY, body: { claim: this.claimId } }).catch(() => {});
  }

  /** Cancels it, as soon as the robot can be reached. */
  withdraw(): void {
    this.withdrawal.abort();
  }
}

import type * as z from "zod";
import type { Message } from "../../router/message.js";
import type { Transaction } from "../../store/store.js";
import type { Work } from "../work-table.js";
import type { Stance } from "./negotiator.js";

export const MAX_OPTIONS = 64;

/** The side that opened it, and the other. */
export type Side = 0 | 1;

export interface Party {
  agent: string;
  /** The message, in its own session, that its turns follow from. */
  cause: Message;
}

export interface Negotiation<Terms = unknown> extends Work {
  topic: string;
  subject: string;
  terms: Terms;
  parties: [Party, Party];
  /** Turns taken. The sides alternate, and the last turn can only accept or reject. */
  turns: number;
  offered: unknown[];
  /** The inbox item, once a person has to decide. */
  deadlock?: string;
  outcome?: Outcome;
}

/** The record. It says what was decided and how, and holds no offer, preference or limit. */
export interface Outcome {
  id: number;
  subject: string;
  state: "agreed" | "decided" | "void";
  option: unknown;
  rounds: number;
  explanation: string;
}

export interface LastResort<Option> {
  label: string;
  consequence?: string;
  option: Option | null;
}

/** What is being negotiated. */
export interface Topic<Terms = unknown, Option = unknown> {
  option: z.ZodType<Option>;
  /** What a side that speaks for itself is told with each turn. */
  brief(negotiation: Negotiation<Terms>, side: Side): { options: Option[] };
  isPossible(negotiation: Negotiation<Terms>, option: Option): boolean;
  /** Undefined if that side's owner has stated no preferences, so that its agent must answer. */
  stance(negotiation: Negotiation<Terms>, side: Side): Stance<Option> | undefined;
  /** For a subject that passes: the wall time at which there is nothing left to decide. */
  lapse?(negotiation: Negotiation<Terms>): { at: number; option: Option | null; why: string };
  /** What a person may choose from in a deadlock. */
  lastResorts(negotiation: Negotiation<Terms>): LastResort<Option>[];
  /** What that person is told of the claims. Without it, the subject is quoted as its opener's. */
  claims?(negotiation: Negotiation<Terms>): string[];
  describe(negotiation: Negotiation<Terms>, option: Option | null): string;
  settle(tx: Transaction, negotiation: Negotiation<Terms>, outcome: Outcome): void;
}

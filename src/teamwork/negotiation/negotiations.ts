import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Config } from "../../config/schema.js";
import type { InboxItem } from "../../protocol/inbox.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import { Refusal } from "../../protocol/problem.js";
import { capitalised } from "../../protocol/quote.js";
import type { Message } from "../../router/message.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import { deadlineIn } from "../deadline.js";
import { hostService, notify, type Operation, operation } from "../service.js";
import { WorkTable } from "../work-table.js";
import { chooseMove, type Move } from "./negotiator.js";
import { MAX_OPTIONS, type Negotiation, type Outcome, type Side, type Topic } from "./topic.js";

/** Seconds between looks at a deadlock that can lapse. It goes by the wall clock, which may jump. */
const LAPSE_CHECK = 600;

/** The `negotiation` service: two sides trade offers for a bounded number of rounds. */
export class Negotiations {
  readonly table: WorkTable<Negotiation>;
  readonly port: Port;
  /** A topic may add its own. */
  readonly operations: Record<string, Operation>;
  private readonly topics = new Map<string, Topic>();

  constructor(
    private readonly router: Router,
    private readonly config: Config["negotiation"],
  ) {
    this.table = new WorkTable(router, "negotiations", (late, tx) => {
      if (!late.deadlock) this.play(tx, late, { reject: true });
      else if (!this.closeIfLapsed(tx, late)) this.awaitPerson(tx, late);
    });
    this.table.onCancel((tx, negotiation) =>
      this.close(tx, negotiation, "void", null, "Its task was cancelled"),
    );
    const id = z.strictObject({ id: z.int() });
    const offer = id.extend({ options: z.array(z.unknown()).min(1).max(MAX_OPTIONS) });
    this.operations = {
      "negotiation.offer": operation(offer, (body, message, tx) =>
        this.hear(tx, body.id, message, { offer: body.options }),
      ),
      "negotiation.accept": operation(id.extend({ option: z.unknown() }), (body, message, tx) =>
        this.hear(tx, body.id, message, { accept: body.option }),
      ),
      "negotiation.reject": operation(id, (body, message, tx) =>
        this.hear(tx, body.id, message, { reject: true }),
      ),
      "negotiation.status": operation(id, (body, { session }) => {
        const { outcome, deadlock, subject } = this.require(body.id, session);
        return outcome ?? { id: body.id, subject, state: deadlock ? "deadlocked" : "open" };
      }),
    };
    this.port = hostService(router, "negotiation", this.operations);
    router.inbox.handle("deadlock", ({ state }, { choice }, { name }, tx) => {
      const { id, options } = state as { id: number; options: unknown[] };
      const negotiation = this.table.get(id) as Negotiation;
      if (this.closeIfLapsed(tx, negotiation)) {
        return new Refusal("expired", "its time is over, so there was nothing left to decide");
      }
      const how = `The sides did not agree, so ${name} decided`;
      return this.close(tx, negotiation, "decided", options[Number(choice)], how);
    });
  }

  /** Takes up what the last run left open. `found` is called with each. */
  start(found: (negotiation: Negotiation) => void): void {
    this.table.resume((negotiation) => {
      if (negotiation.deadlock) this.setLapseCheck(negotiation);
      found(negotiation);
    });
  }

  addTopic<Terms, Option>(name: string, topic: Topic<Terms, Option>): void {
    this.topics.set(name, topic as Topic);
  }

  /** It may be settled by the time that this returns. */
  open(
    tx: Transaction,
    about: Pick<Negotiation, "topic" | "subject" | "terms" | "parties">,
  ): Negotiation {
    const origin = about.parties[0].cause;
    const id = this.table.nextId(origin);
    const negotiation = { ...about, id, origin, open: true, turns: 0, offered: [] };
    this.record("negotiation.opened", negotiation, { topic: about.topic });
    this.play(tx, negotiation);
    return negotiation;
  }

  close(
    tx: Transaction,
    negotiation: Negotiation,
    state: Outcome["state"],
    option: unknown,
    how: string,
  ): void {
    const { id, subject, deadlock, turns } = negotiation;
    const topic = this.topicOf(negotiation);
    if (deadlock) this.router.inbox.remove(tx, deadlock);
    const rounds = Math.min(this.config.rounds, Math.ceil(turns / 2));
    const explanation = `${how}: ${topic.describe(negotiation, option)}.`;
    const outcome = { id, subject, state, option, rounds, explanation };
    topic.settle(tx, negotiation, outcome);
    this.table.put(tx, {
      ...Object.assign(negotiation, { open: false, outcome }),
      terms: null,
      offered: [],
    });
    this.record(`negotiation.${state}`, negotiation, { rounds });
  }

  private require(id: number, session: string): Negotiation {
    const found = this.table.get(id);
    if (found?.parties.some(({ cause }) => cause.session === session)) return found;
    throw new Refusal("not_found", `there is no negotiation ${id}`);
  }

  private hear(tx: Transaction, id: number, { from, session }: Message, move: Move<unknown>) {
    const negotiation = this.require(id, session);
    const { open, deadlock, parties, turns, offered } = negotiation;
    const topic = this.topicOf(negotiation);
    if (!open || deadlock) throw new Refusal("expired", "its rounds are over");
    if (parties[turns % 2]?.agent !== from)
      throw new Refusal("not_permitted", "it is not your turn");
    const possible = (value: unknown) => {
      const option = parseOrRefuse(topic.option, value, "invalid_args");
      if (topic.isPossible(negotiation, option)) return option;
      throw new Refusal("conflict", `${JSON.stringify(option)} is not a possible option`);
    };
    if ("offer" in move) {
      if (turns >= 2 * this.config.rounds) throw new Refusal("expired", "accept or reject now");
      this.play(tx, negotiation, { offer: move.offer.map(possible) });
    } else if ("accept" in move) {
      const accept = possible(move.accept);
      if (!offered.some((option) => isDeepStrictEqual(option, accept))) {
        throw new Refusal("invalid_args", "option: that was not offered");
      }
      this.play(tx, negotiation, { accept });
    } else this.play(tx, negotiation, move);
    return { id };
  }

  /** Takes turns until it is settled, deadlocked, or the turn of a side that speaks for itself. */
  private play(tx: Transaction, negotiation: Negotiation, first?: Move<unknown>): void {
    const topic = this.topicOf(negotiation);
    const { rounds } = this.config;
    const possible = (options: unknown[]) =>
      options.filter((one) => topic.isPossible(negotiation, one));
    negotiation.deadline = undefined;
    for (let move = first; negotiation.turns <= 2 * rounds; move = undefined) {
      const side = (negotiation.turns % 2) as Side;
      const round = Math.floor(negotiation.turns / 2) + 1;
      const stance = move ? undefined : topic.stance(negotiation, side);
      const offered = possible(negotiation.offered);
      move ??=
        stance &&
        chooseMove({ ...stance, wishes: possible(stance.wishes) }, offered, { round, rounds });
      if (!move) {
        this.giveTurn(tx, negotiation, side, { round, rounds, offered });
        return;
      }
      negotiation.turns++;
      if ("accept" in move) {
        this.close(
          tx,
          negotiation,
          "agreed",
          move.accept,
          `Agreed in round ${Math.min(round, rounds)}`,
        );
        return;
      }
      negotiation.offered = "offer" in move ? move.offer : [];
    }
    this.handToPerson(tx, negotiation);
  }

  /** A side that lets its time pass has rejected the offer. */
  private giveTurn(tx: Transaction, negotiation: Negotiation, side: Side, turn: object): void {
    const { id, subject, parties } = negotiation;
    const { agent: to, cause } = parties[side];
    const body = { id, subject, ...turn, ...this.topicOf(negotiation).brief(negotiation, side) };
    negotiation.deadline = deadlineIn(this.config.turnTimeout, this.router.records.clock);
    notify(this.router, this.port, { to, type: "negotiation.turn", body, cause });
    this.table.put(tx, negotiation);
  }

  private handToPerson(tx: Transaction, negotiation: Negotiation): void {
    const { id, subject, origin, parties } = negotiation;
    if (this.closeIfLapsed(tx, negotiation)) return;
    const full = this.router.inbox.whyFull(origin.from);
    if (full) {
      this.close(tx, negotiation, "void", null, `The sides did not agree, and ${full.message}`);
      return;
    }
    const topic = this.topicOf(negotiation);
    const [resorts, claims] = [topic.lastResorts(negotiation), topic.claims?.(negotiation)];
    const failure = `no offer was accepted in ${this.config.rounds} rounds.`;
    const item: Omit<InboxItem, "id" | "at"> = {
      kind: "deadlock",
      from: "negotiation",
      causedBy: origin.from,
      session: origin.session,
      task: origin.task,
      title: `${parties[0].agent} and ${parties[1].agent} cannot agree`,
      text: claims ? [...claims, capitalised(failure)].join("\n") : `On ${subject}, ${failure}`,
      quotes: claims ? undefined : [{ by: origin.from, about: "the subject", text: subject }],
      choices: resorts.map(({ option: _, ...shown }, index) => ({ id: String(index), ...shown })),
      state: { id, options: resorts.map(({ option }) => option) },
    };
    negotiation.deadlock = this.router.inbox.add(tx, item).id;
    this.awaitPerson(tx, negotiation);
    this.record("negotiation.deadlocked", negotiation, {});
    const body = { id, subject, state: "deadlocked" };
    this.port.reply(origin, { type: "negotiation.status", status: "draft", body });
  }

  private awaitPerson(tx: Transaction, negotiation: Negotiation): void {
    this.setLapseCheck(negotiation);
    this.table.put(tx, negotiation);
  }

  private setLapseCheck(negotiation: Negotiation): void {
    const { clock } = this.router.records;
    const lapse = this.topicOf(negotiation).lapse?.(negotiation);
    const seconds = lapse && Math.max(0, lapse.at - clock.wall()) / 1000;
    negotiation.deadline =
      seconds === undefined ? undefined : deadlineIn(Math.min(seconds, LAPSE_CHECK), clock);
  }

  private closeIfLapsed(tx: Transaction, negotiation: Negotiation): boolean {
    const lapse = this.topicOf(negotiation).lapse?.(negotiation);
    if (!lapse || this.router.records.clock.wall() < lapse.at) return false;
    this.close(tx, negotiation, "void", lapse.option, lapse.why);
    return true;
  }

  private record(kind: string, { id, parties, origin }: Negotiation, detail: object): void {
    const agents = parties.map(({ agent }) => agent);
    this.router.records.audit.record(kind, "negotiation", { id, agents, ...detail }, origin.task);
  }

  private topicOf({ topic }: Negotiation): Topic {
    return this.topics.get(topic) as Topic;
  }
}

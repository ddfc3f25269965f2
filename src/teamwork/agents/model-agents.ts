import type { ModelAgentConfig } from "../../config/sections/teamwork.js";
import { commonLimits, rolesOf } from "../../gateway/rights.js";
import type { Toolbox } from "../../gateway/toolbox.js";
import type { Inference } from "../../inference/inference.js";
import { isRequest } from "../../protocol/envelope.js";
import { failed, type Result, type Step } from "../../protocol/plan.js";
import { type Problem, problemOf, Refusal } from "../../protocol/problem.js";
import { ageOf } from "../../protocol/sent-at.js";
import { fieldAt } from "../../protocol/template.js";
import { originOf, type Received } from "../../router/message.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import { Notes } from "../context/notes.js";
import { excerpt } from "../text.js";
import { type Work, WorkTable } from "../work-table.js";
import { toldTo } from "./needs.js";
import {
  type Decision,
  decisionOf,
  outputSchema,
  promptFor,
  type ToolCall,
  type TurnContext,
  VERDICT_SCHEMA,
} from "./reasoning.js";

const NOTES_KEY = "reasoning";
const RESULT_LENGTH = 1000;

/** One message that an agent is working on. */
interface Turn extends Work {
  agent: string;
  body: unknown;
  /** How old the message was on arrival. Undefined if its motions may not run unattended. */
  age?: number;
  calls: ToolCall[];
  calling?: Step & { id: string; seq: number };
}

interface Agent {
  config: ModelAgentConfig;
  port: Port;
}

/** The agents that the config declares. They speak only in reply, and keep their work in the store. */
export class ModelAgents {
  readonly turns: WorkTable<Turn>;
  private readonly agents = new Map<string, Agent>();
  private readonly thinking = new Map<number, AbortController>();

  constructor(
    configs: Record<string, ModelAgentConfig>,
    private readonly router: Router,
    private readonly toolbox: Toolbox,
    private readonly inference: Inference,
  ) {
    this.turns = new WorkTable(router, "turns");
    this.turns.onCancel((tx, turn, why) => {
      // A tool call is cancelled too, and its own final ends the turn.
      if (!turn.calling) this.fail(tx, turn, problemOf(why));
    });
    for (const [id, config] of Object.entries(configs)) {
      const { owner, tools, capabilities, contextTokens } = config;
      try {
        toolbox.checkAndCompile(config.outputSchema);
        const role = { id, type: "hosted", owner, tools, capabilities, contextTokens } as const;
        const port = router.host(role, (message, tx) => this.receive(tx, id, message));
        this.agents.set(id, { config, port });
      } catch (error) {
        throw new Refusal("invalid_args", `agents.${id}: ${problemOf(error).reason}`);
      }
    }
  }

  /** Thinking has no effect, so it is done again. A tool call is not: its request has its final. */
  start(): void {
    const { sessions } = this.router.records;
    for (const [id, { config }] of this.agents) {
      const missing = config.sessions.filter(
        (name) => sessions.get(name) && !sessions.admits(name, id),
      );
      for (const session of missing) sessions.join(session, id, "config");
    }
    this.turns.resume((turn, tx) => {
      const { origin, agent } = turn;
      const answered = isRequest(origin) && !this.router.requests.isOpen(origin.seq);
      turn.age = undefined;
      if (answered || !this.agents.has(agent)) this.close(tx, turn);
      else this.think(tx, turn);
    });
  }

  stop(): void {
    this.turns.stop();
    for (const controller of this.thinking.values()) controller.abort();
  }

  private receive(tx: Transaction, agent: string, message: Received): void {
    const { type, from, body, signal } = message;
    if (message.status === "draft" || message.recipient !== agent) return;
    const own = () => [...this.turns.listOpen(message.task)].filter((turn) => turn.agent === agent);
    if (type === "tool.result" && from === "gateway") {
      const turn = own().find(({ calling }) => calling && calling.id === message.replyTo);
      if (turn) this.hearTool(tx, turn, body as Result);
    } else if (type === "workflow.withdraw" && from === "workflows") {
      const turn = own().find(
        ({ origin }) => origin.from === from && origin.id === fieldAt(body, "ask"),
      );
      if (turn) this.close(tx, turn);
    } else if (type === "tool.request") {
      throw new Refusal("invalid_envelope", `${agent} takes a goal or a message`);
    } else if (["message", "goal", "workflow.ask"].includes(type)) {
      const id = this.turns.nextId(message);
      const age = ageOf(message.sentAt, this.router.records.clock);
      const calls = this.callsBeforeQuestion(agent, message);
      this.think(tx, { id, origin: originOf(message), open: true, agent, body, age, calls });
      if (!isRequest(message)) return;
      signal.addEventListener("abort", () =>
        this.turns.change(id, (turn, tx) => {
          // A tool call is cancelled with the goal, and its own final ends the turn.
          if (!turn.calling) this.fail(tx, turn, problemOf(signal.reason));
        }),
      );
    }
  }

  /** An agent that is asked anew with its owner's answer must know what it has already done. */
  private callsBeforeQuestion(agent: string, { from, task, body }: Received): ToolCall[] {
    if (from !== "workflows" || !fieldAt(body, "answers")) return [];
    const asked = (turn: Turn) => turn.agent === agent && turn.origin.from === from;
    return this.turns.findLast(task, asked)?.calls ?? [];
  }

  /** Stores the turn, and calls the model once it is on disk. */
  private think(tx: Transaction, turn: Turn): void {
    const { id } = turn;
    this.turns.put(tx, turn);
    tx.afterCommit(async () => {
      if (this.thinking.has(id) || !turn.open) return;
      const controller = new AbortController();
      this.thinking.set(id, controller);
      const outcome = await this.decide(turn, controller.signal).catch(problemOf);
      this.thinking.delete(id);
      this.turns.change(id, (current, tx) => {
        try {
          if ("code" in outcome) throw Refusal.of(outcome);
          this.act(tx, current, outcome);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          this.fail(tx, current, problemOf(error));
        }
      });
    });
  }

  private async decide(turn: Turn, signal: AbortSignal): Promise<Decision> {
    const { records } = this.router;
    const { agent, origin, body, calls } = turn;
    const { config } = this.agents.get(agent) as Agent;
    const chain = rolesOf({ ...origin, chain: [...origin.chain, agent] }, records);
    const tools = this.toolbox
      .describe(chain, commonLimits(chain.map(({ scope }) => scope)))
      .filter(({ name }) => config.tools.includes(name) && calls.length < config.maxToolCalls);
    const isReview = origin.type === "workflow.ask" && fieldAt(body, "expects") === "verdict";
    const turnContext: TurnContext = {
      message: { ...origin, body },
      tools,
      answerSchema: isReview ? VERDICT_SCHEMA : config.outputSchema,
      needs: isReview ? [] : config.needs,
      notes: `${new Notes(records, agent, origin.session).get(NOTES_KEY) ?? ""}`,
      calls,
    };
    const { temperature, topP, seed, maxTokens } = config;
    const { text } = await this.inference.complete({
      ...promptFor(config, turnContext, this.router),
      agent,
      session: origin.session,
      schema: outputSchema(turnContext),
      maxTokens,
      sampling: { temperature, topP, seed },
      priority: origin.priority,
      signal,
    });
    const told = turnContext.needs.length > 0 && toldTo(agent, origin, this.router);
    const decision = decisionOf(text, turnContext, told);
    if (
      "answer" in decision &&
      !this.toolbox.validator(turnContext.answerSchema)(decision.answer)
    ) {
      throw new Refusal("cannot_plan", "the model's answer does not fit the output schema");
    }
    if ("call" in decision && !tools.some(({ name }) => name === decision.call.tool)) {
      throw new Refusal("not_permitted", "the model chose a tool that it was not offered");
    }
    return decision;
  }

  private act(tx: Transaction, turn: Turn, decision: Decision): void {
    const { records, loopGuard } = this.router;
    const { agent, origin, age } = turn;
    const { port } = this.agents.get(agent) as Agent;
    new Notes(records, agent, origin.session).put(tx, NOTES_KEY, decision.notes);
    if ("call" in decision) {
      loopGuard.requireOpen(origin);
      const sentAt =
        age === undefined ? undefined : new Date(records.clock.wall() - age).toISOString();
      const { call } = decision;
      const { id, seq } = port.send({
        to: "gateway",
        type: "tool.request",
        body: call,
        sentAt,
        cause: origin,
      });
      this.turns.put(tx, Object.assign(turn, { calling: { ...call, id, seq } }));
      return;
    }
    if (isRequest(origin)) {
      const result: Result =
        "answer" in decision
          ? { outcome: "succeeded", result: decision.answer }
          : { outcome: "refused", code: "needs_clarification", reason: decision.question };
      port.answer(origin, result);
    } else if ("answer" in decision) port.reply(origin, { type: "message", body: decision.answer });
    else if (origin.from === "workflows") {
      port.reply(origin, { type: "human.ask", body: { question: decision.question } });
    } else {
      const { question, missing } = decision;
      port.reply(origin, { type: "message", body: { question, missing } });
    }
    this.close(tx, turn);
  }

  /** The model may mend its arguments. Any other failure ends the turn, so nothing is run again. */
  private hearTool(tx: Transaction, turn: Turn, result: Result): void {
    const { tool, args } = turn.calling as Step;
    turn.calling = undefined;
    const isMendable =
      result.outcome === "refused" && ["invalid_args", "out_of_range"].includes(result.code);
    if (result.outcome === "succeeded" || isMendable) {
      turn.calls.push({ tool, args, result: excerpt(result, RESULT_LENGTH) });
      this.think(tx, turn);
    } else this.fail(tx, turn, { code: result.code, reason: `${tool}: ${result.reason}` });
  }

  private fail(tx: Transaction, turn: Turn, problem: Problem): void {
    const { origin, agent } = turn;
    const { port } = this.agents.get(agent) as Agent;
    this.close(tx, turn);
    try {
      if (isRequest(origin)) port.answer(origin, failed(problem));
      else port.reply(origin, { type: "error", body: failed(problem) });
    } catch (error) {
      // The task is suspended, or the agent has left the session: there is nobody left to tell.
      if (!(error instanceof Refusal)) throw error;
    }
  }

  private close(tx: Transaction, turn: Turn): void {
    const { requests } = this.router;
    const { id, calling } = turn;
    this.turns.put(tx, Object.assign(turn, { open: false, body: null, calling: undefined }));
    tx.afterCommit(() => {
      this.thinking.get(id)?.abort();
      if (calling) requests.cancel(calling.seq, new Refusal("cancelled", "its turn has ended"));
    });
  }
}

import type { Models } from "../inference/models.js";
import { isRequest } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import {
  type Description,
  failed,
  hasField,
  missionGoalSchema,
  type Progress,
  type Result,
  refused,
  type Step,
  stepsBodySchema,
  textBodySchema,
} from "../protocol/plan.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { Observation } from "../protocol/robot.js";
import { keepAge } from "../protocol/sent-at.js";
import { isStopText } from "../protocol/stop.js";
import type { Message, Received } from "../router/message.js";
import type { Port } from "../router/port.js";
import type { Router } from "../router/router.js";
import { detour } from "./detour.js";
import { earlierThan } from "./history.js";
import { Planner, type PlannerAnswer } from "./planner/planner.js";
import type { PlanningContext } from "./planner/planning-context.js";
import { preambleFor } from "./planner/preamble.js";

/** The longest `words` that the gateway takes. */
const MOST_WORDS = 2000;
/** The plan for a text that is nothing but a stop. It needs no model. */
const STOP: Step[] = [{ tool: "stop", args: {} }];

/** What a request belongs to: the goal that it serves, or just a session. */
type Origin = { cause: Message } | { session: string };
type Running = Extract<Progress, { outcome: "running" }>;
type Execute = (
  steps: Step[],
  words?: string,
  onRunning?: (draft: Running) => void,
) => Promise<Result>;

/** Turns a goal into typed steps, and hands them to execution. */
export class Planning {
  private readonly port: Port;
  private readonly planner: Planner;

  constructor(
    private readonly router: Router,
    private readonly models: Models,
  ) {
    this.planner = new Planner(models);
    models.warm = preambleFor([]);
    this.port = router.host(
      {
        id: "planning",
        type: "service",
        owner: "interlock",
        capabilities: ["planning"],
        tools: ["*"],
      },
      (message) => this.pursue(message),
      { relay: true },
    );
  }

  /** What the planner would answer the agent of `port`. Nothing moves. */
  async dryRun(text: string, port: Port, session: string, signal: AbortSignal) {
    if (isStopText(text)) return { kind: "plan", steps: STOP } satisfies PlannerAnswer;
    const context = await planningContextOf(port, { session });
    return this.planner.plan(text, context, { session, requester: port.id, signal });
  }

  private async pursue(goal: Received): Promise<void> {
    if (!isRequest(goal)) return;
    const sentAt = keepAge(goal.sentAt, this.router.records.clock);
    const passOn = (body: object, onRunning?: (draft: Running) => void) => {
      goal.signal.throwIfAborted();
      return this.port.request(
        { to: "execution", type: "goal", body, sentAt: sentAt(), cause: goal },
        (progress) => {
          if ((progress as Progress).outcome === "running") onRunning?.(progress as Running);
          this.port.report(goal, progress as Progress);
        },
      );
    };
    // What the requester spelt out is run as it is, or not at all.
    if (hasField(goal.body, "steps") || hasField(goal.body, "mission")) {
      const schema = hasField(goal.body, "steps") ? stepsBodySchema : missionGoalSchema;
      const body = parseOrRefuse<object>(schema, goal.body, "invalid_args");
      return this.port.answer(goal, await passOn(body));
    }
    const { text, queue } = parseOrRefuse(textBodySchema, goal.body, "invalid_args");
    const execute: Execute = (steps, words, onRunning) =>
      passOn({ steps, words, queue }, onRunning);
    this.port.answer(goal, await this.follow(goal, text, execute));
  }

  private async follow(goal: Received, text: string, execute: Execute): Promise<Result> {
    if (isStopText(text)) return execute(STOP);
    const { session, priority, signal, chain } = goal;
    const context = await planningContextOf(this.port, { cause: goal });
    context.earlier = earlierThan(goal, this.router);
    const answer = await this.planner.plan(text, context, {
      session,
      priority,
      signal,
      requester: chain[0],
    });
    if (answer.kind !== "plan") return resultOf(answer);
    const mayReplan = ["go_to", "observe"].every((tool) => has(context, tool));
    return mayReplan
      ? this.persist(goal, answer.steps, text, execute)
      : execute(answer.steps, text);
  }

  /** Only a step that was blocked under way leads to a new plan, which is approved like any other. */
  private async persist(
    goal: Received,
    plan: Step[],
    text: string,
    execute: Execute,
  ): Promise<Result> {
    const look = () => observe(this.port, { cause: goal });
    let [steps, words, completed] = [plan, text, 0];
    for (let replans = 0; ; replans++) {
      let atStepStart: Promise<Observation | undefined> | undefined;
      let [step, hasWaited] = [0, false];
      const result = await execute(steps, words, (draft) => {
        const begins = draft.step !== step;
        if (begins && steps.some(({ tool }) => tool === "drive")) atStepStart = look();
        [step, hasWaited] = [draft.step, !!draft.waiting || (hasWaited && !begins)];
      });
      if (result.outcome === "succeeded" || (result.outcome === "refused" && replans === 0))
        return result;
      const rest = steps.slice(result.completed ?? 0);
      completed += steps.length - rest.length;
      const wasBlocked = result.outcome === "failed" && result.code === "blocked";
      const now = wasBlocked && replans < this.models.settings.replans && (await look());
      const next = now && detour(rest, { before: await atStepStart, now, hasWaited });
      if (wasBlocked && goal.signal.aborted)
        return failed(problemOf(goal.signal.reason), completed);
      if (!next) return failed({ code: result.code, reason: result.reason }, completed);
      [steps, words] = [next, `(new plan, as the way was blocked) ${text}`.slice(0, MOST_WORDS)];
    }
  }
}

const has = ({ tools }: Pick<PlanningContext, "tools">, tool: string) =>
  tools.some(({ name }) => name === tool);

async function observe(port: Port, origin: Origin): Promise<Observation | undefined> {
  const seen = await port.request({ to: "perception", type: "goal", body: {}, ...origin });
  return seen.outcome === "succeeded" ? (seen.result as Observation) : undefined;
}

/** The gateway describes the tools that the whole chain of requesters has in common. */
async function planningContextOf(port: Port, origin: Origin): Promise<PlanningContext> {
  const body = { tool: "describe" };
  const described = await port.request({ to: "gateway", type: "tool.request", body, ...origin });
  if (described.outcome !== "succeeded") throw Refusal.of(described);
  const { tools, impossible, places } = described.result as Description;
  const observation = has({ tools }, "observe") ? await observe(port, origin) : undefined;
  return { tools, impossible, places, observation };
}

function resultOf(answer: Exclude<PlannerAnswer, { kind: "plan" }>): Result {
  if (answer.kind === "answer") return { outcome: "succeeded", result: { answer: answer.text } };
  const code = answer.kind === "refusal" ? answer.code : "needs_clarification";
  return refused({ code, reason: answer.text });
}

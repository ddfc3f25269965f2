import type { Models } from "../inference/models.js";
import { isRequest } from "../protocol/envelope.js";
import type { CallRecord } from "../protocol/mission.js";
import { parseOrRefuse } from "../protocol/parse.js";
import {
  type Description,
  type Failure,
  failed,
  hasField,
  missionGoalSchema,
  type Progress,
  type Result,
  refused,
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
import { earlierThan, lastJobs } from "./history.js";
import { rehearse } from "./planner/check.js";
import { type Plan, Planner, type PlannerAnswer, STOP } from "./planner/planner.js";
import { type PlanningContext, toolNamed } from "./planner/planning-context.js";
import { COMMON_PREAMBLE } from "./planner/preamble.js";
import { isFixed } from "./planner/steps.js";
import { type NewPlan, REPLANNED, replan } from "./replanning.js";

/** The longest `words` that the gateway takes. */
const MOST_WORDS = 2000;

/** What a request belongs to: the goal that it serves, or just a session. */
type Origin = { cause: Message } | { session: string };
/** Hands a body to execution, and each draft, as `onDraft` leaves it, back to the requester. */
type PassOn = (body: object, onDraft?: (draft: Progress) => Progress) => Promise<Result>;

/** Turns a goal in words into a mission, and hands it to execution. */
export class Planning {
  private readonly port: Port;
  private readonly planner: Planner;

  constructor(
    private readonly router: Router,
    private readonly models: Models,
  ) {
    this.planner = new Planner(models);
    models.warm = COMMON_PREAMBLE;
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
    const context = await planningContextOf(port, { session });
    return this.planner.plan(text, context, { session, requester: port.id, signal });
  }

  private async pursue(goal: Received): Promise<void> {
    if (!isRequest(goal)) return;
    const sentAt = keepAge(goal.sentAt, this.router.records.clock);
    const passOn: PassOn = (body, onDraft = (draft) => draft) => {
      goal.signal.throwIfAborted();
      return this.port.request(
        { to: "execution", type: "goal", body, sentAt: sentAt(), cause: goal },
        (draft) => this.port.report(goal, onDraft(draft as Progress)),
      );
    };
    // What the requester spelt out is run as it is, or not at all.
    if (hasField(goal.body, "steps") || hasField(goal.body, "mission")) {
      const schema = hasField(goal.body, "steps") ? stepsBodySchema : missionGoalSchema;
      const body = parseOrRefuse<object>(schema, goal.body, "invalid_args");
      return this.port.answer(goal, await passOn(body));
    }
    const { text, queue } = parseOrRefuse(textBodySchema, goal.body, "invalid_args");
    const execute: PassOn = (body, onDraft) => passOn({ ...body, queue }, onDraft);
    this.port.answer(goal, await this.follow(goal, text, execute));
  }

  private async follow(goal: Received, text: string, execute: PassOn): Promise<Result> {
    if (isStopText(text)) return execute({ steps: STOP.steps });
    const context = await planningContextOf(this.port, { cause: goal });
    const earlier = earlierThan(goal, this.router);
    if (earlier?.mission)
      earlier.steps ??= await rehearse(earlier.mission, context).catch(() => []);
    const answer = await this.planner.plan(text, { ...context, earlier }, askerOf(goal));
    if (answer.kind !== "plan") return resultOf(answer);
    if (answer === STOP) return execute({ steps: STOP.steps, words: text });
    return this.persist(goal, text, answer, context, execute);
  }

  /** Runs a plan, and after a call that fails, a new plan for the rest. */
  private async persist(
    goal: Received,
    text: string,
    first: Plan,
    context: PlanningContext,
    execute: PassOn,
  ): Promise<Result> {
    const look = async () => toolNamed(context, "observe") && observe(this.port, { cause: goal });
    const earlierCalls: CallRecord[] = [];
    let [plan, words]: [NewPlan, string] = [first, text];
    let continues: string | undefined;
    let skipped: Failure | undefined;
    for (let replans = 0; ; replans++) {
      const { mission, doubt, steps } = plan;
      const count = isFixed(plan) ? { steps: steps.length } : {};
      let atCallStart: ReturnType<typeof look> | undefined;
      let [step, hasWaited] = [0, false];
      const result = await execute({ mission, words, doubt, continues }, (draft) => {
        if (draft.outcome !== "running") return draft;
        const begins = draft.step !== step;
        if (begins && steps[draft.step - 1]?.tool === "drive") atCallStart = look();
        [step, hasWaited] = [draft.step, !!draft.waiting || (hasWaited && !begins)];
        return { ...draft, ...count };
      });
      if (replans === 0 && result.outcome === "refused") return result;
      const calls = result.calls ?? [];
      earlierCalls.push(...calls);
      const done = earlierCalls.filter(({ error }) => !error);
      const record = { mission: result.mission ?? continues, completed: done.length };
      if (result.outcome === "succeeded") {
        if (!skipped) return isFixed(plan) ? { ...result, result: resultsOf(calls) } : result;
        const reason = `${skipped.reason}; the rest of the job was done`;
        return { ...skipped, ...record, reason, calls };
      }
      const failure = {
        ...result,
        ...failed({ code: result.code, reason: result.reason }),
        ...record,
      };
      const mayGoOn =
        REPLANNED.includes(result.code) &&
        calls.at(-1)?.error?.code === result.code &&
        !result.callsOmitted &&
        replans < this.models.settings.replans;
      const now = mayGoOn && (await look());
      if (!now) return failure;
      const setback = { text, plan, calls, done, now, hasWaited, before: await atCallStart };
      const ask = (prompt: string) =>
        this.planner.plan("", { ...context, observation: now }, askerOf(goal), prompt);
      // If the model cannot be asked, the failure itself is what the requester needs to hear.
      const next = await replan(setback, ask).catch(() => undefined);
      if (goal.signal.aborted)
        return { ...failure, ...failed(problemOf(goal.signal.reason)), ...record };
      if (!next) return failure;
      if (next.skips) skipped ??= failure;
      [plan, continues] = [next, result.mission];
      words = `(new plan, after "${result.reason}") ${text}`.slice(0, MOST_WORDS);
    }
  }
}

function askerOf({ session, priority, signal, chain }: Received) {
  return { session, priority, signal, requester: chain[0] };
}

/** A plain list of calls has the result that flat steps have. */
const resultsOf = (calls: CallRecord[]) =>
  calls.length === 1 ? calls[0]?.result : calls.map(({ result }) => result);

async function observe(port: Port, origin: Origin): Promise<Observation | undefined> {
  const seen = await port.request({ to: "perception", type: "goal", body: {}, ...origin });
  return seen.outcome === "succeeded" ? (seen.result as Observation) : undefined;
}

/** The gateway describes the tools that the whole chain of requesters has in common. */
async function planningContextOf(port: Port, origin: Origin): Promise<PlanningContext> {
  const call = async (tool: string, args = {}) => {
    const body = { tool, args };
    const answer = await port.request({ to: "gateway", type: "tool.request", body, ...origin });
    if (answer.outcome !== "succeeded") throw Refusal.of(answer);
    return answer.result;
  };
  const {
    places,
    zoneAliases = {},
    impossible,
    missions,
    ...described
  } = (await call("describe")) as Description;
  const zones = [...described.zones, ...Object.keys(zoneAliases)];
  const tools = [...described.tools, ...missions.functions];
  const observation = toolNamed({ tools }, "observe") && (await observe(port, origin));
  return { tools, places, zones, impossible, observation, lastJobs: () => lastJobs(call) };
}

function resultOf(answer: Exclude<PlannerAnswer, { kind: "plan" }>): Result {
  if (answer.kind === "answer") return { outcome: "succeeded", result: { answer: answer.text } };
  const code = answer.kind === "refusal" ? answer.code : "needs_clarification";
  return refused({ code, reason: answer.text });
}

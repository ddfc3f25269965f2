import type { Inference } from "../inference/inference.js";
import { isRequest } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import {
  type Description,
  hasField,
  type Step,
  stepsBodySchema,
  textBodySchema,
} from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { keepAge } from "../protocol/sent-at.js";
import type { Received } from "../router/message.js";
import type { Port } from "../router/port.js";
import type { Router } from "../router/router.js";

/** Turns a goal into typed steps, and hands them to execution. */
export class Planning {
  private readonly port: Port;

  constructor(
    private readonly router: Router,
    private readonly inference: Inference,
  ) {
    this.port = router.host(
      {
        id: "planning",
        type: "service",
        owner: "interlock",
        capabilities: ["planning"],
        tools: ["*"],
      },
      (message) => this.pursue(message),
    );
  }

  private async pursue(goal: Received): Promise<void> {
    if (!isRequest(goal)) return;
    const sentAt = keepAge(goal.sentAt, this.router.records.clock);
    const words = hasField(goal.body, "steps")
      ? undefined
      : parseOrRefuse(textBodySchema, goal.body, "invalid_args").text;
    const steps = words
      ? await this.plan(goal, words)
      : parseOrRefuse(stepsBodySchema, goal.body, "invalid_args").steps;
    const result = await this.port.request(
      { to: "execution", type: "goal", body: { steps, words }, sentAt: sentAt(), cause: goal },
      (progress) => this.port.report(goal, progress as object),
    );
    this.port.answer(goal, result);
  }

  private async plan(goal: Received, words: string): Promise<Step[]> {
    const described = await this.port.request({
      to: "gateway",
      type: "tool.request",
      body: { tool: "describe" },
      cause: goal,
    });
    if (described.outcome !== "succeeded") throw Refusal.of(described);
    const places = Object.keys((described.result as Description).places);
    const step = (tool: string, properties: object) => ({
      type: "object",
      properties: { tool: { const: tool }, args: { type: "object", properties } },
    });
    const oneOf = [
      step("go_to", { place: { enum: places } }),
      step("drive", { distance: { type: "number" } }),
      step("turn", { angle: { type: "number" } }),
    ];
    const { text } = await this.inference.complete({
      agent: "planning",
      session: goal.session,
      system: `Turn the instruction into JSON steps: go_to a place (${places.join(", ")}), drive metres, turn radians (left is positive).`,
      prompt: words,
      schema: {
        type: "object",
        properties: { steps: { type: "array", items: { oneOf }, minItems: 1, maxItems: 8 } },
      },
      maxTokens: 400,
      signal: goal.signal,
    });
    return parseOrRefuse(stepsBodySchema, JSON.parse(text), "cannot_plan").steps;
  }
}

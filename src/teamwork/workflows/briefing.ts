import type { Message } from "../../router/message.js";
import { excerpt } from "../text.js";
import { asksGateway, type Stage } from "./definition.js";
import { fill, referencesIn, type Sources } from "./references.js";
import type { Sourced, Task } from "./task.js";

export function sourcesOf({ input, results }: Task): Sources {
  return (name) => (name === "input" ? input : results[name]?.value);
}

/** The earlier results that a stage is shown, or that its steps or inputs read. */
function usedBy(stage: Stage, { results }: Task): [string, Sourced][] {
  const names = asksGateway(stage)
    ? referencesIn([stage.steps, stage.inputs]).map(([source]) => source)
    : stage.uses;
  return Object.entries(results).filter(([name]) => !names || names.includes(name));
}

export function resultsFor(stage: Stage, task: Task): Record<string, unknown> {
  return Object.fromEntries(usedBy(stage, task).map(([name, { value }]) => [name, value]));
}

/** The body of a `workflow.ask`: all that an agent needs, so that it need remember nothing. */
export function briefing(stage: Stage, task: Task, to: string) {
  const answers = task.visit.answers
    .filter((answer) => answer.to === to)
    .map(({ question, answer }) => ({ question, answer }));
  return {
    workflow: task.workflow,
    stage: stage.name,
    expects: stage.kind === "review" ? "verdict" : undefined,
    instructions: stage.instructions,
    input: task.input,
    results: resultsFor(stage, task),
    feedback: task.feedback?.value,
    answers: answers.length > 0 ? answers : undefined,
  };
}

/** The body of a stage's `tool.request`. References fill in a mission's inputs, never its source. */
export function requestOf(stage: Stage, task: Task) {
  const { name, instructions, steps, mission, inputs, queue } = stage;
  const words = excerpt(instructions ?? `Workflow ${task.workflow}, stage ${name}`, 2000);
  const work = steps
    ? { steps: fill(steps, sourcesOf(task)) }
    : { mission, inputs: fill(inputs ?? {}, sourcesOf(task)) };
  return { ...work, words, ...(queue && { queue }) };
}

/**
 * The cause for a tool request or a hosted agent, which act on what they are given. Its chain adds
 * everyone whose words those are, so that an answer cannot borrow the starter's rights.
 */
export function causeWithAuthors(stage: Stage, task: Task): Message {
  const given = usedBy(stage, task).map(([, result]) => result);
  if (task.feedback && !asksGateway(stage)) given.push(task.feedback);
  const chain = new Set([...task.origin.chain, ...given.flatMap((source) => source.chain)]);
  return { ...task.origin, chain: [...chain] };
}

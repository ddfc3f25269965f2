/**
 * An errand is a job that depends on what people answer or tools find. The planner's usual examples
 * are short orders, and a small model that follows them leaves out half of an errand. So errands
 * have examples of their own, rewritten with the site's tools, since such a model copies the names.
 */
import type { Completion, CompletionRequest, Preamble } from "../../inference/inference.js";
import { oneOf } from "./grammar.js";
import { allPlaces, likelyPlaces } from "./places.js";
import { type PlanningContext, parametersOf } from "./planning-context.js";
import { EXAMPLE_TOOLS, examplesIn, otherFunctions, toolList } from "./preamble.js";

const SYSTEM = `You program a wheeled robot that runs errands. Write a JavaScript program that does every part of the job, in order, and nothing else. The robot can only see, handle, ask and speak where it is, so it goes there first.
go_to(place, {avoid}) // by its name in Places
go_to(start) // back to me
places() // the names of all places
ask(question, choices) // asks the person here, and returns their choice
tell(text) // reports to me
wait(duration), drive_forward(distance), turn_left(angle), battery_percent()`;

const EXAMPLES = examplesIn("errand-examples.txt");

/** The made-up tools of the examples, and what each does. */
const ROLES = {
  sees: "checks whether a thing or a person is here",
  speak: "speaks to the people here",
  grab: "takes a thing",
  release: "sets a thing down",
};

type Question = Pick<CompletionRequest, "system" | "prompt" | "grammar">;

/** Matches a program as soon as it asks a person, or lets one of the site's tools decide something. */
export function errandPattern({ tools }: PlanningContext): string {
  const own = otherFunctions(tools).join("|");
  const decides = `|(${EXAMPLE_TOOLS.join("|")})|(if|while|for) \\([^]*\\b(${own})`;
  return `\\b(ask${own && decides})\\(`;
}

/** One for each set of tools. */
const preambles = new Map<string, Preamble>();

/** The model says which of the site's tools, of those that take one text, can play each role. */
export async function errandPreamble(
  { tools }: PlanningContext,
  complete: (question: Question) => Promise<Completion>,
): Promise<Preamble> {
  const system = [SYSTEM, ...toolList(tools)].join("\n");
  const known = preambles.get(system);
  if (known) return known;
  const candidates = tools.filter((tool) => {
    const { required, properties } = parametersOf(tool);
    return required.length === 1 && properties[`${required}`]?.type === "string";
  });
  const [own, names] = [otherFunctions(candidates), new Map<string, string>()];
  for (const [role, does] of own.length > 0 ? Object.entries(ROLES) : []) {
    const { text } = await complete({
      system: ["A robot has these functions:", ...toolList(candidates)].join("\n"),
      prompt: `Which function ${does}? Give only its name, or none.`,
      grammar: `root ::= ${oneOf([...own, "none"])}`,
    });
    names.set(role, own.find((name) => text.match(/\w+/)?.[0] === name) ?? role);
  }
  const examples = EXAMPLES.map(({ prompt, answer }) => ({
    prompt,
    answer: answer.replace(/\w+(?=\()/g, (name) => names.get(name) ?? name),
  }));
  preambles.set(system, { system, examples });
  return { system, examples };
}

export function errandPrompt(text: string, { places, earlier }: PlanningContext): string {
  const job = earlier?.question ? `${earlier.text} (${earlier.question} ${text})` : text;
  return `${allPlaces(places) ?? likelyPlaces(places, job)}\nJob: ${job}`;
}

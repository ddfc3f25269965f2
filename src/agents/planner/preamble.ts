import { readFileSync } from "node:fs";
import { packagePath } from "../../config/paths.js";
import type { Preamble } from "../../inference/inference.js";
import { functionName } from "../../missions/parse.js";
import type { ToolDescription } from "../../protocol/plan.js";
import { allPlaces } from "./places.js";
import { type PlanningContext, parametersOf } from "./planning-context.js";

const SYSTEM = `You program a wheeled robot. Translate each instruction, in any language, into a short JavaScript program that does exactly what it says, in the order that things should happen. Units are meters and seconds.
go_to(place, {via, via_one_of, via_any_but, avoid}) // place is the final destination, by its name in Places
go_to(start) // to where it started
drive_forward(distance, {speed}), drive_back(distance, {speed}) // with no distance if none is given
turn_left(angle), turn_right(angle), turn_around() // clockwise is right
face(place), wait(duration, {at: place}), tell(text), ask(question, choices), stop()
battery_percent(), distance_ahead(), places(), nearest(places), now().seconds, now().hour
again(), undo() // repeat or take back the job before
answer(topic) // to a question on position, battery, obstacles, status, places, place or jobs
unknown_place(name) // the destination is not in Places
clarify(question) // it is unclear what to do
not_an_order() // a remark, a greeting or a prohibition
refuse() // some part of it is beyond these functions`;

export const EXAMPLE_TOOLS = ["sees", "grab", "release"];
/** The made-up site of the examples. The real one is described after them. */
const EXAMPLE_SITE = `Places: depot (仓库), mill (磨坊), base, office, east wing, west wing, stairs
More functions: ${EXAMPLE_TOOLS.map((name) => `${name}(thing)`).join(", ")}

`;

/**
 * Each paragraph of the file is a prompt, quoted with `>`, above the program that it should get.
 * They become turns of the chat, which a small model follows better than a list in the system prompt.
 */
export function examplesIn(file: string, opening = "") {
  const text = readFileSync(packagePath(`firmware-config/${file}`), "utf8");
  return text.split(/\r?\n\r?\n/).map((example, index) => ({
    prompt: (index === 0 ? opening : "") + example.match(/(?<=^> ).*/gm)?.join("\n"),
    answer: example.replace(/^> .*\s+/gm, "").trim(),
  }));
}

/** What is the same for every robot and requester, so that it is evaluated only once. */
export const COMMON_PREAMBLE = {
  system: SYSTEM,
  examples: examplesIn("planner-examples.txt", EXAMPLE_SITE),
} satisfies Preamble;

/** The system prompt stands for these, or they are of no use in a job. */
const UNLISTED =
  /^(go_to|drive|turn|face|wait|wait_until|tell|ask|stop|observe|places|nearest|now|cancel|describe|attachment_read|mission_(check|list|report))$/;
/** Characters for all of the other tools. Past that their descriptions are shortened. */
const TOOLS_BUDGET = 3600;
const MOST_ZONES = 20;

const otherTools = (tools: ToolDescription[]) => tools.filter(({ name }) => !UNLISTED.test(name));

export const otherFunctions = (tools: ToolDescription[]) =>
  otherTools(tools).map(({ name }) => functionName(name));

function signatureOf(tool: ToolDescription): string {
  const { properties, required, optional } = parametersOf(tool);
  const shown = (name: string) => {
    const { enum: values, type, description } = properties[name] ?? {};
    const kind = values?.map((value) => JSON.stringify(value)).join("|") ?? description ?? type;
    return kind && kind.length <= 40 ? `${name}: ${kind}` : name;
  };
  const options = optional.length > 0 ? [`{${optional.map(shown).join(", ")}}`] : [];
  return `${functionName(tool.name)}(${[...required.map(shown), ...options].join(", ")})`;
}

export function toolList(all: ToolDescription[]): string[] {
  const tools = otherTools(all);
  const signatures = tools.map(signatureOf);
  const room = Math.max(0, TOOLS_BUDGET - signatures.join("").length) / tools.length;
  return tools.map(({ description }, at) =>
    room < 8 ? `${signatures[at]}` : `${signatures[at]} // ${description.slice(0, room)}`,
  );
}

/** The real site comes last, where the model heeds it most, and all before it stays shared. */
export function preambleFor({ tools, places, zones = [] }: PlanningContext): Preamble {
  const more = toolList(tools);
  const site = [
    "You are now at another site.",
    allPlaces(places) ?? [],
    zones.length > 0 ? `Zones to avoid if told to: ${zones.slice(0, MOST_ZONES).join(", ")}` : [],
    more.length > 0
      ? [`In place of ${EXAMPLE_TOOLS.join(", ")}, it has these functions:`, ...more]
      : [],
  ].flat();
  const last = { prompt: `${site.join("\n")}\n\nlist the places`, answer: 'answer("places")' };
  return { system: SYSTEM, examples: [...COMMON_PREAMBLE.examples, last] };
}

import { setImmediate } from "node:timers/promises";
import { Toolbox } from "../../gateway/toolbox.js";
import { dryRun } from "../../missions/dry-run.js";
import type { Call } from "../../missions/execute.js";
import { parseMission } from "../../missions/parse.js";
import type { Step, ToolDescription } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { type PlanningContext, toolNamed } from "./planning-context.js";
import { forbidden } from "./replies.js";
import { type Circumstances, World } from "./world.js";

const MOST_CALLS = 500;
/** The model's shorthand stands for these, whether or not the requester may use them. */
const BUILT_IN = "go_to drive turn face wait tell ask observe places nearest now".split(" ");
/** Between them, these take the other branch of most conditions, whose calls are checked too. */
const otherWorlds = ({ places }: PlanningContext): Circumstances[] => [
  { observation: { battery: 0, distanceAhead: 0 } },
  { observation: { battery: 1, distanceAhead: 100 } },
  { blocked: Object.keys(places) },
];

/** One for each set of tools, since schemas are slow to compile. */
const toolboxes = new Map<string, Toolbox>();

/** It checks arguments, and can run nothing. */
export function toolboxOf(tools: ToolDescription[]): Toolbox {
  const key = JSON.stringify(tools);
  const known = toolboxes.get(key);
  if (known) return known;
  const toolbox = new Toolbox();
  for (const { schema, ...tool } of tools) {
    toolbox.add({ ...tool, schema: () => schema, prepare: () => ({ summary: "", run() {} }) });
  }
  toolboxes.set(key, toolbox);
  return toolbox;
}

/** The calls of a dry run, each checked as the gateway would. Throws a Refusal for a bad one. */
export async function rehearse(
  source: string,
  context: PlanningContext,
  circumstances?: Circumstances,
): Promise<Step[]> {
  const { tools } = context;
  const mission = parseMission(source, [
    ...new Set([...BUILT_IN, ...tools.map(({ name }) => name)]),
  ]);
  const lacking = mission.tools.find((name) => !toolNamed(context, name));
  if (lacking) throw forbidden(lacking, context.impossible);
  const [world, toolbox] = [new World(context, circumstances), toolboxOf(tools)];
  const answer = (call: Call) => {
    toolbox.checkArguments([call]);
    if (call.tool === "go_to") requireKnownRoute(call.args, context);
    return world.answer(call);
  };
  const { calls, problem } = await dryRun(mission, {}, answer, MOST_CALLS, setImmediate);
  // After a made-up result, a mistake or an endless loop may be the stand-in's fault.
  const isExcused =
    world.hasGuessed && ["mission_failed", "limit_reached"].includes(problem?.code ?? "");
  if (problem && problem.code !== "blocked" && !isExcused) throw Refusal.of(problem);
  return calls.map(({ tool, args }) => ({ tool, args: tidy(args) }));
}

/** Resolves with the calls that the mission would make now. */
export async function check(source: string, context: PlanningContext): Promise<Step[]> {
  const steps = await rehearse(source, context);
  if (!/\b(observe|catch)\b/.test(source)) return steps;
  for (const world of otherWorlds(context)) {
    // A number that is worked out from a made-up reading may well be out of range.
    await rehearse(source, context, world).catch((error) => {
      if (error.code !== "out_of_range") throw error;
    });
  }
  return steps;
}

function requireKnownRoute(args: Step["args"], { places, zones = [] }: PlanningContext): void {
  const { place, avoid = [] } = args as { place?: string; avoid?: string[] };
  const unknown = [place ?? [], avoid.filter((name) => !zones.includes(name))]
    .flat()
    .find((name) => !Object.hasOwn(places, name));
  if (unknown !== undefined) throw new Refusal("not_found", unknown);
  if (place !== undefined && avoid.includes(place)) {
    throw new Refusal("invalid_args", `it cannot both go to "${place}" and avoid it`);
  }
  if (place === undefined && (args.x === undefined || args.y === undefined)) {
    throw new Refusal("invalid_args", "go_to needs a place, or x and y");
  }
}

/** 3 feet is 0.9144 m, and not 0.9144000000000001. */
function tidy(args: Step["args"]): Step["args"] {
  return JSON.parse(JSON.stringify(args), (_, value) => {
    const short = typeof value === "number" ? Number(value.toPrecision(7)) : value;
    return Math.abs(short - value) < 1e-12 ? short : value;
  });
}

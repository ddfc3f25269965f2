import { existsSync } from "node:fs";
import type { Config } from "../../config/schema.js";
import type { WorkflowConfig } from "../../config/sections/teamwork.js";
import { YamlFile } from "../../config/yaml-file.js";
import type { Records } from "../../identity/records.js";
import { parseMission } from "../../missions/parse.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import {
  defaultTimeout,
  definitionSchema,
  KINDS,
  type Stage,
  type StageInput,
  type Workflow,
} from "./definition.js";
import { type Fault, graphFaults } from "./graph.js";
import { referencesIn } from "./references.js";

/** The `signOff` that any operator may give. */
export const ANY_OPERATOR = "anyone";

/** Who and what exists. */
export interface Directory {
  hasAgent(id: string): boolean;
  hasOperator(name: string): boolean;
  hasMission(name: string): boolean;
  tools: string[];
}

/** Keys that mean something in some kinds of stage only. */
const ONLY_FOR: [keyof StageInput, Stage["kind"][]][] = [
  ["until", ["gather"]],
  ["sameIf", ["merge"]],
  ["onReject", ["review", "signOff"]],
  ["uses", ["ask", "review", "gather", "signOff"]],
  ["inputs", ["mission"]],
  ["queue", ["steps", "mission"]],
];

export function loadWorkflows(
  { workflows, agents, missions }: Pick<Config, "workflows" | "agents" | "missions">,
  { roles, operators }: Pick<Records, "roles" | "operators">,
  tools: string[],
): Map<string, Workflow> {
  // Those since revoked count: their tasks fail and say why, and the gateway still starts.
  const directory: Directory = {
    hasAgent: (id) =>
      id.startsWith("capability:") ||
      Object.hasOwn(agents, id) ||
      ["remote", "hosted"].includes(roles.typeEverHeld(id) ?? ""),
    hasOperator: (name) => operators.everExisted(name),
    hasMission: (name) => Object.hasOwn(missions, name),
    tools,
  };
  return new Map(
    Object.entries(workflows).map(([name, entry]) => [name, loadWorkflow(name, entry, directory)]),
  );
}

/** Refuses a workflow that could not run, with the file, the line and the key of each cause. */
export function loadWorkflow(
  name: string,
  { definitionFile, cast }: Pick<WorkflowConfig, "definitionFile" | "cast">,
  directory: Directory,
): Workflow {
  if (!existsSync(definitionFile)) {
    throw new Refusal("not_found", `workflows.${name}: ${definitionFile} does not exist`);
  }
  const file = new YamlFile(definitionFile);
  const { roles, stages: declared, ...rest } = file.read(definitionSchema);
  const refuseAny = (faults: Fault[]) => {
    const lines = faults.slice(0, 10).map(([where, cause]) => file.describe(where, cause));
    if (lines.length > 0) throw new Refusal("invalid_args", lines.join("\n"));
  };
  const kindsOf = (stage: StageInput) => KINDS.filter((kind) => stage[kind] !== undefined);
  const entries = Object.entries(declared);
  refuseAny([
    ...Object.keys(roles)
      .filter((role) => !Object.hasOwn(cast, role))
      .map((role): Fault => [["roles", role], `workflows.${name}.cast names nobody for it`]),
    ...Object.keys(cast)
      .filter((role) => !Object.hasOwn(roles, role))
      .map((role): Fault => [["roles"], `workflows.${name}.cast has the unknown role "${role}"`]),
    ...entries
      .filter(([, stage]) => kindsOf(stage).length !== 1)
      .map(([key]): Fault => [["stages", key], `expected exactly one of ${KINDS.join(", ")}`]),
  ]);

  const players = (who: string) => (Object.hasOwn(cast, who) ? (cast[who] ?? []) : who);
  const stages = new Map(
    entries.map(([key, stage], index): [string, Stage] => [
      key,
      {
        ...stage,
        name: key,
        kind: kindsOf(stage)[0] as Stage["kind"],
        cast: (stage.review ?? stage.gather ?? [stage.ask ?? stage.signOff ?? []].flat()).flatMap(
          players,
        ),
        next: stage.next ?? entries[index + 1]?.[0] ?? "done",
        timeout: stage.timeout ?? defaultTimeout(stage),
      },
    ]),
  );
  refuseAny([
    ...[...stages.values()].flatMap((stage) =>
      stageFaults(stage, stages, directory).map(
        ([where, cause]): Fault => [["stages", stage.name, ...where], cause],
      ),
    ),
    ...referenceFaults({ result: rest.result }, stages),
    ...graphFaults(stages),
  ]);
  return { ...rest, name, stages };
}

function stageFaults(stage: Stage, stages: Map<string, Stage>, directory: Directory): Fault[] {
  const { kind, cast, until, merge, uses = [], steps, inputs, routes } = stage;
  const tests = routes.map((route) => ({ if: route.if }));
  const faults = referenceFaults({ steps, inputs, routes: tests }, stages);
  const fault = (key: string, cause: string) => faults.push([[key], cause]);
  for (const [index, who] of cast.entries()) {
    if (cast.indexOf(who) !== index) fault(kind, `"${who}" is named twice`);
    if (kind !== "signOff" && !directory.hasAgent(who)) fault(kind, `there is no agent "${who}"`);
    if (kind === "signOff" && who !== ANY_OPERATOR && !directory.hasOperator(who)) {
      fault(kind, `there is no operator "${who}"`);
    }
  }
  if ((kind === "ask" || kind === "signOff") && cast.length > 1) {
    fault(kind, `expected one, and the cast names ${cast.length}`);
  }
  for (const [key, kinds] of ONLY_FOR) {
    if (stage[key] !== undefined && !kinds.includes(kind))
      fault(key, `only for ${kinds.join(", ")}`);
  }
  if (typeof until === "number" && until > cast.length) {
    fault("until", `a quorum of ${until} among ${cast.length} can never be met`);
  }
  if (merge !== undefined && stages.get(merge)?.kind !== "gather") {
    fault("merge", `there is no gather stage "${merge}"`);
  }
  const unfit = stage.mission === undefined ? undefined : whyUnfit(stage.mission, directory);
  if (unfit) fault("mission", unfit);
  for (const used of uses) if (!stages.has(used)) fault("uses", `there is no stage "${used}"`);
  return faults;
}

function whyUnfit(mission: NonNullable<Stage["mission"]>, directory: Directory) {
  if (typeof mission !== "string") {
    return directory.hasMission(mission.name) ? undefined : `there is no mission "${mission.name}"`;
  }
  if (directory.hasMission(mission)) return `this is a source; write { name: ${mission} }`;
  try {
    parseMission(mission, directory.tools);
    return undefined;
  } catch (error) {
    return problemOf(error).reason;
  }
}

function referenceFaults(template: object, stages: Map<string, Stage>): Fault[] {
  return referencesIn(template)
    .filter(([source]) => source !== "input" && !stages.has(source))
    .map(([source, where]) => [where, `$${source} is neither $input nor a stage`]);
}

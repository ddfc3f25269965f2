import { Ajv, type ValidateFunction } from "ajv";
import { AJV_OPTIONS } from "../../config/own-tool-checks.js";
import type { Config } from "../../config/schema.js";
import {
  inputsSchemaOf,
  type MissionConfig,
  triggeredInputs,
} from "../../config/sections/missions.js";
import { readTextFile } from "../../config/text-file.js";
import { parseMission } from "../../missions/parse.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { JsonSchema } from "../tool.js";
import { faultInWords } from "../toolbox.js";

type Inputs = Record<string, unknown>;

interface NamedMission extends MissionConfig {
  source: string;
  /** Fills in the defaults as it checks. */
  validate: ValidateFunction;
}

/** The missions in the config. Their files are read once, so a change takes a restart. */
export class NamedMissions {
  private readonly missions = new Map<string, NamedMission>();

  constructor({ missions }: Pick<Config, "missions">) {
    const ajv = new Ajv({ ...AJV_OPTIONS, useDefaults: true });
    for (const [name, declared] of Object.entries(missions)) {
      const validate = ajv.compile(inputsSchemaOf(declared));
      this.missions.set(name, { ...declared, source: sourceOf(name, declared), validate });
    }
  }

  /** The mission's source, and its inputs with their defaults. */
  resolve(name: string, given: Inputs = {}): { source: string; inputs: Inputs } {
    const mission = this.missions.get(name);
    if (!mission) {
      const known = [...this.missions.keys()].join(", ") || "none";
      throw new Refusal("not_found", `there is no mission "${name}"; the missions are: ${known}`);
    }
    const { source, validate } = mission;
    const inputs = structuredClone(given);
    const [fault] = validate(inputs) ? [] : (validate.errors ?? []);
    if (fault) throw new Refusal("invalid_args", `${name}: ${faultInWords(fault, "input")}`);
    return { source, inputs };
  }

  /** Refuses a mission that could not run, so that the fault shows at the start and not at night. */
  requireValid(tools: readonly string[]): void {
    for (const [name, mission] of this.missions) {
      const { source, sourceFile, trigger } = mission;
      const where = sourceFile === undefined ? "source" : `sourceFile: ${sourceFile}`;
      blaming(`missions.${name}.${where}`, () => parseMission(source, tools));
      const events = [...(trigger?.schedule ? [undefined] : []), ...(trigger?.events ?? [])];
      for (const event of events) {
        const inputs = triggeredInputs(mission, event);
        blaming(`missions.${name}.trigger.inputs`, () => this.resolve(name, inputs));
      }
    }
  }

  /** What each mission is made of, by its name. */
  definitions(): [name: string, definition: object][] {
    return [...this.missions].map(([name, { source, inputs, trigger }]) => [
      name,
      [source, inputs, trigger?.inputs],
    ]);
  }

  describe(): { name: string; description: string; inputs: JsonSchema }[] {
    return [...this.missions].map(([name, mission]) => ({
      name,
      description: mission.description,
      inputs: inputsSchemaOf(mission),
    }));
  }
}

function sourceOf(name: string, { source = "", sourceFile }: MissionConfig): string {
  if (sourceFile === undefined) return source;
  return blaming(`missions.${name}.sourceFile`, () => readTextFile(sourceFile, "mission"));
}

/** Puts the config's key before whatever goes wrong. */
function blaming<T>(key: string, attempt: () => T): T {
  try {
    return attempt();
  } catch (error) {
    throw new Refusal("invalid_args", `${key}: ${problemOf(error).reason}`);
  }
}

import { Ajv, type ValidateFunction } from "ajv";
import { AJV_OPTIONS } from "../config/own-tool-checks.js";
import type { Config } from "../config/schema.js";
import { inputsSchemaOf, type MissionConfig } from "../config/sections/missions.js";
import { readTextFile } from "../config/text-file.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { JsonSchema } from "./tool.js";
import { faultInWords } from "./toolbox.js";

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

  describe(): { name: string; description: string; inputs: JsonSchema }[] {
    return [...this.missions].map(([name, mission]) => ({
      name,
      description: mission.description,
      inputs: inputsSchemaOf(mission),
    }));
  }
}

function sourceOf(name: string, { source = "", sourceFile }: MissionConfig): string {
  try {
    return sourceFile === undefined ? source : readTextFile(sourceFile, "mission");
  } catch (error) {
    throw new Refusal("invalid_args", `missions.${name}.sourceFile: ${problemOf(error).reason}`);
  }
}

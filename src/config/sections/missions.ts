import * as z from "zod";
import { nameSchema } from "../../protocol/envelope.js";
import { faultsOfSchema } from "../own-tool-checks.js";
import { hasOccasion, occasionFields } from "./teamwork.js";

const values = z.record(z.string(), z.unknown());
const inputName = z.string().regex(/^[A-Za-z]\w{0,63}$/, "expected a name such as rooms");

const trigger = z
  .strictObject({
    agent: nameSchema.describe("The remote agent whose rights, grants and mailbox it uses"),
    session: nameSchema.describe("A session that the agent is a member of"),
    ...occasionFields,
    inputs: values.default({}).describe("The values of the mission's inputs"),
  })
  .refine(...hasOccasion);

const declaration = z.strictObject({
  description: z.string().min(1).max(500).describe("What agents and approvers read"),
  source: z.string().optional().describe("The mission's source text"),
  sourceFile: z.string().optional().describe("A file with the source, instead of `source`"),
  inputs: z
    .record(inputName, values)
    .default({})
    .describe("JSON Schema (draft 7) of each input; one without a `default` is required"),
  trigger: trigger.optional().describe("Starts it on a schedule or a robot event"),
});

export type MissionConfig = z.output<typeof declaration>;
export type MissionTriggerConfig = z.output<typeof trigger>;

/** JSON Schema of all of a mission's inputs, as one object. */
export function inputsSchemaOf({ inputs }: Pick<MissionConfig, "inputs">) {
  return {
    type: "object" as const,
    properties: inputs,
    required: Object.keys(inputs).filter((name) => inputs[name]?.default === undefined),
    additionalProperties: false as const,
  };
}

/** The inputs of a triggered run. A mission that declares the input `event` is told which it was. */
export function triggeredInputs({ inputs, trigger }: MissionConfig, event: string | undefined) {
  return { ...trigger?.inputs, ...(event !== undefined && inputs.event && { event }) };
}

const mission = declaration.superRefine((declared, context) => {
  const fault = (path: string, message: string) =>
    context.addIssue({ code: "custom", path: path.split("."), message });
  if ((declared.source === undefined) === (declared.sourceFile === undefined)) {
    fault("source", "expected either source or sourceFile");
  }
  for (const [path, message] of faultsOfSchema(inputsSchemaOf(declared))) {
    fault(path.replace(/^schema(\.properties)?/, "inputs"), message);
  }
});

export const missionSections = {
  missions: z
    .record(nameSchema, mission)
    .default({})
    .describe("Missions, by the name that starts them"),
};
